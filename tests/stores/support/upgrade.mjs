// What must hold of a store that the first release filled, once this release opens it.
import assert from 'node:assert/strict';

import { ids, until } from '../../e2e/support/helpers.mjs';
import { openSandboxTrade } from '../../e2e/support/sandbox.mjs';
import { succeeds } from '../../e2e/support/stores.mjs';
import { readAll, shapedLike } from '../../samples/reading.mjs';

/** Each rewrites records that are still in the old format. */
const STEPS = [
  async function listsItsRecordsByTime(lapse) {
    for (const name of ['refunds', 'orders']) {
      const all = ids(await lapse.list(name)).sort();
      assert.ok(all.length >= 3);
      assert.deepEqual(ids(await lapse.list(name, { from: '2020-01-01T00:00:00Z' })).sort(), all);
    }
    const transactions = (payments) => payments.flatMap((it) => it.transaction_id ?? []).sort();
    const ofOrders = (await lapse.list('orders')).flatMap(({ payments }) => payments);
    assert.deepEqual(transactions(await lapse.list('payments')), transactions(ofOrders));
  },

  async function editsItsOrderInASale(lapse) {
    const { amount } = await lapse.assertOrder('held', { version: 1 });
    const charges = [{ name: 'shipping', amount: 800 }];
    await lapse.edit('held', 1, { charges }).gives(200, { amount: amount + 800, sale: 'live' });
  },

  async function servesItsQueue(lapse) {
    await lapse.cancel('held').gives(200);
    await lapse.assertOrder('queued', { state: 'pending' });
  },

  async function takesTheMoneyOfItsOpenTrade(lapse) {
    const { payments } = await lapse.assertOrder('trading', { state: 'pending' });
    await lapse
      .post('/notify/sandbox', (await openSandboxTrade(lapse, 'trading', {}, 200)).pay)
      .gives(200);
    const paid = await lapse.assertOrder('trading', { state: 'paid' });
    assert.deepEqual(ids(paid.payments), ids(payments));
  },

  async function replaysItsDeadLetter(lapse) {
    const path = '/v1/subscriptions/worker';
    const [{ event }] = (await lapse.get(`${path}/dead`).gives(200)).dead;
    await lapse.post(`${path}/replay`, { sequence: event.sequence }).gives(200);
    const { deliveries } = await lapse.post(`${path}/pull`, {}).gives(200);
    assert.deepEqual(deliveries.find((each) => each.event.id === event.id).event, event);
  },

  async function refundsItsPaidOrder(lapse) {
    await lapse.post('/v1/orders/traded/refunds', { id: 'after', amount: 1 }).gives(200);
    await until('it is paid', async () => (await lapse.get('/v1/refunds/after')).body.resolved_at);
  },
];

/** `answers` is what the first release said of the store. The server is killed after each step. */
export async function assertUpgrades(lapse, answers) {
  answers.subscriptions.subscriptions[0].lag = 8; // It had counted events that the filter leaves out.
  await lapse.start();
  await lapse.crashAndRestart();
  assert.deepEqual(shapedLike(answers, await readAll(lapse)), answers);

  for (const step of STEPS) {
    await step(lapse);
    await lapse.crashAndRestart();
  }
  await lapse.stop();
  await succeeds(lapse.run(['verify', '--store', lapse.store]));
}
