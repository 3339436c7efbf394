import assert from 'node:assert/strict';
import { it } from 'node:test';

import { line } from './support/client.mjs';
import { DAY, HOUR, between, fromNow, ids, times, until } from './support/helpers.mjs';
import { BRIEF, suite } from './support/scenario.mjs';
import { serve } from './support/server.mjs';

const untilPruned = (api, path) =>
  until(`${path} is pruned`, async () => (await api.get(path)).status === 404);

/** Resolves once pruning has passed over all that has closed so far. */
async function awaitPruning(api) {
  const { id } = await api.post('/v1/orders', { expires_at: fromNow(-HOUR) }).gives(201);
  await untilPruned(api, `/v1/orders/${id}`);
}

suite('retention', () => {
  it('a closed order goes after it and not before, and frees its ids', async (test) => {
    const lapse = await serve(test, BRIEF);
    await lapse.addStock('tea', 5);
    await lapse.order('open', [line('tea')], { buyer: 'ann' }).gives(201);
    await lapse.order('paid', [line('tea')], { buyer: 'ann' }).gives(201);
    const { paid_at } = await lapse.pay('paid').gives(200);
    await untilPruned(lapse, '/v1/orders/paid');
    assert.ok(between(paid_at, fromNow(0)) >= 1000);

    await lapse.crashAndRestart();
    assert.deepEqual(ids(await lapse.list('orders')), ['open']);
    assert.deepEqual(ids(await lapse.list('orders', { buyer: 'ann' })), ['open']);
    assert.deepEqual(await lapse.list('orders', { transaction_id: 'txn-paid' }), []);
    await lapse.assertStock('tea', { held: 1, sold: 1 });
    await lapse.order('paid').gives(201);
  });

  it('a paid order has its own, and can be refunded after a year', async (test) => {
    const lapse = await serve(test, { steppedClock: true, args: ['--retention', '1s'] });
    await lapse.addStock('tea', 5, { price: 100 });
    await lapse.order('a', [line('tea')]).gives(201);
    await lapse.pay('a').gives(200);
    await lapse.get('/v1/namespace').gives(200, { paid_retention: `${(400 * DAY) / 1000}s` });
    await lapse.stop();
    lapse.clock.step(365 * DAY);
    await lapse.start();
    await lapse.order('gone', undefined, { expires_in: '1ms' }).gives(201);
    await untilPruned(lapse, '/v1/orders/gone');

    await lapse.order('a', [line('tea')]).gives(200, { state: 'paid' });
    await lapse.post('/v1/orders/a/refunds', { id: 'r', amount: 100 }).gives(200);
    await lapse.assertStock('tea', { held: 0, sold: 1 });
  });

  it('a paid order is never kept for less than any other', async (test) => {
    const config = '[namespace long]\nretention = 2d\npaid_retention = 1d\n';
    const lapse = await serve(test, { config });
    await lapse.inNamespace('long').get('/v1/namespace').gives(200, { paid_retention: '172800s' });
  });

  it('one long task outlives any number of short ones', async (test) => {
    const lapse = await serve(test, BRIEF);
    const long = await lapse.put('/v1/tasks/long', { due_in: '15d' }).gives(201);
    for (const round of [1, 2]) {
      await lapse.batch(times(500, (n) => ['PUT', `/v1/tasks/${round}-${n}`, { due_in: '10ms' }]));
      await until('one task is left', async () => (await lapse.list('tasks')).length === 1);
    }
    await lapse.crashAndRestart();
    assert.deepEqual(await lapse.list('tasks'), [long]);
  });

  it('a refund that is due keeps its order until it is resolved', async (test) => {
    const lapse = await serve(test, BRIEF);
    await lapse.order('a', undefined, { amount: 100 }).gives(201);
    await lapse.batch([
      ['POST', '/v1/orders/a/cancel'],
      ['POST', '/v1/orders/a/pay', { transaction_id: 'late' }],
    ]);
    await awaitPruning(lapse);
    const { refunds } = await lapse.assertOrder('a', { state: 'cancelled' });

    await lapse.post(`/v1/refunds/${refunds[0].id}/resolve`, { outcome: 'succeeded' }).gives(200);
    await untilPruned(lapse, '/v1/orders/a');
    assert.deepEqual(await lapse.list('refunds'), []);
  });

  it('a cursor older than the log is told where to resume', async (test) => {
    const lapse = await serve(test, BRIEF);
    await lapse.order('a').gives(201);
    await until(
      'the event is pruned',
      async () => (await lapse.get('/v1/events?after=0')).status === 410,
    );
    await lapse.crashAndRestart();
    await lapse.get('/v1/events?after=0').gives(410, { code: 'cursor_too_old', after: 1 });

    await lapse.get('/v1/events?after=1').gives(200, { events: [], next: 1 });
    await lapse.get('/v1/events').gives(200, { events: [], next: 1 });
  });

  it('a namespace can have its own', async (test) => {
    const lapse = await serve(test, { config: '[namespace brief]\nretention = 1s\n' });
    await lapse.order('a', undefined, { expires_at: fromNow(-HOUR) }).gives(201);
    await awaitPruning(lapse.inNamespace('brief'));
    await lapse.assertOrder('a', { state: 'expired' });
  });
});
