import assert from 'node:assert/strict';

import { assertChangesNothing } from './support/audit.mjs';
import { line } from './support/client.mjs';
import { openPhoneShop, phoneSale, queueForPhone, saleLine } from './support/goods.mjs';
import { assertRows } from './support/helpers.mjs';
import { scenario, suite } from './support/scenario.mjs';

const [CNY, JPY] = [{ currency: 'CNY' }, { currency: 'JPY' }];

suite('currency', () => {
  scenario("an order takes its SKUs', and has only one", async (lapse) => {
    await lapse.addStock('tea', 5, { price: 100, ...CNY });
    await lapse.addStock('sake', 5, { price: 900, ...JPY });
    await lapse.order('a', [line('sake')]).gives(201, JPY);
    await lapse.order('b', [line('sake')], JPY).gives(201, JPY);
    await assertChangesNothing(lapse, async () => {
      const items = [line('sake'), line('tea')];
      await lapse.order('c', [line('sake')], CNY).isRefused('currency_mismatch', { sku: 'sake' });
      await lapse.order('c', items).isRefused('currency_mismatch', { sku: 'tea' });
      await lapse.edit('a', 1, { items }).isRefused('currency_mismatch', { sku: 'tea' });
    });
  });

  scenario("a price without one takes the order's", async (lapse) => {
    await lapse.addStock('cup', 5, { price: 300 });
    await lapse.addStock('sake', 5, { price: 900, ...JPY });
    await lapse.order('a', [line('cup')]).gives(201, CNY);
    await lapse.order('b', [line('cup')], JPY).gives(201, JPY);
    await lapse.order('c', [line('cup'), line('sake')]).gives(201, { amount: 1200, ...JPY });
    await lapse.edit('a', 1, { items: [line('sake')] }).isRefused('currency_mismatch');
  });

  scenario("a sale's comes before its SKU's", async (lapse) => {
    await openPhoneShop(lapse, phoneSale(5, JPY));
    await lapse.put('/v1/stock/phone', CNY).gives(200);
    await lapse.get('/v1/sales/flash').gives(200, JPY);
    await queueForPhone(lapse, 'ann').gives(201, { amount: 26_800, ...JPY });
    await queueForPhone(lapse, 'bob', CNY).isRefused('currency_mismatch');
    await lapse
      .order('bob', [saleLine('phone'), line('phone')], { buyer: 'bob' })
      .isRefused('currency_mismatch');
  });

  scenario("a change of the SKU's does not turn 26,800 fen into yen", async (lapse) => {
    await lapse.addStock('phone', 5, { price: 26_800, ...CNY });
    await lapse.order('a', [line('phone')]).gives(201);
    await lapse.put('/v1/stock/phone', JPY).isInvalid('price');
    await lapse.put('/v1/stock/phone', { price: 5600, ...JPY }).gives(200, JPY);
    await lapse.assertOrder('a', { amount: 26_800, ...CNY });
  });

  scenario("nor does it change the prices of a sale that follows the SKU's", async (lapse) => {
    await lapse.addStock('phone', 5, { price: 30_000, ...CNY });
    await lapse.put('/v1/sales/flash', phoneSale(2)).gives(201);
    await lapse.put('/v1/stock/phone', { price: 6000, ...JPY }).gives(200);
    await queueForPhone(lapse, 'ann').gives(201, { amount: 26_800, ...CNY });
  });

  scenario('money in another is a refund in that other', async (lapse) => {
    await lapse.order('a', [], { amount: 26_800 }).gives(201);
    const mismatch = ['refund_due', { reason: 'amount_mismatch' }];
    await lapse.pay('a', 'yen', { amount: 26_800, ...JPY }).isRefused(...mismatch);
    await lapse.pay('a', 'part', { amount: 5, part: true, ...JPY }).isRefused(...mismatch);
    await lapse.assertOrder('a', { state: 'pending', amount_paid: 0 });
    const { payments, refunds } = await lapse.pay('a', 'fen', CNY).gives(200, { state: 'paid' });
    assertRows(refunds, 'amount currency', [
      [26_800, 'JPY'],
      [5, 'JPY'],
    ]);
    assert.deepEqual(
      payments.map(({ currency }) => currency),
      ['JPY', 'JPY', 'CNY'],
    );
    await lapse.pay('a', 'fen', JPY).isRefused('id_conflict');
  });
});
