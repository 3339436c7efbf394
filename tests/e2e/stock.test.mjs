import assert from 'node:assert/strict';

import { assertChangesNothing } from './support/audit.mjs';
import { line, shownLine } from './support/client.mjs';
import { assertOnSale, openPhoneShop, phoneSale, queueForPhone } from './support/goods.mjs';
import {
  HOUR,
  assertFields,
  assertRows,
  fromNow,
  inParallel,
  outcomes,
} from './support/helpers.mjs';
import { scenario, suite } from './support/scenario.mjs';

async function sell(lapse, id, quantity) {
  await lapse.order(id, [line('tea', quantity)]).gives(201);
  await lapse.pay(id).gives(200);
}

suite('stock', () => {
  scenario('a PUT creates a SKU, and a later one keeps the fields it omits', async (lapse) => {
    await lapse.get('/v1/stock/tea').isNotFound();
    assert.deepEqual(await lapse.addStock('tea', 10, { name: '龙井', price: 1200 }), {
      sku: 'tea',
      name: '龙井',
      price: 1200,
      currency: null,
      tracked: true,
      on_hand: 10,
      available: 10,
      held: 0,
      allotted: 0,
      sold: 0,
    });
    await lapse.put('/v1/stock/tea', { on_hand: 0 }).gives(200, { name: '龙井', price: 1200 });
    await lapse.assertStock('tea', { on_hand: 0, available: 0 });
    await lapse.put('/v1/stock/cup', { on_hand: 1 }).gives(201, { name: null, price: null });
  });

  scenario(
    'saving a count that sales have overtaken is refused with the new one',
    async (lapse) => {
      await lapse.addStock('tea', 10);
      await sell(lapse, 'a', 5);
      await lapse
        .put('/v1/stock/tea', { on_hand: 10, expected_on_hand: 10 })
        .isRefused('stock_changed', { on_hand: 5 });
      await lapse
        .put('/v1/stock/tea', { on_hand: 8, expected_on_hand: 5 })
        .gives(200, { on_hand: 8 });
    },
  );

  scenario('a count taken earlier loses what has sold since', async (lapse) => {
    await lapse.addStock('tea', 10);
    await sell(lapse, 'a', 2);
    await sell(lapse, 'b', 3);
    await lapse.put('/v1/stock/tea', { on_hand: 20, as_of_sold: 2 }).gives(200, { on_hand: 17 });
  });

  scenario('the count cannot fall below what is held', async (lapse) => {
    await lapse.addStock('tea', 10);
    await lapse.order('a', [line('tea', 4)]).gives(201);
    await assertChangesNothing(lapse, async () => {
      await lapse.put('/v1/stock/tea', { on_hand: 3 }).isRefused('below_held', { held: 4 });
      await lapse.post('/v1/stock/tea/adjustments', { id: 'x', delta: -7 }).isRefused('below_held');
    });
    await lapse.put('/v1/stock/tea', { on_hand: 4 }).gives(200, { available: 0, held: 4 });
  });

  scenario('an adjustment applies once per id and SKU, also after a crash', async (lapse) => {
    const adjust = (sku, body) => lapse.post(`/v1/stock/${sku}/adjustments`, body);
    const delivery = { id: 'delivery-1', delta: 5, reason: 'goods in' };
    await lapse.addStock('tea', 10);
    await lapse.addStock('cup', 0);

    assert.deepEqual(outcomes(await inParallel(8, () => adjust('tea', delivery))), { 200: 8 });
    await lapse.crashAndRestart();
    await adjust('tea', delivery).gives(200, { on_hand: 15 });
    await adjust('tea', { ...delivery, delta: 6 }).isRefused('id_conflict');
    await adjust('cup', delivery).gives(200, { on_hand: 5 });
    await adjust('tea', { id: 'breakage', delta: -15 }).gives(200, { on_hand: 0 });
    await adjust('pot', delivery).isNotFound();
  });

  scenario('edits are logged as stock.changed, and holds and sales are not', async (lapse) => {
    await lapse.addStock('tea', 10);
    await sell(lapse, 'a', 1);
    await lapse.post('/v1/stock/tea/adjustments', { id: 'x', delta: 3 }).gives(200);
    const events = await lapse.events({ type: 'stock.changed' });
    assert.deepEqual(
      events.map(({ subject, data }) => `${subject} ${data.on_hand}`),
      ['tea 10', 'tea 12'],
    );
  });
});

suite('goods without a count', () => {
  const UNCOUNTED = { tracked: false, on_hand: null, available: null };

  scenario('they never sell out, and still count what is held and sold', async (lapse) => {
    await lapse.put('/v1/stock/tea', { tracked: false, price: 2 }).gives(201, UNCOUNTED);
    await lapse.order('held', [line('tea', 1e12)]).gives(201, { amount: 2e12 });
    await sell(lapse, 'sold', 1e12);
    await lapse.assertStock('tea', { ...UNCOUNTED, held: 1e12, sold: 1e12 });
    await lapse.cancel('held').gives(200);
    await lapse.askForRefund('sold', 'r', 2, { restock: [line('tea')] }).gives(200);
    await lapse.put('/v1/stock/tea', { price: 3 }).gives(200, { ...UNCOUNTED, held: 0 });

    await assertChangesNothing(lapse, async () => {
      await lapse.put('/v1/stock/tea', { on_hand: 5 }).isInvalid('on_hand');
      await lapse.put('/v1/stock/pot', { on_hand: 5, tracked: false }).isInvalid('on_hand');
      await lapse.put('/v1/stock/tea', { expected_on_hand: 0 }).isRefused('stock_changed');
      await lapse.post('/v1/stock/tea/adjustments', { id: 'x', delta: 1 }).isInvalid('delta');
    });
  });

  scenario('counting can stop and start while units are held', async (lapse) => {
    const track = (on_hand) => lapse.put('/v1/stock/tea', { tracked: true, on_hand });
    await lapse.addStock('tea', 3);
    await lapse.order('a', [line('tea', 2)]).gives(201);
    await lapse.put('/v1/stock/tea', { tracked: false }).gives(200, { ...UNCOUNTED, held: 2 });
    await lapse.order('b', [line('tea', 5)]).gives(201);
    await track().isInvalid('on_hand');
    await track(6).isRefused('below_held', { held: 7 });
    await track(8).gives(200, { available: 1, held: 7 });
    await lapse.cancel('b').gives(200);
    await lapse.assertStock('tea', { on_hand: 8, available: 6 });
  });

  scenario("a sale of them keeps to the sale's quantity", async (lapse) => {
    await lapse.put('/v1/stock/phone', { tracked: false }).gives(201);
    await lapse.put('/v1/sales/flash', phoneSale(1)).gives(201);
    await queueForPhone(lapse, 'ann').gives(201);
    await queueForPhone(lapse, 'bob', { queue: false }).isRefused('all_held');
    await lapse.cancel('ann').gives(200);
    await lapse.assertStock('phone', { ...UNCOUNTED, allotted: 1 });
    await lapse.post('/v1/sales/flash/end').gives(200);
    await lapse.assertStock('phone', { ...UNCOUNTED, allotted: 0 });
  });
});

suite('retiring a SKU', () => {
  scenario('it is refused while anything is held or allotted', async (lapse) => {
    await openPhoneShop(lapse);
    await lapse.order('a', [line('case')]).gives(201);
    await assertChangesNothing(lapse, async () => {
      await lapse.delete('/v1/stock/case').isRefused('in_use', { held: 1 });
      await lapse.delete('/v1/stock/phone').isRefused('in_use', { allotted: 2 });
      await lapse.delete('/v1/stock/pot').isNotFound();
    });
    await lapse.cancel('a').gives(200);
    await inParallel(2, () => lapse.delete('/v1/stock/case').gives(200, { on_hand: 0 }));
    assertRows(await lapse.list('stock'), 'sku', [['phone']]);
    const events = await lapse.events({ type: 'stock.changed' });
    assert.equal(events.length, 3);
    assertFields(events[2].data, { sku: 'case', deleted: true });
  });

  scenario('nothing more is sold, and its orders can be read and refunded', async (lapse) => {
    await lapse.addStock('tea', 10, { name: '龙井', price: 100 });
    await sell(lapse, 'a', 2);
    await lapse.order('expired', [line('tea')], { expires_at: fromNow(-HOUR) }).gives(201);
    await lapse.delete('/v1/stock/tea').gives(200);

    await lapse.order('b', [line('tea')]).isRefused('unknown_sku');
    await lapse.post('/v1/stock/tea/adjustments', { id: 'x', delta: 1 }).isNotFound();
    await lapse.pay('expired', 'late', { paid_at: fromNow(-2 * HOUR) }).isRefused('refund_due');
    await lapse
      .askForRefund('a', 'r', 100, { restock: [line('tea')] })
      .gives(200, { items: [shownLine('tea', 2, 100)] });
    await lapse.get('/v1/stock/tea').isNotFound();

    await lapse.put('/v1/stock/tea', { price: 1 }).isInvalid('on_hand');
    assertFields(await lapse.addStock('tea', 4), { name: null, price: null, on_hand: 4, sold: 2 });
  });

  scenario('a live sale does not sell again what is restocked', async (lapse) => {
    await openPhoneShop(lapse, phoneSale(1));
    await queueForPhone(lapse, 'ann').gives(201);
    await lapse.pay('ann').gives(200);
    await lapse.delete('/v1/stock/phone').gives(200);
    await lapse.askForRefund('ann', 'r', 0, { restock: [line('phone')] }).gives(200);
    await assertOnSale(lapse, { quantity: 0, available: 0, sold: 0 });
    await queueForPhone(lapse, 'bob').isRefused('sold_out');
    await lapse.put('/v1/sales/flash', phoneSale(2)).isRefused('unknown_sku');
    await lapse.post('/v1/sales/flash/end').gives(200);
  });
});
