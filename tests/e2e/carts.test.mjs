// What an order can be made of: charges, goods from several sources, and nothing to pay.
import assert from 'node:assert/strict';

import { assertChangesNothing } from './support/audit.mjs';
import { line, liveSale, shownLine } from './support/client.mjs';
import {
  COUPON,
  SHIPPING,
  assertOnSale,
  openPhoneShop,
  phoneSale,
  queueForPhone,
  saleLine,
} from './support/goods.mjs';
import { MINUTE, assertRows, between, ids, times } from './support/helpers.mjs';
import { STEPPED, scenario, suite } from './support/scenario.mjs';

const MAX = Number.MAX_SAFE_INTEGER;
const ANN = { buyer: 'ann' };
const CART = [saleLine('phone'), line('case', 2)];

const charges = (...amounts) => ({ charges: amounts.map((amount) => ({ name: 'fee', amount })) });

suite('charges', () => {
  scenario('they add to the prices, in a sale too, unless the amount is given', async (lapse) => {
    await openPhoneShop(lapse);
    const both = { charges: [SHIPPING, COUPON] };
    await lapse.order('a', [line('case', 2)], both).gives(201, { amount: 1800, ...both });
    await queueForPhone(lapse, 'ann', both).gives(201, { amount: 25_600, ...both });
    await lapse.order('fee', [], { charges: [SHIPPING] }).gives(201, { amount: 800 });
    await lapse.order('b', [line('case')], { ...both, amount: 7 }).gives(201, { amount: 7 });

    await lapse.order('a', [line('case', 2)], both).gives(200);
    await lapse.order('a', [line('case', 2)], { charges: [SHIPPING] }).isRefused('id_conflict');
    await lapse.pay('a', 'goods', { amount: 3000 }).isRefused('refund_due');
    await lapse.pay('a', 'all', { amount: 1800 }).gives(200, { amount_paid: 1800 });
  });

  scenario('they are not the whole amount of goods that have no price', async (lapse) => {
    await lapse.addStock('tea', 1);
    const fields = { charges: [SHIPPING] };
    await lapse.order('a', [line('tea')], fields).isRefused('price_missing', { sku: 'tea' });
    await lapse.order('a', [line('tea')], { ...fields, amount: 900 }).gives(201);
  });

  scenario('a line keeps its price, and a request cannot name another', async (lapse) => {
    await lapse.addStock('tea', 5, { price: 100 });
    const { items } = await lapse.order('a', [line('tea')]).gives(201);
    await lapse.order('b', items).gives(201, { items });
    await lapse.put('/v1/stock/tea', { price: 150 }).gives(200);
    await lapse.assertOrder('a', { items: [shownLine('tea', 1, 100)], amount: 100 });
    await lapse.order('c', items).isInvalid('items');
  });

  scenario('a sum reaches 2^53 - 1 exactly, and no more', async (lapse) => {
    await lapse.addStock('gold', 9, { price: MAX - 1 });
    await lapse.addStock('pin', 9, { price: 1 });
    const gold = [line('gold')];
    await assertChangesNothing(lapse, async () => {
      await lapse.order('a', gold, charges(2)).isInvalid('charges');
      await lapse.order('a', [...gold, line('pin', 2)]).isInvalid('items');
      await lapse.order('a', gold, charges(...times(100, () => MAX))).isInvalid('charges');
    });
    await lapse.order('a', gold, charges(1)).gives(201, { amount: MAX });
    await lapse.order('b', gold, charges(MAX, MAX, -MAX, -MAX)).gives(201, { amount: MAX - 1 });
    await lapse.order('c', gold, charges(...times(100, () => -MAX))).gives(201, { amount: 0 });
    await lapse.edit('a', 1, charges(2)).isInvalid('charges');
    await lapse.edit('a', 1, { items: [line('gold', 2)] }).isInvalid('items');
  });
});

suite('a mixed cart', () => {
  scenario("a sale's phone, cases, shipping and a coupon", STEPPED, async (lapse) => {
    await openPhoneShop(lapse);
    const order = await lapse.order('a', CART, { ...ANN, charges: [SHIPPING, COUPON] }).gives(201, {
      items: [shownLine('phone', 1, 26_800, 'flash'), shownLine('case', 2, 1500)],
      amount: 28_600,
      sale: null,
    });
    await assertOnSale(lapse, { available: 1, held: 1 });
    await lapse.assertStock('phone', { available: 8, allotted: 1, held: 1 });
    await lapse.assertStock('case', { available: 8, held: 2 });
    const blocked = { sku: 'phone', sale: 'flash', order: 'a' };
    await lapse.order('b', CART, ANN).isRefused('limit_reached', blocked);

    lapse.clock.stepTo(order.expires_at);
    await lapse.awaitEvents('order.expired', 1);
    await assertOnSale(lapse, { available: 2, held: 0 });
    await lapse.assertStock('phone', { available: 8, allotted: 2, held: 0 });
    await lapse.assertStock('case', { available: 10, held: 0 });
    await lapse.order('b', CART, ANN).gives(201);
  });

  scenario('one SKU from two sources has two prices, and each is restocked', async (lapse) => {
    await openPhoneShop(lapse);
    await lapse.order('a', [saleLine('phone'), line('phone', 3)], ANN).gives(201, {
      items: [shownLine('phone', 1, 26_800, 'flash'), shownLine('phone', 3, 30_000)],
      amount: 116_800,
    });
    await lapse.pay('a').gives(200);
    const restock = (id, item) => lapse.askForRefund('a', id, 0, { restock: [item] });
    await restock('r', saleLine('phone', 2)).isRefused('refund_too_large', { sku: 'phone' });
    await restock('own', line('phone', 2)).gives(200);
    await lapse.assertStock('phone', { available: 7, allotted: 1 });
    await restock('sale', saleLine('phone')).gives(200);
    await lapse.assertStock('phone', { available: 7, allotted: 2 });
    await assertOnSale(lapse, { available: 2, sold: 0 });
  });

  scenario('all its lines hold, or none', async (lapse) => {
    await openPhoneShop(lapse);
    await lapse.put('/v1/sales/paused', phoneSale(1)).gives(201);
    await lapse.post('/v1/sales/paused/pause').gives(200);
    const cartWith = (item) => lapse.order('a', [...CART, item], ANN);
    await assertChangesNothing(lapse, async () => {
      await cartWith(line('case', 9)).isRefused('sold_out', { sku: 'case' });
      await cartWith(saleLine('case')).isRefused('unknown_sku', { sku: 'case', sale: 'flash' });
      await cartWith(saleLine('phone', 1, 'paused')).isRefused('sale_paused', { sale: 'paused' });
      await cartWith(saleLine('phone', 1, 'none')).gives(404, { sale: 'none' });
      await lapse.order('a', CART).isInvalid('buyer');
      await lapse.order('a', CART, { ...ANN, queue: true }).isInvalid('queue');
    });
  });

  scenario('its deadline is the shortest that applies', async (lapse) => {
    await openPhoneShop(lapse, phoneSale(3));
    await lapse.put('/v1/sales/slow', phoneSale(3, { expires_in: '2h' })).gives(201);
    const [flash, slow] = [saleLine('phone'), saleLine('phone', 1, 'slow')];
    const cases = [
      [[slow, flash], undefined, 10],
      [CART, '1h', 10],
      [CART, '3m', 3],
      [[slow, line('case')], undefined, 30],
      [[slow], undefined, 120],
    ];
    for (const [n, [items, expires_in, minutes]] of cases.entries()) {
      const order = await lapse.order(`${n}`, items, { buyer: `${n}`, expires_in }).gives(201);
      assert.equal(between(order.created_at, order.expires_at), minutes * MINUTE);
    }
    assert.deepEqual(ids(await lapse.list('orders', { sale: 'slow' })), ['4', '3', '0']);
    for (const sale of ['flash', 'slow']) {
      assert.deepEqual(ids(await lapse.list('orders', { sale, buyer: '0' })), ['0']);
    }
  });

  scenario('it may have 500 lines from 50 sales, and 100 charges', async (lapse) => {
    const items = times(500, (n) => saleLine(`sku-${n}`, 1, `sale-${n % 50}`));
    const saleOf = (n) => liveSale(times(10, (k) => line(`sku-${(n % 50) + 50 * k}`)));
    await lapse.batch([
      ...items.map(({ sku }) => ['PUT', `/v1/stock/${sku}`, { on_hand: 2 }]),
      ...times(51, (n) => ['PUT', `/v1/sales/sale-${n}`, saleOf(n)]),
    ]);
    const tooMany = { items: items.with(0, saleLine('sku-0', 1, 'sale-50')) };
    const fields = { ...ANN, ...charges(...times(100, () => 1)) };
    await lapse.order('a', tooMany.items, fields).isInvalid('items');
    await lapse.order('a', items, fields).gives(201, { amount: 50_100 });
    await lapse.edit('a', 1, tooMany).isInvalid('items');
    await lapse.edit('a', 1, { items: items.slice(1) }).gives(200, { amount: 50_000 });
    await lapse.pay('a', 'txn', { amount: 50_000 }).gives(200);
  });
});

suite('a free order', () => {
  scenario('it is paid as it gets its stock, and has no money to refund', async (lapse) => {
    await lapse.addStock('case', 2, { price: 1500 });
    const place = (id) => lapse.order(id, [line('case')], { charges: [COUPON] });
    const free = { state: 'paid', amount: 0, amount_paid: 0, amount_refundable: 0, payments: [] };
    const { history } = await place('a').gives(201, free);
    assertRows(history, 'state cause', [
      ['pending', 'placed'],
      ['paid', 'free'],
    ]);
    assertRows(await lapse.events({ after: 1 }), 'type', [['order.created'], ['order.paid']]);
    await lapse.order('gift', [line('case')], { amount: 0 }).gives(201, free);
    await assertChangesNothing(lapse, async () => {
      await place('a').gives(200, free);
      await place('b').isRefused('sold_out');
      await lapse.pay('a').gives(200, free);
      await lapse.askForRefund('a', 'r', 1).isRefused('refund_too_large');
    });

    const { refunds } = await lapse
      .askForRefund('a', 'r', 0, { restock: [line('case')] })
      .gives(200);
    assertRows(refunds, 'state amount transaction_id', [['succeeded', 0, null]]);
    await lapse.assertStock('case', { available: 1, sold: 2 });
    await lapse
      .pay('a', 'stray', { amount: 5 })
      .isRefused('refund_due', { reason: 'second_payment' });
  });

  scenario("in a queue it is paid when its turn comes, within the buyer's limit", async (lapse) => {
    await openPhoneShop(lapse, phoneSale(1, {}, 0));
    await queueForPhone(lapse, 'ann', { charges: [SHIPPING] }).gives(201, { state: 'pending' });
    await queueForPhone(lapse, 'bob').gives(202, { state: 'queued', amount: 0 });
    await queueForPhone(lapse, 'bob', { id: 'again' }).isRefused('limit_reached');
    await queueForPhone(lapse, 'cat').gives(202);

    await lapse.cancel('ann').gives(200);
    const { history } = await lapse.assertOrder('bob', { state: 'paid' });
    assertRows(history, 'cause', [['placed'], ['turn_came'], ['free']]);
    await lapse.assertOrder('cat', { state: 'failed', close_reason: 'sold_out' });

    await lapse.put('/v1/sales/flash', phoneSale(2, {}, 0)).gives(200);
    await queueForPhone(lapse, 'bob', { id: 'again' }).isRefused('limit_reached', { order: 'bob' });
    await assertOnSale(lapse, { available: 1, held: 0, sold: 1 });
  });
});
