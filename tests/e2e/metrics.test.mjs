import assert from 'node:assert/strict';
import { it } from 'node:test';

import { line } from './support/client.mjs';
import { assertFields, until } from './support/helpers.mjs';
import { scenario, suite } from './support/scenario.mjs';
import { serve } from './support/server.mjs';
import { startPolls } from './support/wire.mjs';

const inDefault = (name, labels = '') => `lapse_${name}{namespace="default"${labels}}`;

const untilMetric = (lapse, series, value) =>
  until(`${series} is ${value}`, async () => (await lapse.metrics()).get(series) === value);

suite('metrics', () => {
  scenario('they count outcomes, open orders, tasks and refunds due', async (lapse) => {
    await lapse.addStock('tea', 1);
    await lapse.order('late', [line('tea')], { expires_in: '20ms' }).gives(201);
    await lapse.awaitOrder('late');
    await lapse.order('a', [line('tea')]).gives(201);
    await lapse.order('b', [line('tea')]).isRefused('all_held');
    await lapse.put('/v1/tasks/a', { due_in: '1h' }).gives(201);
    await lapse.pay('late').isRefused('refund_due');

    await untilMetric(lapse, inDefault('refunds_due'), 1);
    assertFields(Object.fromEntries(await lapse.metrics()), {
      'lapse_outcomes_total{outcome="created"}': 4,
      'lapse_outcomes_total{outcome="all_held"}': 1,
      [inDefault('orders_open', ',state="pending"')]: 1,
      [inDefault('tasks_scheduled')]: 1,
      [inDefault('deadline_backlog_seconds', ',lane="orders"')]: 0,
    });
    await lapse.crashAndRestart();
    await untilMetric(lapse, inDefault('refunds_due'), 1);
  });

  it('lateness, commit time and batch size are histograms', async (test) => {
    const lapse = await serve(test);
    await lapse.put('/v1/tasks/a', { due_in: '20ms' }).gives(201);
    await untilMetric(lapse, inDefault('deadline_lateness_seconds_count'), 1);

    const metrics = await lapse.metrics();
    for (const name of ['deadline_lateness_seconds', 'commit_seconds', 'batch_size']) {
      const buckets = [...metrics]
        .filter(([series]) => series.startsWith(`lapse_${name}_bucket`))
        .map(([, count]) => count);
      assert.ok(
        buckets.every((count, index) => count >= (buckets[index - 1] ?? 0)),
        name,
      );
      assert.equal(buckets.at(-1), metrics.get(inDefault(`${name}_count`)));
      assert.ok(metrics.get(inDefault(`${name}_sum`)) > 0, name);
    }
  });

  it('refusals and reads commit nothing', async (test) => {
    const lapse = await serve(test);
    const commits = async () => (await lapse.metrics()).get(inDefault('commit_seconds_count'));
    await lapse.addStock('tea', 0);
    await untilMetric(lapse, inDefault('events_total'), 1);
    const before = await commits();
    for (const id of ['a', 'b', 'c']) {
      await lapse.order(id, [line('tea')]).isRefused('sold_out');
      await lapse.get(`/v1/orders/${id}`).isNotFound();
    }
    assert.ok(before > 0);
    assert.equal(await commits(), before);
  });

  it('a long poll is let go when its client leaves', async (test) => {
    const lapse = await serve(test);
    const [closed, reset] = await startPolls(lapse, Array(2).fill('/v1/events?wait=120s'));
    await untilMetric(lapse, inDefault('long_polls'), 2);
    closed.connection.close();
    reset.connection.reset();
    await untilMetric(lapse, inDefault('long_polls'), 0);
  });
});
