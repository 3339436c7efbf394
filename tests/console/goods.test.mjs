// Currencies, goods without a count, and the end of a SKU.
import assert from 'node:assert/strict';

import { line, liveSale } from '../e2e/support/client.mjs';
import { assertFields } from '../e2e/support/helpers.mjs';
import { CONFLICTS, browserSuite, screen } from './support.mjs';

browserSuite('goods', () => {
  screen("a price is shown and typed in its SKU's currency", async (operator, lapse) => {
    await lapse.addStock('matcha', 1, { price: 26_800, currency: 'JPY' });
    await lapse.addStock('tea', 1, { price: 1200 });
    await operator.open('stock');
    await operator.seesCells('matcha', 'matcha', '¥26,800');
    await operator.seesCells('tea', 'tea', 'CN¥12.00\nNo currency set');

    await operator.button('Edit', operator.row('matcha')).click();
    await operator.isRefused('Save', { 'Price (JPY)': '2.5' }, 'Enter an amount such as 1990.');
    await operator.field('Currency').selectOption('KWD');
    await operator.confirm('Save');
    await lapse.assertStock('matcha', { price: 2500, currency: 'KWD' });

    await operator.button('Edit', operator.row('tea')).click();
    await operator.isRefused('Save', { 'Price (CNY)': '-1' }, 'Enter an amount such as 19.90.');
    await operator.confirm('Save', { 'Price (CNY)': '13' });
    await lapse.assertStock('tea', { price: 1300, currency: null });
  });

  screen(
    'goods without a count never look sold out, and can be counted later',
    async (operator, lapse) => {
      await operator.open('stock');
      await operator.button('New SKU').click();
      await operator.dialog.getByLabel('Do not count it').check();
      await operator.confirm('Save', { SKU: 'ebook' });
      await lapse.order('a', [line('ebook', 2)]).gives(201);
      await operator.page.reload();
      await operator.seesCells('ebook', 'ebook', '—', 'Not counted', 'Unlimited', '2');
      assert.deepEqual(await operator.row('ebook').getByRole('button').allTextContents(), [
        'Edit',
        'Delete',
      ]);

      await operator.button('Edit').click();
      await operator.dialog.getByLabel('Do not count it').uncheck();
      await operator.confirm('Save', { 'On hand': '5' });
      await lapse.assertStock('ebook', { tracked: true, on_hand: 5, available: 3 });
    },
  );

  screen(
    'a count is not given unawares to a SKU that has lost its own',
    CONFLICTS,
    async (operator, lapse) => {
      await lapse.addStock('tea', 1);
      await operator.open('stock');
      await operator.button('Edit').click();
      await lapse.put('/v1/stock/tea', { tracked: false }).gives(200);
      await operator.isRefused(
        'Save',
        { 'On hand': '5' },
        'The server has no count for this SKU now.',
      );
      await operator.confirm('Save');
      await lapse.assertStock('tea', { on_hand: 5 });
    },
  );

  screen('a SKU is deleted only once nothing holds it', CONFLICTS, async (operator, lapse) => {
    await lapse.addStock('tea', 5);
    await lapse.order('a', [line('tea', 2)]).gives(201);
    await operator.open('stock');
    await operator.button('Delete').click();
    await operator.isRefused(
      'Delete',
      {},
      'tea is in use: orders hold 2, and sales have set aside 0.',
    );
    await lapse.pay('a').gives(200);
    await operator.confirm('Delete');
    await operator.sees('No stock yet');
  });

  screen('a sale keeps its currency through an edit', async (operator, lapse) => {
    await lapse.put('/v1/stock/ebook', { tracked: false }).gives(201);
    await lapse.put('/v1/sales/s', liveSale([line('ebook', 5)], { currency: 'JPY' })).gives(201);
    await operator.open('sales/s');
    await operator.seesCells('ebook', 'ebook', '¥100', '1', '5');
    await operator.button('Edit').click();
    await operator.confirm('Save', { 'Price (JPY)': '90', Quantity: '500' });
    const { items } = await lapse.get('/v1/sales/s').gives(200, { currency: 'JPY' });
    assertFields(items[0], { price: 90, available: 500 });
  });

  screen(
    'a price in a sale is saved only in the currency that its label shows',
    async (operator, lapse) => {
      await lapse.addStock('tea', 5, { currency: 'USD' });
      await lapse.addStock('matcha', 5, { currency: 'JPY' });
      await lapse.put('/v1/sales/s', liveSale([line('tea')])).gives(201);
      await operator.open('sales/s');
      await operator.seesCells('tea', 'tea', '$1.00');
      await operator.button('Edit').click();
      await operator.button('Add an item').click();
      await operator.isRefused(
        'Save',
        { SKU: 'matcha', Quantity: '1', 'Price (CNY)': '268' },
        'This price is now read as its label says.',
      );
      assert.equal(await operator.field('Price (JPY)').inputValue(), '268');
      await operator.confirm('Save');
      const { items } = await lapse.get('/v1/sales/s').gives(200, { currency: null });
      assertFields(items[0], { price: 100, currency: 'USD' });
      assertFields(items[1], { price: 268, currency: 'JPY' });
    },
  );
});
