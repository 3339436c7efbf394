// An order's bill and timeline, and the dialogs that edit and refund it.
import assert from 'node:assert/strict';

import { line, liveSale } from '../e2e/support/client.mjs';
import { HOUR, assertFields, fromNow, untilPast } from '../e2e/support/helpers.mjs';
import { CONFLICTS, browserSuite, payPart, screen } from './support.mjs';

const as = (lapse, actor) => lapse.withHeaders({ 'lapse-actor': actor });

/** Order `a`: tea from a sale at 5 yuan and two at 10, with 8 of shipping and 3 off. It comes to 30. */
async function placeCart(lapse) {
  await lapse.addStock('tea', 10, { price: 1000 });
  await lapse.put('/v1/sales/s', liveSale([{ ...line('tea', 2), price: 500 }])).gives(201);
  const charges = [
    { name: 'shipping', amount: 800 },
    { name: 'coupon', amount: -300 },
  ];
  const items = [{ ...line('tea'), sale: 's' }, line('tea', 2)];
  await lapse.order('a', items, { buyer: 'ann', charges }).gives(201, { amount: 3000 });
}

async function openDialog(operator, button) {
  await operator.open('orders/a');
  await operator.button(button).click();
}

browserSuite('orders', () => {
  screen(
    'an order shows its lines, charges and parts, and what is due',
    async (operator, lapse) => {
      await placeCart(lapse);
      await payPart(lapse, 'a', 'gift', 1250, { paid_at: '2020-01-02T03:04:05.000Z' });
      await operator.open('orders');
      await operator.sees('CN¥12.50 paid');
      await operator.open('orders?sale=s&q=a');
      await operator.page.reload();
      await operator.follow('a');

      await operator.seesCells('Sale s', 'tea\nSale s', 'CN¥5.00', '1', 'CN¥5.00');
      await operator.seesCells('CN¥20.00', 'tea', 'CN¥10.00', '2', 'CN¥20.00');
      await operator.seesFigure('shipping', 'CN¥8.00');
      await operator.seesFigure('coupon', '-CN¥3.00');
      await operator.seesFigure('Amount', 'CN¥30.00');
      await operator.seesFigure('Amount paid', 'CN¥12.50');
      await operator.seesFigure('Still due', 'CN¥17.50');
      await operator.seesCells(
        'gift',
        'gift\nReported by the shop',
        'CN¥12.50\nPart payment',
        'Accepted',
      );
      await operator.seesMoment(
        'Part payment of CN¥12.50 received',
        'gift',
        'The gateway took it on Jan 2, 2020 11:04:05.',
      );
    },
  );

  screen('the timeline says who did what, and why', async (operator, lapse) => {
    const [mei, tom] = [as(lapse, 'mei'), as(lapse, 'tom')];
    await placeCart(lapse);
    await mei
      .post('/v1/orders/a/extend', { expires_at: '2031-01-01T00:00:00.000Z', reason: 'abroad' })
      .gives(200);
    await tom
      .post('/v1/orders/a/edit', { expected_version: 1, charges: [], reason: 'collects' })
      .gives(200);
    await mei.pay('a').gives(200);
    await tom
      .post('/v1/orders/a/refunds', { id: 'r', amount: 1000, restock: [line('tea')], note: 'damp' })
      .gives(200);
    await mei.post('/v1/refunds/r/resolve', { outcome: 'failed', note: 'no account' }).gives(200);
    await tom.post('/v1/refunds/r/retry').gives(200);
    await mei.post('/v1/refunds/r/resolve', { outcome: 'succeeded' }).gives(200);

    await operator.open('orders/a');
    const moments = [
      ['Order placed'],
      ['Order extended', 'The new deadline is Jan 1, 2031 08:00:00.', 'Reason: abroad', 'By mei'],
      [
        'Edited to version 2',
        'Changed: charges and amount',
        'Amount: CN¥30.00 → CN¥25.00',
        'Reason: collects',
        'By tom',
      ],
      ['Payment of CN¥25.00 received', 'txn-a', 'By mei'],
      ['Paid'],
      [
        'Refund of CN¥10.00 recorded',
        'Asked for by the shop',
        'Put back in stock: tea × 1',
        'Note: damp',
        'By tom',
      ],
      ['Refund of CN¥10.00 failed', 'Note: no account', 'By mei'],
      ['Refund of CN¥10.00 retried', 'By tom'],
      ['Refund of CN¥10.00 returned', 'By mei'],
    ];
    await operator.seesTimeline(...moments.map(([title]) => title));
    for (const moment of moments) {
      await operator.seesMoment(...moment);
    }
    await operator.seesFigure('Version', 2);
    // The note is the request's, and must not read as hers.
    assert.equal(
      await operator.row('Returned').getByRole('cell').nth(3).innerText(),
      'Returned\nBy mei',
    );
  });

  screen(
    'an edit changes items and charges, all or nothing',
    CONFLICTS,
    async (operator, lapse) => {
      await placeCart(lapse);
      await lapse.addStock('pot', 1, { price: 4000 });
      await lapse.addStock('cup', 1, { price: 4000, currency: 'JPY' });
      await openDialog(operator, 'Edit');
      await operator.isRefused('Save', {}, 'Nothing has been changed.');
      await operator.field('Quantity').fill('3');
      await operator.button('Remove', operator.dialog).last().click();
      await operator.button('Add a charge').click();
      await operator.field('Charge (CNY)').fill('-0.05');
      await operator.sees('The amount will be CN¥42.95.');

      await operator.button('Add an item').click();
      await operator.isRefused(
        'Save',
        { Name: 'rounding', SKU: 'cup' },
        'cup is priced in another currency',
      );
      await operator.isRefused(
        'Save',
        { SKU: 'pot', Quantity: '2' },
        'There are not enough units of pot.',
      );
      await operator.isRefused(
        'Save',
        { SKU: 'tea', 'Sale (optional)': 's', Quantity: '1' },
        'That is more of tea than one buyer may have in the sale s.',
      );
      await lapse.assertOrder('a', { version: 1 });
      await operator.confirm('Save', {
        SKU: 'pot',
        'Sale (optional)': '',
        'Reason (optional)': 'by phone',
      });
      await operator.sees('The order is saved. Its amount is CN¥82.95.');
      const order = await lapse.assertOrder('a', {
        version: 2,
        items: [
          { sku: 'tea', quantity: 1, price: 500, sale: 's' },
          { sku: 'tea', quantity: 3, price: 1000, sale: null },
          { sku: 'pot', quantity: 1, price: 4000, sale: null },
        ],
        charges: [
          { name: 'shipping', amount: 800 },
          { name: 'rounding', amount: -5 },
        ],
      });
      assertFields(order.history[1], { reason: 'by phone' });
    },
  );

  screen(
    "an edit overwrites nobody else's, and keeps an amount that was set",
    CONFLICTS,
    async (operator, lapse) => {
      await placeCart(lapse);
      await openDialog(operator, 'Edit');
      await lapse.post('/v1/orders/a/edit', { expected_version: 1, amount: 2800 }).gives(200);
      for (const amount of ['1', '2']) {
        await operator.isRefused(
          'Save',
          { 'Amount (CNY)': amount },
          'is now at version 2. These changes were not saved.',
        );
      }
      await operator.confirm('Go back');
      await operator.sees('Set by the shop. The items and charges come to CN¥30.00.');

      await operator.button('Edit').click();
      await operator.confirm('Save', { Quantity: '3' });
      await lapse.assertOrder('a', { version: 3, amount: 2800 });
      await operator.seesFigure('Version', 3);
      await operator.button('Edit').click();
      await operator.confirm('Save', { 'Amount (CNY)': '' });
      await lapse.assertOrder('a', { version: 4, amount: 4000 });
    },
  );

  screen(
    'an edit down to what has been paid pays the order',
    CONFLICTS,
    async (operator, lapse) => {
      await lapse.order('a', [], { amount: 1000, currency: 'JPY' }).gives(201);
      await payPart(lapse, 'a', 'gift', 300);
      await openDialog(operator, 'Edit');
      await operator.isRefused('Save', { 'Amount (JPY)': '' }, 'Fill this in.');
      await operator.isRefused(
        'Save',
        { 'Amount (JPY)': '299' },
        'To refund those, cancel the order.',
      );
      await operator.field('Amount (JPY)').fill('300');
      await operator.sees('The amount will be ¥300, so saving makes the order paid.');
      await operator.confirm('Save');
      await operator.seesMoment('Paid', 'What was paid in parts covers the new amount.');
    },
  );

  screen('a free order is paid, and can only be restocked', async (operator, lapse) => {
    await placeCart(lapse);
    await openDialog(operator, 'Edit');
    await operator.confirm('Save', { 'Amount (CNY)': '0' });
    await operator.seesMoment('Paid', 'There was nothing to pay.');

    await operator.button('Restock').click();
    await operator.isRefused('Restock', {}, 'Enter a quantity to put back in stock.');
    await operator.confirm('Restock', { 'Put back in stock: tea (sale s)': '1' });
    await operator.seesMoment('Goods returned', 'Put back in stock: tea (sale s) × 1');
    await operator.seesCells('No money to return', 'a', 'CN¥0.00');
    assertFields((await lapse.get('/v1/sales/s').gives(200)).items[0], { available: 2, sold: 0 });
    await operator.button('Restock').click();
    assert.deepEqual(await operator.dialog.locator('label').allTextContents(), [
      'Put back in stock: tea',
      'Note (optional)',
    ]);
  });

  screen('cancelling an order refunds its parts, and says so first', async (operator, lapse) => {
    await placeCart(lapse);
    await payPart(lapse, 'a', 'gift', 900);
    await openDialog(operator, 'Cancel order');
    await operator.sees(
      'CN¥9.00 has been paid in parts. Once the order is cancelled, each part becomes a refund.',
    );
    await operator.confirm('Cancel order');
    await operator.seesTimeline(
      'Order placed',
      'Part payment of CN¥9.00 received',
      'Cancelled',
      'Refund of CN¥9.00 recorded',
    );
    await operator.sees(
      'A part of CN¥9.00 was paid, but the order closed before it was paid in full.',
    );
    assert.equal(await operator.page.getByText('Still due').count(), 0);
  });

  screen('a refund draws on the part that is chosen, or on several', async (operator, lapse) => {
    await placeCart(lapse);
    await payPart(lapse, 'a', 'gift', 900);
    await payPart(lapse, 'a', 'card', 2100);
    await openDialog(operator, 'Refund');
    await operator.dialog.getByLabel(/^gift/).check();
    assert.equal(await operator.field('Amount (CNY)').inputValue(), '9.00');
    await operator.isRefused('Refund', { 'Amount (CNY)': '9.01' }, /^At most CN¥9.00.$/);
    await operator.confirm('Refund', { 'Amount (CNY)': '4', 'Note (optional)': 'late' });
    await operator.seesMoment(
      'Refund of CN¥4.00 recorded',
      'Asked for by the shop',
      'gift',
      'Note: late',
    );

    await operator.button('Refund').click();
    await operator.sees('At most CN¥5.00.', operator.dialog);
    await operator.confirm('Refund', { 'Amount (CNY)': '23' });
    const share = 'One share of a request for CN¥23.00';
    await operator.seesMoment(
      'Refund of CN¥21.00 recorded',
      'Asked for by the shop',
      'card',
      share,
    );
    await operator.seesMoment('Refund of CN¥2.00 recorded', 'Asked for by the shop', 'gift', share);
    await operator.sees('Split from the refund console-', operator.row('CN¥2.00'));
    await operator.seesFigure('Refundable', 'CN¥3.00');
  });

  screen('a wrong payment is held against what was due at its time', async (operator, lapse) => {
    await placeCart(lapse);
    const apart = () => untilPast(fromNow(1));
    await payPart(lapse, 'a', 'gift', 900).then(apart);
    await lapse.pay('a', 'short', { amount: 2000 }).isRefused('refund_due').then(apart);
    await lapse.post('/v1/orders/a/edit', { expected_version: 1, amount: 2900 }).gives(200);
    await lapse.pay('a', 'yen', { amount: 2000, currency: 'JPY' }).isRefused('refund_due');
    await operator.open('orders/a');
    await operator.sees('The buyer paid CN¥20.00 when CN¥21.00 was due.');
    await operator.sees('The buyer paid ¥2,000, but the order is in CNY.');
    await operator.seesMoment('Payment of ¥2,000 received', 'yen');
  });

  screen(
    'the overview has words for edits, parts, pauses and deletions',
    async (operator, lapse) => {
      await placeCart(lapse);
      await payPart(lapse, 'a', 'gift', 900);
      await lapse.post('/v1/orders/a/edit', { expected_version: 1, amount: 2900 }).gives(200);
      await lapse
        .put('/v1/sales/s', liveSale([line('tea', 3)], { ends_at: fromNow(HOUR) }))
        .gives(200);
      await lapse.post('/v1/sales/s/pause').gives(200);
      await lapse.post('/v1/sales/s/resume').gives(200);
      await lapse.addStock('pot', 1);
      await lapse.delete('/v1/stock/pot').gives(200);
      await operator.open('');
      await operator.seesFigure('Placed', 1);
      await operator.seesFigure('Paid', 0);
      assert.deepEqual(
        await operator.page.getByLabel('Latest events').locator('.clipped').allTextContents(),
        [
          'SKU deleted pot',
          'Stock changed pot',
          'Sale resumed s',
          'Sale paused s',
          'Sale edited s',
          'Order edited a',
          'Order paid in part a',
        ],
      );
    },
  );
});
