import assert from 'node:assert/strict';

import { assertChangesNothing } from './support/audit.mjs';
import { line, liveSale } from './support/client.mjs';
import { HOUR, fromNow, times } from './support/helpers.mjs';
import { scenario, suite } from './support/scenario.mjs';

/** A value that goes into the body as it is spelt here, which JSON.stringify would not keep. */
const spelt = (text) => `<<${Buffer.from(text).toString('hex')}>>`;

const encode = (body) =>
  JSON.stringify(body).replace(/"<<(\w*)>>"/g, (_, hex) => Buffer.from(hex, 'hex').toString());

const PAST_64_BITS = ['9223372036854775808', '18446744073709551617', '1e400'].map(spelt);
const NOT_INTEGERS = [1.5, '1', true, [], {}, ...PAST_64_BITS];
const NOT_COUNTS = [-1, Number.MAX_SAFE_INTEGER + 1, ...NOT_INTEGERS];
const NOT_POSITIVE = [0, ...NOT_COUNTS];
const NOT_IDS = ['', 'x'.repeat(129), '茶'.repeat(43), 1.5, true, [], {}];
const NOT_NOTES = ['x'.repeat(1025), true, [], {}];
const NOT_DATA = ['x'.repeat(65_535)];
const NOT_CURRENCIES = ['', 'yuan', 'CN', 156];
const NOT_BOOLEANS = ['true', 1];
const NOT_DURATIONS = [
  60,
  '60',
  '',
  '-5s',
  '5 minutes',
  '1y',
  'PT',
  'P1M',
  '3700d',
  `${'9'.repeat(30)}s`,
];
const NOT_TIMES = [
  1_800_000_000,
  '2030-01-01',
  '2030-01-01T00:00:00',
  '2030-02-29T00:00:00Z',
  '2030-04-31T00:00:00Z',
  '2030-13-01T00:00:00Z',
  '2030-01-01T25:00:00Z',
  '2030-01-01T00:00:00+25:00',
  'tomorrow',
];

const SALE = liveSale([line('tea', 2)]);
const IN_SALE = { sale: 'flash', buyer: 'ann', items: [line('tea')] };
const CART = { items: [line('tea')], charges: [{ name: 'shipping', amount: 8 }] };

/** What spoils the fields that placing and editing an order have in common. */
const NOT_CART = {
  items: ['tea', line('tea'), times(501, () => line('tea')), [{ ...line('tea'), price: 1 }]],
  'items[0]': ['tea', 1, []],
  'items[0].sku': [null, ...NOT_IDS],
  'items[0].quantity': [null, 1e12 + 1, ...NOT_POSITIVE],
  'items[0].price': NOT_COUNTS,
  'items[0].sale': NOT_IDS,
  charges: [8, CART.charges[0], times(101, () => CART.charges[0])],
  'charges[0]': [8, []],
  'charges[0].name': [null, 'x'.repeat(129), true, {}],
  'charges[0].amount': [null, 2 ** 53, -(2 ** 53), ...NOT_INTEGERS],
  amount: NOT_COUNTS,
  data: NOT_DATA,
};

const NOT_REPORT = {
  transaction_id: [null, ...NOT_IDS],
  amount: NOT_POSITIVE,
  currency: NOT_CURRENCIES,
  paid_at: NOT_TIMES,
};

/** For each call: a body that is good, and for each field the values that spoil it. */
const CALLS = [
  [
    'PUT /v1/stock/tea',
    { on_hand: 50 },
    {
      on_hand: [...NOT_COUNTS, 1e12 + 1],
      expected_on_hand: [-1, ...NOT_INTEGERS],
      as_of_sold: [...NOT_COUNTS, 2],
      name: NOT_NOTES,
      price: NOT_COUNTS,
      currency: NOT_CURRENCIES,
      tracked: NOT_BOOLEANS,
    },
  ],
  [
    'POST /v1/stock/tea/adjustments',
    { id: 'x', delta: 1 },
    { id: [null, ...NOT_IDS], delta: [null, 0, 1e12, ...NOT_INTEGERS], reason: NOT_NOTES },
  ],
  [
    'POST /v1/orders',
    CART,
    {
      ...NOT_CART,
      id: NOT_IDS,
      buyer: NOT_IDS,
      expires_in: NOT_DURATIONS,
      expires_at: NOT_TIMES,
      grace: NOT_DURATIONS,
      sale: NOT_IDS,
      queue: [true, ...NOT_BOOLEANS],
      currency: NOT_CURRENCIES,
      late_payment: ['keep', true],
      topic: NOT_IDS,
    },
  ],
  [
    'POST /v1/orders/pending/edit',
    { expected_version: 1, ...CART },
    {
      ...NOT_CART,
      items: [[], ...NOT_CART.items],
      expected_version: [null, ...NOT_POSITIVE],
      reason: NOT_NOTES,
    },
  ],
  ['POST /v1/orders', { expires_in: '1h' }, { expires_at: [fromNow(HOUR)] }],
  [
    'POST /v1/orders',
    IN_SALE,
    {
      buyer: [null],
      items: [null, []],
      amount: [100],
      expires_in: ['1h'],
      expires_at: [fromNow(HOUR)],
      topic: ['mine'],
    },
  ],
  ['POST /v1/orders/pending/pay', { transaction_id: 'x' }, { ...NOT_REPORT, part: NOT_BOOLEANS }],
  [
    'POST /v1/payments',
    { transaction_id: 'x', amount: 100, orders: ['pending'] },
    {
      ...NOT_REPORT,
      amount: [null, ...NOT_POSITIVE],
      orders: [null, [], 'pending', [null], ...NOT_IDS.map((id) => [id])],
    },
  ],
  ['POST /v1/orders/pending/cancel', {}, { reason: NOT_NOTES }],
  [
    'POST /v1/orders/pending/extend',
    { expires_at: fromNow(HOUR) },
    { expires_at: [null, ...NOT_TIMES], reason: NOT_NOTES },
  ],
  [
    'POST /v1/orders/paid/refunds',
    { id: 'x', amount: 1, restock: [line('tea')] },
    {
      id: [null, ...NOT_IDS],
      amount: [null, ...NOT_COUNTS],
      'restock[0].quantity': NOT_POSITIVE,
      note: NOT_NOTES,
      transaction_id: NOT_IDS,
    },
  ],
  [
    'POST /v1/refunds/due/resolve',
    { outcome: 'failed' },
    { outcome: [null, 'due', 1], note: NOT_NOTES },
  ],
  [
    'PUT /v1/sales/other',
    SALE,
    {
      starts_at: [null, ...NOT_TIMES],
      ends_at: [null, SALE.starts_at, fromNow(-2 * HOUR), ...NOT_TIMES],
      items: [null, [], [...SALE.items, ...SALE.items]],
      'items[0].quantity': [null, ...NOT_COUNTS],
      'items[0].price': [null, ...NOT_COUNTS],
      'items[0].limit_per_buyer': NOT_POSITIVE,
      'items[0].data': NOT_DATA,
      name: NOT_NOTES,
      expires_in: NOT_DURATIONS,
      limit_per_buyer: NOT_POSITIVE,
      max_open_per_buyer: NOT_POSITIVE,
      queue_limit: NOT_COUNTS,
      currency: NOT_CURRENCIES,
    },
  ],
  ['POST /v1/sales/flash/end', {}, {}],
  [
    'PUT /v1/tasks/other',
    { due_in: '1h' },
    { due_in: [null, ...NOT_DURATIONS], due_at: [fromNow(HOUR)], topic: NOT_IDS, data: NOT_DATA },
  ],
  [
    'POST /v1/tasks/scheduled/reschedule',
    { due_at: fromNow(HOUR) },
    { due_at: [null, ...NOT_TIMES], expected_due_at: NOT_TIMES },
  ],
  [
    'POST /v1/batch',
    { requests: [{ method: 'POST', path: '/v1/orders', body: {} }] },
    { requests: [null, {}], 'requests[0].method': [null, 1], 'requests[0].path': [null, true] },
  ],
];

function withField(body, field, value) {
  const copy = structuredClone(body);
  const steps = field.match(/\w+/g);
  const last = steps.pop();
  steps.reduce((parent, step) => parent[step], copy)[last] = value;
  return copy;
}

async function openShop(lapse) {
  await lapse.addStock('tea', 20, { price: 100 });
  await lapse.put('/v1/sales/flash', SALE).gives(201);
  await lapse.put('/v1/tasks/scheduled', { due_in: '1d' }).gives(201);
  await lapse.order('pending', [line('tea')]).gives(201);
  await lapse.order('paid', [line('tea')]).gives(201);
  await lapse.pay('paid').gives(200);
  await lapse.post('/v1/orders/paid/refunds', { id: 'due', amount: 1 }).gives(200);
}

/** A scenario in a shop with one of everything, in which nothing may change. */
function harmless(name, body) {
  scenario(name, async (lapse) => {
    await openShop(lapse);
    await assertChangesNothing(lapse, () => body(lapse));
  });
}

suite('a bad field is named', () => {
  for (const [call, good, spoilers] of CALLS) {
    scenario(`in ${call} with ${Object.keys(good).join(', ') || 'no fields'}`, async (lapse) => {
      const [method, path] = call.split(' ');
      const missed = [];
      await openShop(lapse);
      await assertChangesNothing(lapse, async () => {
        for (const [field, values] of Object.entries({ ...spoilers, misspelt: [1] })) {
          for (const value of values) {
            const { status, body } = await lapse.call(
              method,
              path,
              encode(withField(good, field, value)),
            );
            if (status !== 400 || body.field !== field || !body.detail.includes(field)) {
              missed.push(`${field} = ${encode(value).slice(0, 40)}: ${status} ${body.detail}`);
            }
          }
        }
        assert.deepEqual(missed, []);
      });
      assert.ok((await lapse.call(method, path, good)).status < 300);
    });
  }

  harmless('in a query', async (lapse) => {
    const queries = [
      ...[
        'limit=0',
        'limit=1001',
        'limit=ten',
        'limit=-1',
        'after=%21',
        'state=lost',
        'status=paid',
      ].map((query) => `orders?${query}`),
      'orders?buyer=%FF',
      'orders?buyer=%2',
      'orders/pending?wait=30',
      'orders/pending?wait=1d',
      'orders/pending?while=lost',
      'orders?from=today',
      'payments?to=2030-01-01',
      'payments?after=%21',
      'payments?state=paid',
      'refunds?state=lost',
      'sales?from=today',
      'tasks?state=lost',
      'stock/tea?fresh=1',
      'events?after=-1',
      'events?after=99999999999999999999',
      'events?type=order.lost',
    ];
    for (const query of queries) {
      await lapse.get(`/v1/${query}`).isInvalid(/\?(\w+)/.exec(query)[1]);
    }
  });

  harmless('in a path', async (lapse) => {
    for (const bad of ['%FF', '%E8%8C', '%zz', '%', 'x'.repeat(129)]) {
      await lapse.put(`/v1/stock/${bad}`, { on_hand: 1 }).isInvalid('sku');
      await lapse.put(`/v1/tasks/${bad}`, { due_in: '1h' }).isInvalid('id');
    }
  });

  harmless('with an example, for a bare number or a time without a zone', async (lapse) => {
    const duration = await lapse.post('/v1/orders', { expires_in: 900 }).isInvalid('expires_in');
    assert.match(duration.detail, /\d+(s|m)\b/);
    const time = await lapse
      .post('/v1/orders', { expires_at: '2030-01-01T00:00:00' })
      .isInvalid('expires_at');
    assert.match(time.detail, /T\d\d:\d\d:\d\d(Z|\+\d\d:\d\d)/);
  });

  scenario('when prices add up to more than an amount can be', async (lapse) => {
    await lapse.addStock('gold', 1e12, { price: Number.MAX_SAFE_INTEGER });
    await assertChangesNothing(lapse, async () => {
      await lapse.order('a', [line('gold', 2)]).isInvalid('items');
      await lapse.order('a', [line('gold', 1e12)]).isInvalid('items');
    });
    await lapse.order('a', [line('gold')]).gives(201, { amount: Number.MAX_SAFE_INTEGER });
  });
});

suite('a bad body is refused', () => {
  harmless('when it is not one JSON object', async (lapse) => {
    const bodies = ['{', '{"id": "a"', '{"id": "a",}', "{'id': 'a'}", '{} {}', '{"amount": 01}'];
    for (const body of [
      ...bodies,
      '{"data": NaN}',
      '{"id": "a\nb"}',
      'id=a',
      '[]',
      '"a"',
      '{}\0',
    ]) {
      await lapse.post('/v1/orders', body).gives(400, { code: 'invalid_request' });
    }
  });

  harmless('when it names a field twice', async (lapse) => {
    await lapse.post('/v1/orders', '{"amount": 1, "amount": 2}').isInvalid('amount');
  });

  harmless('when a string is not UTF-8', async (lapse) => {
    for (const field of ['buyer', 'data']) {
      for (const bytes of [
        '\xff',
        '\xc0\x80',
        '\xe8\x8c',
        '\xed\xa0\x80',
        '\xf4\x90\x80\x80',
        '\\ud800',
      ]) {
        await lapse
          .post('/v1/orders', Buffer.from(`{"${field}": "${bytes}"}`, 'latin1'))
          .isInvalid(field);
      }
    }
  });

  harmless('when it is nested too deeply', async (lapse) => {
    for (const depth of [65, 100_000]) {
      await lapse
        .post('/v1/orders', `{"data": ${'['.repeat(depth)}${']'.repeat(depth)}}`)
        .isInvalid('data');
    }
  });

  scenario('but not when data is just within 64 KiB, or fields are null', async (lapse) => {
    const data = 'x'.repeat(65_534);
    await lapse.post('/v1/orders', { data }).gives(201, { data });
    const fields = [
      'id',
      'buyer',
      'items',
      'expires_in',
      'sale',
      'queue',
      'amount',
      'currency',
      'data',
    ];
    const nulls = Object.fromEntries(fields.map((field) => [field, null]));
    await lapse.post('/v1/orders', nulls).gives(201, { currency: 'CNY' });
  });
});

suite('a bad route', () => {
  harmless('an unknown path is not found', async (lapse) => {
    for (const path of [
      '/v1',
      '/v2/orders',
      '/v1/order',
      '/v1/orders/paid/receipt',
      '/v1//stock',
    ]) {
      await lapse.get(path).isNotFound();
    }
  });

  harmless('a wrong method is told the right ones', async (lapse) => {
    const { body, headers } = await lapse.post('/v1/stock/tea');
    assert.equal(body.code, 'method_not_allowed');
    assert.deepEqual(headers.allow.split(', ').sort(), ['DELETE', 'GET', 'HEAD', 'PUT']);
  });
});

suite('input that only looks odd, or only looks fine', () => {
  scenario('an order with no body is not placed', async (lapse) => {
    await assertChangesNothing(lapse, async () => {
      for (const body of [undefined, ' \r\n']) {
        await lapse.post('/v1/orders', body).isInvalid('body');
      }
      const [{ status }] = await lapse.batch([['POST', '/v1/orders']]);
      assert.equal(status, 400);
    });
    await lapse.post('/v1/orders', {}).gives(201);
  });

  scenario('a whole number is an integer, however it is spelt', async (lapse) => {
    await lapse
      .put('/v1/stock/tea', '{"on_hand": 1E1, "price": 1999.0}')
      .gives(201, { price: 1999 });
    const body = '{"id": 7.0, "items": [{"sku": "tea", "quantity": 2.00}], "amount": 3.998e3}';
    await lapse.post('/v1/orders', body).gives(201, { id: '7', amount: 3998 });
    await lapse.order('7', [line('tea', 2)], { amount: 3998 }).gives(200);
    await lapse.post('/v1/orders', '{"id": 1.2345678901234567e18}').isInvalid('id');
  });

  scenario('no new record has an id that a URL cannot name', async (lapse) => {
    await lapse.addStock('tea', 5);
    await lapse.order('paid').gives(201);
    await lapse.pay('paid').gives(200);
    await assertChangesNothing(lapse, async () => {
      for (const id of ['.', '..']) {
        await lapse.order(id).isInvalid('id');
        await lapse.post('/v1/orders', { ...IN_SALE, buyer: id }).isInvalid('buyer');
        await lapse.post('/v1/orders/paid/refunds', { id, amount: 1 }).isInvalid('id');
        await lapse.put(`/v1/stock/${id}`, { on_hand: 1 }).isInvalid('sku');
        await lapse.put(`/v1/tasks/${id}`, { due_in: '1h' }).isInvalid('id');
        await lapse.put(`/v1/sales/${id}`, SALE).isInvalid('id');
        await lapse.put(`/v1/subscriptions/${id}`, {}).isInvalid('name');
      }
    });
  });
});
