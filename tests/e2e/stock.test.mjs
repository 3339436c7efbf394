import assert from 'node:assert/strict';

import { assertChangesNothing } from './support/audit.mjs';
import { line } from './support/client.mjs';
import { inParallel, outcomes } from './support/helpers.mjs';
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
