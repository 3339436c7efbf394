// Orders with all that the first release lacks: charges, edits, parts, currencies and actors.
import { line, liveSale } from '../e2e/support/client.mjs';
import { DAY, fromNow } from '../e2e/support/helpers.mjs';

const saleLine = (sku, sale) => ({ ...line(sku), sale });

/** The calls whose repeats a later release must recognise, as `[path, body]`. */
export const REPEATED = {
  place: [
    '/v1/orders',
    {
      id: 'cart',
      buyer: 'ann',
      items: [saleLine('phone', 'phones'), saleLine('buds', 'buds'), line('card')],
      charges: [
        { name: 'shipping', amount: 8 },
        { name: 'coupon', amount: -20 },
      ],
    },
  ],
  part: ['/v1/orders/cart/pay', { transaction_id: 'deposit', amount: 30, part: true }],
  edit: [
    '/v1/orders/cart/edit',
    {
      expected_version: 1,
      items: [saleLine('phone', 'phones'), saleLine('buds', 'buds'), line('card', 2)],
      data: { gift: true },
      reason: 'One more',
    },
  ],
  combined: ['/v1/payments', { transaction_id: 'both', amount: 70, orders: ['split', 'dropped'] }],
  refund: [
    '/v1/orders/split/refunds',
    { id: 'across', amount: 40, note: 'Unused', restock: [line('card')] },
  ],
};

async function addGoods(lapse) {
  await lapse.addStock('phone', 5, { price: 300, currency: 'JPY' });
  await lapse.addStock('buds', 5);
  await lapse.addStock('old', 1, { price: 0 });
  await lapse.put('/v1/stock/card', { tracked: false, price: 50 }).gives(201);
  await lapse.put('/v1/sales/phones', liveSale([line('phone')])).gives(201);
  await lapse.put('/v1/sales/buds', liveSale([line('buds')], { currency: 'JPY' })).gives(201);
  await lapse.post('/v1/sales/buds/pause').gives(200);
  await lapse.post('/v1/sales/buds/resume').gives(200);
}

async function addCart(lapse) {
  await lapse.post(...REPEATED.place).gives(201);
  await lapse.post(...REPEATED.part).gives(200);
  await lapse.post(...REPEATED.edit).gives(200, { amount: 288 });
  const later = { expires_at: fromNow(DAY), reason: 'Pay day' };
  await lapse.post('/v1/orders/cart/extend', later).gives(200);

  const charges = [{ name: 'prize', amount: -100 }];
  const prize = { sale: 'phones', buyer: 'bob', queue: true, charges };
  await lapse.order('prize', [line('phone')], prize).gives(202);
}

async function addPayments(lapse) {
  const place = (id) => ['POST', '/v1/orders', { id, items: [line('card')] }];
  await lapse.batch(['split', 'dropped'].map(place)); // So that they share an entry by time.
  await lapse.pay('split', 'points', { amount: 20, part: true }).gives(200);
  await lapse.pay('dropped', 'voucher', { amount: 10, part: true }).gives(200);
  await lapse.cancel('dropped').gives(200);
  await lapse.post(...REPEATED.combined).gives(200);
  await lapse.post(...REPEATED.refund).gives(200);
  await lapse.post('/v1/refunds/across/resolve', { outcome: 'failed', note: 'Bounced' }).gives(200);
  await lapse.post('/v1/refunds/across/retry').gives(200);

  await lapse.order('revived', [line('card')], { expires_at: fromNow(-DAY) }).gives(201);
  await lapse.pay('revived', 'dollars', { currency: 'USD' }).isRefused('refund_due');
  await lapse.pay('revived', 'early', { paid_at: fromNow(-2 * DAY) }).gives(200);
}

export async function addCarts(lapse) {
  const agent = lapse.withHeaders({ 'lapse-actor': 'mei' });
  for (const add of [addGoods, addCart, addPayments]) {
    await add(agent);
  }
  await agent.order('free', [line('old')]).gives(201, { state: 'paid' });
  await agent.delete('/v1/stock/old').gives(200);
}
