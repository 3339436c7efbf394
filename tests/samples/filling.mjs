// A shop with every kind of record, made only with calls that the first release has.
import { line, liveSale } from '../e2e/support/client.mjs';
import { DAY, fromNow } from '../e2e/support/helpers.mjs';
import { openSandboxTrade } from '../e2e/support/sandbox.mjs';

const tea = [line('tea')];

/** The rest of the request that places the order `pending`. */
export const DETAILS = {
  buyer: 'ann',
  topic: 'shop',
  data: { gift: true },
  amount: 900,
  currency: 'EUR',
};

async function addOrders(lapse) {
  await lapse.addStock('tea', 100, { name: '龙井 "tea"', price: 250 });
  await lapse.addStock('cup', 10);
  await lapse
    .post('/v1/stock/tea/adjustments', { id: 'broken', delta: -1, reason: 'Dropped' })
    .gives(200);

  await lapse.order('pending', [line('tea', 2), line('cup')], DETAILS).gives(201);
  await lapse.post('/v1/orders/pending/extend', { expires_at: fromNow(DAY) }).gives(200);
  await lapse.order('closing', tea, { expires_in: '1ms', grace: '1h' }).gives(201);
  await lapse.awaitOrder('closing');
  await lapse.order('cancelled', tea).gives(201);
  await lapse.cancel('cancelled', { reason: 'Too slow' }).gives(200);
  await lapse.order('late', tea, { expires_in: '1ms' }).gives(201);
  await lapse.awaitOrder('late');
  await lapse.pay('late').isRefused('refund_due');

  await lapse.order('paid', [line('tea', 3)], { buyer: 'ann', late_payment: 'reserve' }).gives(201);
  await lapse.pay('paid').gives(200);
  await lapse.post('/v1/orders/paid/refunds', { id: 'back', amount: 250, restock: tea }).gives(200);
  await lapse.post('/v1/refunds/back/resolve', { outcome: 'succeeded', note: 'Cash' }).gives(200);
}

async function addSales(lapse) {
  const item = { ...line('tea', 3), limit_per_buyer: 2, data: { picture: 'tea.png' } };
  const tomorrow = { starts_at: fromNow(DAY), ends_at: fromNow(2 * DAY) };
  const order = (id, sale, buyer) => lapse.order(id, tea, { sale, buyer, queue: true });

  await lapse.put('/v1/sales/live', liveSale([item], { name: 'Rush', data: [1] })).gives(201);
  await order('won', 'live', 'ann').gives(201);
  await lapse.pay('won').gives(200);
  await order('held', 'live', 'ann').gives(201);
  await order('also-held', 'live', 'bob').gives(201);
  await order('queued', 'live', 'cy').gives(202);

  await lapse.put('/v1/sales/upcoming', liveSale([line('cup', 2)], tomorrow)).gives(201);
  await lapse.put('/v1/sales/ended', liveSale(tea)).gives(201);
  await order('outlasting', 'ended', 'ann').gives(201);
  await order('failed', 'ended', 'bob').gives(202);
  await lapse.post('/v1/sales/ended/end').gives(200);
}

async function addTasks(lapse) {
  await lapse.put('/v1/tasks/scheduled', { due_in: '1d', topic: 'mail', data: 'Hello' }).gives(201);
  await lapse.put('/v1/tasks/fired', { due_at: fromNow(-DAY), topic: 'mail' }).gives(201);
  await lapse.put('/v1/tasks/cancelled', { due_in: '1d' }).gives(201);
  await lapse.delete('/v1/tasks/cancelled').gives(200);
}

/** One event each is acknowledged, dead, being replayed and leased. */
async function addSubscription(lapse) {
  const path = '/v1/subscriptions/worker';
  const settings = {
    from: 'start',
    max_attempts: 1,
    types: ['order.created'],
    topics: ['default'],
  };
  await lapse.put(path, settings).gives(201);
  const { deliveries } = await lapse.post(`${path}/pull`, { limit: 4, lease: '1h' }).gives(200);
  const receipts = deliveries.map((delivery) => delivery.receipt);
  await lapse.post(`${path}/ack`, { receipts: receipts.slice(0, 1) }).gives(200);
  await lapse.post(`${path}/nack`, { receipts: receipts.slice(1, 3), error: 'No' }).gives(200);
  await lapse.post(`${path}/replay`, { sequence: deliveries[2].event.sequence }).gives(200);
}

/** Opens a trade for a new order, and gives the notice that would pay it. */
async function openTrade(lapse, id) {
  await lapse.order(id, undefined, { amount: 500 }).gives(201);
  return (await openSandboxTrade(lapse, id)).pay;
}

/** `stranger` is another server with the same provider, whose trade `lapse` does not know. */
export async function fill(lapse, stranger) {
  for (const add of [addOrders, addSales, addTasks, addSubscription]) {
    await add(lapse);
  }
  await lapse.inNamespace('outlet').addStock('tea', 1);
  await openTrade(lapse, 'trading');
  await lapse.post('/notify/sandbox', await openTrade(lapse, 'traded')).gives(200);
  await lapse.post('/notify/sandbox', await openTrade(stranger, 'unknown')).gives(200);
}
