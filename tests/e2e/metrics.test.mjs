import assert from 'node:assert/strict';
import { it } from 'node:test';

import { line } from './support/client.mjs';
import { assertFields, until } from './support/helpers.mjs';
import { scenario, suite } from './support/scenario.mjs';
import { Server, serve } from './support/server.mjs';
import { brokenDatabase, outboxSection, watchSection } from './support/sources.mjs';
import { readSample, restore, succeeds } from './support/stores.mjs';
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

  it('a watch and an outbox report what is stored of them, and that they fail', async (test) => {
    const url = await brokenDatabase(test);
    const config = watchSection('close-unpaid', url) + outboxSection('shop', url);
    const { madeAt, answers } = JSON.parse(readSample('format-2.json'));
    const lapse = new Server(test, { config, steppedClock: true });
    await succeeds(restore(lapse, readSample('format-2.backup')));
    lapse.clock.stepTo(madeAt);
    await lapse.start();

    const [{ last_pass_at, backlog }] = answers.watches.watches;
    const watch = (name) => inDefault(`watch_${name}`, ',watch="close-unpaid"');
    const outbox = (name) => inDefault(`outbox_${name}`, ',outbox="shop"');
    await untilMetric(lapse, outbox('failing'), 1);
    assertFields(Object.fromEntries(await lapse.metrics()), {
      [watch('lease_held')]: 1,
      [watch('paused')]: 1,
      [watch('failing')]: 0,
      [watch('last_error_timestamp_seconds')]: 0,
      [watch('fired_total')]: 1,
      [watch('cancelled_total')]: 0,
      [watch('moved_total')]: 0,
      [watch('backlog')]: Number(backlog),
      [watch('last_pass_rows')]: 1,
      [watch('last_pass_timestamp_seconds')]: Math.floor(Date.parse(last_pass_at) / 1000),
      [outbox('lease_held')]: 1,
      [outbox('made_total')]: 1,
      [outbox('refused_total')]: 1,
    });

    await lapse.post('/v1/watches/close-unpaid/resume').gives(200);
    await untilMetric(lapse, watch('paused'), 0);
    await untilMetric(lapse, watch('failing'), 1);
    await until('both have the time of an error', async () => {
      const metrics = await lapse.metrics();
      return [watch, outbox].every((of) => metrics.get(of('last_error_timestamp_seconds')) > 0);
    });
  });

  it("a key sees only its own namespaces' watches and outboxes", async (test) => {
    const [key, url] = ['a-secret-for-the-tests', await brokenDatabase(test)];
    const config = [
      `[namespace outlet]\n[key outlet]\nsecret = ${key}\nrole = read\nnamespaces = outlet\n`,
      `${watchSection('theirs', url)}${outboxSection('theirs', url)}`,
      `${watchSection('ours', url)}namespace = outlet\n`,
    ].join('');
    const series = [...(await (await serve(test, { config, key })).metrics()).keys()];
    assert.deepEqual(
      series.filter((name) => name.includes('lease_held')),
      ['lapse_watch_lease_held{namespace="outlet",watch="ours"}'],
    );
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
