// Nodes whose settings differ, and what a node asks of its database.
import assert from 'node:assert/strict';
import { it } from 'node:test';

import { line } from '../e2e/support/client.mjs';
import {
  HOUR,
  fromNow,
  outcomes,
  tally,
  times,
  until,
  untilLogged,
} from '../e2e/support/helpers.mjs';
import { Receiver } from '../e2e/support/receiver.mjs';
import { suite } from '../e2e/support/scenario.mjs';
import { openSandboxTrade } from '../e2e/support/sandbox.mjs';
import { Server, serve } from '../e2e/support/server.mjs';
import { succeeds } from '../e2e/support/stores.mjs';
import {
  awaitCaughtUp,
  awaitSubscription,
  makeEvents,
  section,
} from '../e2e/support/subscriptions.mjs';
import { startPostgres } from '../services/support/postgres.mjs';
import { forTest, freshStore, useDatabase } from './support/databases.mjs';
import { untilReadiness } from './support/nodes.mjs';

const DISAGREEMENTS = 'lapse_node_disagreements{namespace="default"}';

suite('nodes whose settings differ', () => {
  const database = useDatabase(startPostgres);

  it('deliver all that any of them wants, each only what it wants, and say so', async (test) => {
    const [receiver, store] = [await forTest(test, new Receiver().start()), freshStore(database())];
    const file = (path, types) => section('shop', { url: `${receiver.url}/${path}`, types });
    const typesAt = (path) => tally(receiver.under(path).map(({ body }) => JSON.parse(body).type));
    const a = await serve(test, { store, config: file('a', 'order.paid, order.expired') });
    const b = await serve(test, { store, config: file('b', 'order.paid') });

    await makeEvents(b, 'unpaid', 10, { expires_in: '1ms' });
    await b.awaitEvents('order.expired', 10);
    await awaitCaughtUp(b, 'shop', { delivered: 10 });
    for (const node of [a, b]) {
      await untilLogged(node, /nodes of namespace default disagree on types of subscription shop/);
      await until('the metric shows it', async () => (await node.metrics()).get(DISAGREEMENTS));
    }
    const disagreements = [{ setting: 'types', subscription: 'shop' }];
    const { nodes } = await b.get('/v1/namespace').gives(200, { disagreements });
    assert.deepEqual(new Set(nodes.map(({ pid }) => pid)), new Set([a.pid, b.pid]));

    // While the one that wants them restarts, its events wait and hold up nothing.
    await a.stop();
    await makeEvents(b, 'meanwhile', 5, { expires_in: '1ms' });
    await b.awaitEvents('order.expired', 15);
    await makeEvents(b, 'paid', 1);
    await b.pay('paid-0').gives(200);
    await awaitSubscription(b, 'shop', 'has the payment', (now) => now.delivered > 10);
    await a.start();
    await awaitCaughtUp(b, 'shop', { delivered: 16 });
    assert.deepEqual([typesAt('a'), typesAt('b')], [{ 'order.expired': 15 }, { 'order.paid': 1 }]);

    await b.stop();
    await b.start({ config: file('b', 'order.expired, order.paid') });
    await untilLogged(a, /agree again/);
    await b.get('/v1/namespace').gives(200, { disagreements: [] });
  });

  it('keep a subscription that one of them lacks', async (test) => {
    const [receiver, store] = [await forTest(test, new Receiver().start()), freshStore(database())];
    const a = await serve(test, { store, config: section('shop', { url: `${receiver.url}/a` }) });
    const b = await serve(test, { store });
    await b.delete('/v1/subscriptions/shop').isRefused('push_subscription');
    const disagreements = [{ setting: 'url', subscription: 'shop' }];
    await a.get('/v1/namespace').gives(200, { disagreements });

    await a.stop();
    await a.start({ config: '' });
    await b.delete('/v1/subscriptions/shop').gives(200, { target: 'pull' });
  });

  it('leave a refund to the one that has its provider', async (test) => {
    const store = freshStore(database());
    const a = await serve(test, { store, args: ['--sandbox'] });
    const b = await serve(test, { store });
    await a.order('a', [], { amount: 100 }).gives(201);
    await a.post('/notify/sandbox', (await openSandboxTrade(a, 'a')).pay).gives(200);
    const disagreements = [{ setting: 'providers', subscription: null }];
    await b.get('/v1/namespace').gives(200, { disagreements });

    await b.post('/v1/orders/a/refunds', { id: 'r', amount: 50 }).gives(200);
    await b.awaitEvents('refund.succeeded', 1);
    await a.stop();
    await a.start({ args: [] });
    await b.post('/v1/orders/a/refunds', { id: 'lost', amount: 50 }).gives(200);
    assert.deepEqual(
      (await b.awaitEvents('refund.failed', 1)).map(({ subject }) => subject),
      ['lost'],
    );
  });

  it('prune by the longest retention', async (test) => {
    const store = freshStore(database());
    const a = await serve(test, { store });
    const config = '[server]\nretention = 1s\n[namespace witness]\n';
    const b = await serve(test, { store, config });
    const isPruned = async (api) => (await api.get('/v1/orders/closed')).status === 404;
    for (const api of [b, b.inNamespace('witness')]) {
      await api.order('closed', [], { expires_at: fromNow(-HOUR) }).gives(201);
    }
    await until('the namespace that only one has is pruned', () =>
      isPruned(b.inNamespace('witness')),
    );
    await b.assertOrder('closed', { state: 'expired' });
    const disagreements = [{ setting: 'retention', subscription: null }];
    await b.get('/v1/namespace').gives(200, { retention: '2592000s', disagreements });

    await a.stop();
    await a.start({ config });
    await until('it is pruned once they agree', () => isPruned(b));
  });
});

suite('a node on a database', () => {
  const database = useDatabase(startPostgres);

  it('serves 100 namespaces from its pool, and says that each is new', async (test) => {
    const names = times(99, (n) => `shop-${n}`);
    const config = names.map((name) => `[namespace ${name}]\n`).join('');
    const store = freshStore(database(), { application_name: 'pooled' });
    const lapse = await serve(test, { store, config });
    await Promise.all(names.map((name) => lapse.inNamespace(name).addStock('tea', 1)));
    const sql = "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'pooled'";
    assert.equal(Number(await database().sql(sql)), 16);
    assert.equal(lapse.log.match(/is new, and starts empty/g).length, 100);

    await lapse.stop();
    assert.doesNotMatch((await lapse.start()).log, /is new/);
  });

  it('finishes a batch that is more work than fits in a lease', async (test) => {
    const store = freshStore(database(), { lease: '500ms' });
    const lapse = await serve(test, { store });
    const items = times(500, (n) => line(`sku-${n}`));
    const orders = times(200, (n) => ['POST', '/v1/orders', { id: `o${n}`, items }]);
    await lapse.batch(items.map(({ sku }) => ['PUT', `/v1/stock/${sku}`, { on_hand: 200 }]));

    // A busy machine can cost any one commit its lease, so a caller repeats the request.
    await until('all are placed', async () => {
      await untilReadiness(lapse, 200);
      return !outcomes(await lapse.batch(orders)).store_unavailable;
    });
    await lapse.assertStock('sku-499', { held: 200 });
  });

  it('refuses requests while it doubts a step that the store vouches for', async (test) => {
    const store = freshStore(database(), { max_skew: '10s' });
    const env = { LAPSE_CLOCK_STEP_DELAY: '1h' };
    const lapse = new Server(test, { store, steppedClock: true, env });
    lapse.clock.step(-8000);
    await lapse.start();
    lapse.clock.step(12_000);
    await lapse.order('a').gives(503);
    await untilLogged(lapse, /clock stepped by \+1\d{4} ms, which is more than max_skew/);
    lapse.clock.step(-12_000);
    await untilReadiness(lapse, 200);
  });

  it('gives its orders a grace once it is told of a restore', async (test) => {
    const store = freshStore(database());
    const config = `[namespace default]\nstore = ${store}\n`;
    const lapse = await serve(test, { config });
    await lapse.put('/v1/stock/tea', { on_hand: 1 }).gives(201);
    await lapse.order('a', [line('tea')], { expires_in: '30m' }).gives(201);
    await lapse.stop();

    const { stdout } = await succeeds(lapse.run(['restore', '--config', 'lapse.ini']));
    assert.match(stdout, /0 of 1 open orders.*\n.* 0 differences/);
    const later = new Server(test, { store: `${store}&max_skew=off`, steppedClock: true });
    later.clock.step(HOUR);
    await (await later.start()).assertOrder('a', { state: 'closing' });
  });
});
