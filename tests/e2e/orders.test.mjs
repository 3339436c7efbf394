import assert from 'node:assert/strict';

import { assertChangesNothing } from './support/audit.mjs';
import { at, line, shownLine } from './support/client.mjs';
import {
  HOUR,
  MINUTE,
  assertFields,
  assertNotBefore,
  between,
  fromNow,
  ids,
  inParallel,
  iso,
  outcomes,
  untilPast,
} from './support/helpers.mjs';
import { STEPPED, scenario, suite } from './support/scenario.mjs';
import { startPolls } from './support/wire.mjs';

const tea = [line('tea')];

const states = (order) => order.history.map((entry) => entry.state);

suite('placing an order', () => {
  scenario('it holds its items for 30 minutes and costs what they cost', async (lapse) => {
    await lapse.addStock('tea', 5, { price: 1200 });
    await lapse.addStock('cup', 5, { price: 300 });
    const items = [line('cup'), line('tea', 2)];
    const order = await lapse.order('a', items, { buyer: 'ann' }).gives(201, {
      id: 'a',
      state: 'pending',
      buyer: 'ann',
      version: 1,
      items: [shownLine('cup', 1, 300), shownLine('tea', 2, 1200)],
      charges: [],
      amount: 2700,
      amount_paid: 0,
      currency: 'CNY',
      sale: null,
      position: null,
      topic: 'default',
      data: null,
      paid_at: null,
      closed_at: null,
      close_reason: null,
      payments: [],
      refunds: [],
    });
    assert.equal(between(order.created_at, order.expires_at), 30 * MINUTE);
    assert.deepEqual(await lapse.get('/v1/orders/a').gives(200), order);
    await lapse.assertStock('tea', { on_hand: 5, available: 3, held: 2 });
  });

  scenario('without an id it gets a new one, and without items it is a deadline', async (lapse) => {
    const first = await lapse.post('/v1/orders', {}).gives(201, { items: [], amount: null });
    const second = await lapse.post('/v1/orders', { expires_in: '50ms' }).gives(201);
    assert.notEqual(first.id, second.id);
    assert.equal((await lapse.awaitOrder(second.id)).state, 'expired');
  });

  scenario('120 buyers at once get exactly the 4 units there are', async (lapse) => {
    await lapse.addStock('tea', 4);
    const replies = await inParallel(120, (n) => lapse.order(`order-${n}`, tea));
    assert.deepEqual(outcomes(replies), { 201: 4, all_held: 116 });
    await lapse.assertStock('tea', { available: 0, held: 4 });
  });

  scenario('two lines of one SKU count together', async (lapse) => {
    await lapse.addStock('tea', 3);
    await lapse.order('a', [line('tea', 2), line('tea', 2)]).isRefused('sold_out', { sku: 'tea' });
    await lapse.assertStock('tea', { available: 3 });
    await lapse
      .order('a', [line('tea', 2), line('tea')])
      .gives(201, { items: [shownLine('tea', 3)] });
  });

  scenario('a cart that fails on its second SKU never blocks one that fits', async (lapse) => {
    await lapse.addStock('vase', 0);
    await inParallel(40, async (n) => {
      await lapse.addStock(`tea-${n}`, 1);
      await Promise.all([
        lapse
          .order(`big-${n}`, [line(`tea-${n}`), line('vase')])
          .gives(409)
          .then(({ code }) => assert.match(code, /^(sold_out|all_held)$/)),
        lapse.order(`small-${n}`, [line(`tea-${n}`)]).gives(201),
      ]);
    });
    assert.equal((await lapse.list('orders')).length, 40);
  });

  scenario(
    'a refusal names the SKU, says if waiting can help, and stores nothing',
    async (lapse) => {
      await lapse.addStock('tea', 2);
      await lapse.order('a', tea).gives(201);
      await assertChangesNothing(lapse, async () => {
        await lapse.order('b', [line('tea', 2)]).isRefused('all_held', { sku: 'tea' });
        await lapse.order('b', [line('tea', 3)]).isRefused('sold_out', { sku: 'tea' });
        await lapse.order('b', [line('tea'), line('pot')]).isRefused('unknown_sku', { sku: 'pot' });
      });
      await lapse.order('b', tea).gives(201);
    },
  );

  scenario('the buyer of the last unit gets the same order on a repeat', async (lapse) => {
    await lapse.addStock('tea', 1);
    const order = await lapse.order('a', tea, { buyer: 'ann', expires_in: '1h' }).gives(201);
    await lapse.crashAndRestart();
    const items = [{ quantity: 1, sku: 'tea' }];
    const reordered = { expires_in: '1h', topic: null, buyer: 'ann', items, id: 'a' };
    assert.deepEqual(await lapse.post('/v1/orders', reordered).gives(200), order);
    await lapse.pay('a').gives(200);
    await lapse.post('/v1/orders', reordered).gives(200, { state: 'paid' });
  });

  scenario('one id with other content is refused', async (lapse) => {
    await lapse.addStock('tea', 9);
    await lapse.order('a', tea).gives(201);
    const changes = [
      { items: [line('tea', 2)] },
      { buyer: 'bob' },
      { expires_in: '30m' },
      { amount: 5 },
      { currency: 'USD' },
      { grace: '1m' },
      { late_payment: 'reserve' },
      { topic: 'other' },
      { data: {} },
    ];
    await assertChangesNothing(lapse, async () => {
      for (const change of changes) {
        await lapse.order('a', tea, change).isRefused('id_conflict');
      }
    });
  });

  scenario('ids, SKUs and buyers of any shape are kept exactly', async (lapse) => {
    const names = ['9223372036854775807', 'a/b/c', '{x}', 'two words', '订单一号', '100%+?#&"\\'];
    for (const name of [...names, '00123', 'x'.repeat(128)]) {
      await lapse.addStock(name, 1);
      await lapse.order(name, [line(name)], { buyer: name }).gives(201);
      await lapse.pay(name, name).gives(200, { id: name, buyer: name, items: [shownLine(name)] });
      await lapse.assertStock(name, { sku: name, sold: 1 });
      await lapse.put(at`/v1/tasks/${name}`, { due_in: '1d' }).gives(201, { id: name });
      assert.deepEqual(ids(await lapse.list('orders', { buyer: name })), [name]);
    }
  });

  scenario('an integer id is taken as its digits, all 19 of them', async (lapse) => {
    const id = '9223372036854775807';
    await lapse.post('/v1/orders', `{"id": ${id}, "buyer": 42}`).gives(201, { id, buyer: '42' });
    await lapse.post('/v1/orders', { id, buyer: '42' }).gives(200);
  });

  scenario('data keeps its digits, in the order and in its events', async (lapse) => {
    const data = '{"user":18446744073709551615,"price":19.99,"ratio":1.10,"note":"茶\\n"}';
    await lapse.post('/v1/orders', `{"id": "a", "data": ${data}}`).gives(201);
    await lapse.crashAndRestart();
    for (const path of ['/v1/orders/a', '/v1/events']) {
      const { text } = await lapse.get(path);
      assert.ok(text.includes(data), text);
    }
  });

  scenario('durations and times are read in each of their forms', async (lapse) => {
    const durations = {
      '90000ms': 1.5,
      '90s': 1.5,
      '1h30m': 90,
      '15d': 21_600,
      PT15M: 15,
      P1DT1H: 1500,
    };
    for (const [text, minutes] of Object.entries(durations)) {
      const order = await lapse.order(text, undefined, { expires_in: text }).gives(201);
      assert.equal(between(order.created_at, order.expires_at), minutes * MINUTE, text);
    }
    const year = new Date().getUTCFullYear() + 1;
    await lapse
      .order('zoned', undefined, { expires_at: `${year}-11-11T00:00:00.5+08:00` })
      .gives(201, { expires_at: `${year}-11-10T16:00:00.500Z` });
  });
});

suite('the deadline', () => {
  scenario('an idle server read just after it shows the unit free', async (lapse) => {
    await lapse.addStock('tea', 1);
    const order = await lapse.order('a', tea, { expires_in: '100ms' }).gives(201);
    await untilPast(order.expires_at);
    await lapse.assertStock('tea', { available: 1, held: 0 });
    const expired = await lapse.assertOrder('a', { state: 'expired', paid_at: null });
    assertNotBefore(expired.closed_at, order.expires_at);
    assert.deepEqual(states(expired), ['pending', 'expired']);
  });

  scenario('one in the past is accepted, and expires at once', async (lapse) => {
    await lapse.addStock('tea', 1);
    await lapse.order('a', tea, { expires_at: fromNow(-HOUR) }).gives(201, { state: 'expired' });
    await lapse.assertStock('tea', { available: 1 });
  });

  scenario('extending moves it later, never earlier', STEPPED, async (lapse) => {
    const extend = (time) => lapse.post('/v1/orders/a/extend', { expires_at: time });
    const order = await lapse.order('a').gives(201);
    const later = iso(Date.parse(order.expires_at) + HOUR);
    await extend(later).gives(200, { expires_at: later });
    await extend(later).gives(200, { expires_at: later });
    await extend(order.expires_at).gives(200, { expires_at: later });
    assert.equal((await lapse.events({ type: 'order.extended' })).length, 1);

    lapse.clock.stepTo(order.expires_at);
    await lapse.assertOrder('a', { state: 'pending' });
    lapse.clock.stepTo(later);
    await lapse.awaitEvents('order.expired', 1);
    await extend(fromNow(5 * HOUR)).isRefused('not_pending');
  });

  scenario(
    'grace keeps the stock until payment, a cancel or its own end',
    STEPPED,
    async (lapse) => {
      await lapse.addStock('tea', 3);
      for (const id of ['paid', 'cancelled', 'expired']) {
        await lapse.order(id, tea, { expires_in: '10m', grace: '1h' }).gives(201);
      }
      lapse.clock.step(11 * MINUTE);
      await lapse.awaitEvents('order.closing', 3);
      await lapse.assertStock('tea', { held: 3 });
      await lapse.pay('paid').gives(200);
      await lapse.cancel('cancelled').gives(200);

      await lapse.crashAndRestart();
      lapse.clock.step(HOUR);
      await lapse.awaitEvents('order.expired', 1);
      for (const order of await lapse.list('orders')) {
        assert.deepEqual(states(order), ['pending', 'closing', order.id]);
      }
      await lapse.assertStock('tea', { available: 2, held: 0, sold: 1 });
    },
  );
});

suite('cancelling', () => {
  scenario('it frees the stock and keeps the first reason', async (lapse) => {
    await lapse.addStock('tea', 1);
    await lapse.order('a', tea).gives(201);
    const order = await lapse.cancel('a', { reason: 'changed my mind' }).gives(200);
    assertFields(order, { state: 'cancelled', close_reason: 'changed my mind' });
    assert.deepEqual(await lapse.post('/v1/orders/a/cancel').gives(200), order);
    await lapse.assertStock('tea', { available: 1 });
    await lapse.cancel('unknown').isNotFound();
  });

  scenario('two cancels and the deadline return the stock once', async (lapse) => {
    await lapse.addStock('tea', 60);
    await inParallel(60, async (n) => {
      const id = `order-${n}`;
      await lapse.order(id, tea, { expires_in: `${1 + 3 * n}ms` }).gives(201);
      const [first, second] = await inParallel(2, () => lapse.cancel(id).gives(200));
      assert.match(first.state, /^(cancelled|expired)$/);
      assert.deepEqual(second, first);
    });
    await untilPast(fromNow(200));
    await lapse.assertStock('tea', { on_hand: 60, available: 60 });
  });

  scenario('an expired order stays expired, and a paid one is refused', async (lapse) => {
    await lapse.order('expired', undefined, { expires_at: fromNow(-HOUR) }).gives(201);
    await lapse.cancel('expired').gives(200, { state: 'expired' });
    await lapse.order('paid').gives(201);
    await lapse.pay('paid').gives(200);
    await lapse.cancel('paid').isRefused('already_paid');
  });
});

suite('waiting on an order', () => {
  scenario('every waiter hears of the change', async (lapse) => {
    await lapse.order('a').gives(201);
    const polls = await startPolls(lapse, Array(5).fill('/v1/orders/a?wait=60s&while=pending'));
    await lapse.order('b').gives(201);
    await lapse.cancel('b').gives(200);
    await lapse.pay('a').gives(200);
    for (const poll of polls) {
      assert.equal((await poll.read()).body.state, 'paid');
    }
  });

  scenario(
    'with no change, the answer comes when the wait is over and not before',
    async (lapse) => {
      await lapse.order('a').gives(201);
      const started = performance.now();
      await lapse.get('/v1/orders/a?wait=300ms&while=pending').gives(200, { state: 'pending' });
      assert.ok(performance.now() - started >= 295);
    },
  );

  scenario(
    'an order in another state, or no order, is answered without a change',
    async (lapse) => {
      await lapse.order('a').gives(201);
      await lapse.get('/v1/orders/a?wait=60s&while=queued').gives(200, { state: 'pending' });
      await lapse.get('/v1/orders/b?wait=60s&while=pending').isNotFound();
    },
  );
});
