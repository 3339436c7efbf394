// SIGHUP adds, changes and removes namespaces, subscriptions and providers.
import assert from 'node:assert/strict';
import { copyFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, it } from 'node:test';

import { audit } from './support/audit.mjs';
import { line } from './support/client.mjs';
import { keyPair } from './support/doubles/keys.mjs';
import { startWeChatV3 } from './support/doubles/wechat-v3.mjs';
import { assertFields, ids, inParallel, times, until, untilLogged } from './support/helpers.mjs';
import { Receiver } from './support/receiver.mjs';
import { assertRefusesReload, changesIn, gate, hangUp, reload } from './support/reload.mjs';
import { openSandboxTrade } from './support/sandbox.mjs';
import { suite } from './support/scenario.mjs';
import { serve } from './support/server.mjs';
import { ON_HAND, PRICE, PROVIDER, Shop, withProviders } from './support/shop.mjs';
import { succeeds, verify } from './support/stores.mjs';
import { awaitCaughtUp, makeEvents, section } from './support/subscriptions.mjs';

const NONE = '[server]\n';
const SANDBOX = '[provider sandbox]\nkind = sandbox\n';

const receiver = new Receiver();
before(() => receiver.start());
after(() => receiver.stop());

const webhook = (name, path, settings = {}) =>
  section(name, { url: `${receiver.url}/${path}`, timeout: '2m', ...settings });

const subjectsAt = (path) => receiver.under(path).map(({ body }) => JSON.parse(body).subject);

/** Holds the requests under a path unanswered, until the gate that it gives is opened. */
function holdRequests(path) {
  const held = gate();
  receiver.answers[path] = () => held;
  return held;
}

const awaitRequests = (path, count) =>
  until(`${path} has ${count} requests`, () => receiver.under(path).length >= count);

const awaitPolls = (lapse, space, count) =>
  until(`${count} polls wait`, async () => {
    return (await lapse.metrics()).get(`lapse_long_polls{namespace="${space}"}`) === count;
  });

suite('namespaces on SIGHUP', () => {
  it('one that is removed is unknown, ends its polls, and is whole when put back', async (test) => {
    const lapse = await serve(test, { config: NONE });
    const outlet = lapse.inNamespace('outlet');
    await outlet.order().isNotFound();
    await reload(lapse, '[namespace outlet]\n');
    await outlet.addStock('tea', 5);
    await outlet.order('a', [line('tea')]).gives(201);
    const [ended, kept] = [outlet, lapse].map((api) => api.get('/v1/events?type=task.due&wait=5m'));
    await awaitPolls(lapse, 'outlet', 1);
    await awaitPolls(lapse, 'default', 1);

    await reload(lapse, '[namespace other]\n');
    await ended.gives(200, { events: [] });
    await outlet.get('/v1/orders/a').isNotFound();
    await lapse.inNamespace('').get('/v1/orders').isNotFound();
    await lapse.inNamespace('other').get('/v1/orders').gives(200, { orders: [] });
    await lapse.get('/v1/me').gives(200, { namespaces: ['default', 'other'] });
    await lapse.get('/readyz').gives(200);
    assert.doesNotMatch((await lapse.get('/metrics')).text, /outlet|namespace=""/);
    await lapse.put('/v1/tasks/t', { due_in: '0s' }).gives(201);
    assert.equal((await kept.gives(200)).events.length, 1);

    await reload(lapse, '[namespace other]\n[namespace outlet]\n');
    await outlet.assertOrder('a', { state: 'pending' });
    await outlet.assertStock('tea', { held: 1 });
    await audit(outlet);
  });

  it('a key that names every one can still make a checkpoint', async (test) => {
    const key = 'the-key-of-the-reload-tests';
    const config = (name) =>
      `[namespace ${name}]\n[key k]\nsecret = ${key}\nrole = admin\nnamespaces = default, ${name}\n`;
    const lapse = await serve(test, { config: config('a'), key });
    await reload(lapse, config('b'));
    await lapse.post('/v1/checkpoints').gives(201);
  });

  it('as many as there can be are replaced by as many others', async (test) => {
    const config = (prefix) => times(255, (n) => `[namespace ${prefix}${n}]\n`).join('');
    const lapse = await serve(test, { config: config('a') });
    for (const prefix of ['b', 'c']) {
      await reload(lapse, config(prefix));
      await lapse.inNamespace(`${prefix}254`).order('a').gives(201);
      assert.equal((await lapse.get('/v1/me').gives(200)).namespaces.length, 256);
    }
    await lapse.inNamespace('b254').order().isNotFound();
  });

  it('a retention that is cut short prunes nothing at first', async (test) => {
    const config = (retention) => `[namespace default]\nretention = ${retention}\n`;

    const lapse = await serve(test, { config: config('1s') });
    const closeOrder = async (id) => {
      await lapse.order(id).gives(201);
      await lapse.cancel(id).gives(200);
    };
    await closeOrder('early');
    await until('it prunes', async () => (await lapse.get('/v1/orders/early')).status === 404);
    await reload(lapse, config('90d'));
    await closeOrder('a');

    await reload(lapse, config('1s'));
    await lapse.get('/v1/namespace').gives(200, { retention: '1s' });
    await lapse.put('/v1/tasks/later', { due_in: '3s' }).gives(201);
    await until(
      'it fires',
      async () => (await lapse.get('/v1/tasks/later')).body.state === 'fired',
    );
    await lapse.assertOrder('a', { state: 'cancelled' });
  });

  it("a payment for a removed one is not refunded as a stranger's", async (test) => {
    const config = `${SANDBOX}[namespace outlet]\n`;
    const lapse = await serve(test, { config });
    const outlet = lapse.inNamespace('outlet');
    await outlet.order('a', null, { amount: 100 }).gives(201);
    const { pay } = await openSandboxTrade(outlet, 'a');

    await reload(lapse, SANDBOX);
    await reload(lapse, `${SANDBOX}[namespace other]\n`);
    await lapse.post('/notify/sandbox', pay).gives(404);
    assert.deepEqual(await lapse.list('refunds'), []);
    await reload(lapse, config);
    await lapse.post('/notify/sandbox', pay).gives(200);
    await outlet.assertOrder('a', { state: 'paid' });
  });
});

suite('subscriptions on SIGHUP', () => {
  it('one is added, changed, removed and put back, and misses no event', async (test) => {
    const lapse = await serve(test, { config: NONE });
    const step = async (config, change, prefix) => {
      assert.deepEqual(changesIn(await reload(lapse, config)), [`[subscription s] was ${change}`]);
      await makeEvents(lapse, prefix, 1);
    };
    await step(webhook('s', 'first'), 'added', 'a');
    await awaitCaughtUp(lapse, 's');
    await step(webhook('s', 'second'), 'changed: url', 'b');
    await awaitCaughtUp(lapse, 's');
    await step(NONE, 'removed', 'c');
    await lapse.get('/v1/subscriptions/s').gives(200, { target: 'pull' });
    await step(webhook('s', 'third', { concurrency: 1 }), 'added', 'd');
    await awaitCaughtUp(lapse, 's');

    assert.deepEqual(['first', 'second', 'third'].map(subjectsAt), [
      ['a-0'],
      ['b-0'],
      ['c-0', 'd-0'],
    ]);
  });

  it('one that is unchanged keeps its leases and its requests in flight', async (test) => {
    const lapse = await serve(test, { config: webhook('kept', 'kept') });
    const held = holdRequests('kept');
    await makeEvents(lapse, 'a', 3);
    await awaitRequests('kept', 3);

    const respelled = `[Subscription kept]\nTimeout = 2m ; the same\nurl = "${receiver.url}/kept"\n`;
    const log = await reload(lapse, `[namespace a]\n${webhook('new', 'new')}${respelled}`);
    assert.deepEqual(changesIn(log), ['[namespace a] was added', '[subscription new] was added']);
    await lapse.get('/v1/subscriptions/kept').gives(200, { in_flight: 3 });
    held.open();
    await awaitCaughtUp(lapse, 'kept', { delivered: 3 });
    assert.equal(receiver.under('kept').length, 3);
  });

  it('one whose target hangs hands its events to its successor', async (test) => {
    const lapse = await serve(test, { config: webhook('s', 'hung') });
    holdRequests('hung');
    await makeEvents(lapse, 'a', 3);
    await awaitRequests('hung', 3);
    await reload(lapse, webhook('s', 'sound'));
    await awaitCaughtUp(lapse, 's', { delivered: 3, dead: 0 });
    assert.deepEqual(subjectsAt('sound').sort(), ['a-0', 'a-1', 'a-2']);
  });

  it('a wider filter applies from the switch, while the old worker still stops', async (test) => {
    const lapse = await serve(test, { config: webhook('s', 'narrow', { types: 'order.created' }) });
    holdRequests('narrow');
    await lapse.order('a').gives(201);
    await awaitRequests('narrow', 1);
    hangUp(lapse, webhook('s', 'wide', { types: 'order.created, order.cancelled' }));
    await untilLogged(lapse, /was changed: url, types/);
    await lapse.cancel('a').gives(200);
    await awaitCaughtUp(lapse, 's', { delivered: 2, dead: 0 });
    assert.deepEqual(subjectsAt('wide'), ['a', 'a']);
  });

  it('one that cannot be made changes nothing', async (test) => {
    const lapse = await serve(test, { config: NONE });
    await assertRefusesReload(lapse, webhook('..', 'never'), /name cannot be/);
    await lapse.batch(times(100, (n) => ['PUT', `/v1/subscriptions/pull-${n}`, {}]));
    const config = `[namespace a]\n${webhook('s', 'never')}`;
    await assertRefusesReload(lapse, config, /namespace default: .* more than 100 subscriptions/);

    const many = times(101, (n) => webhook(`s${n}`, 'never', { namespace: 'b' })).join('');
    await assertRefusesReload(lapse, `[namespace a]\n[namespace b]\n${many}`, /namespace b: /);
    await lapse.get('/v1/me').gives(200, { namespaces: ['default'] });
    await lapse.order().gives(201);
    await reload(lapse, '[namespace b]\n');
    await lapse.inNamespace('b').order().gives(201);
  });
});

/** A shop on a double whose calls never time out, with `configWith(settings)` for its file. */
async function openShop(test, ownSettings = () => ({})) {
  const double = await startWeChatV3(test);
  const settings = { ...double.settings, timeout: '2m' };
  const shop = new Shop(test, double, { settings });
  Object.assign(settings, ownSettings(shop, double));
  shop.configWith = (changes) => withProviders({ [PROVIDER]: { ...settings, ...changes } }).config;
  await shop.start({ config: shop.configWith() });
  await shop.addStock('tea', ON_HAND, { price: PRICE });
  return { shop, double };
}

/** Holds the double's next such call. Gives its gate, once `start()` has caused it. */
async function holdCall(shop, call, start) {
  const held = gate();
  const count = shop.double.callsTo(call).length;
  shop.double.before(call, () => held);
  const started = start();
  await shop.awaitCalls(call, count + 1);
  return { open: held.open, started };
}

suite('providers on SIGHUP', () => {
  it('one is added, and serves a namespace that is added later', async (test) => {
    const lapse = await serve(test, { config: NONE });
    await reload(lapse, SANDBOX);
    await reload(lapse, `${SANDBOX}[namespace outlet]\n`);
    for (const api of [lapse, lapse.inNamespace('outlet')]) {
      await api.order('a', null, { amount: 100 }).gives(201);
      await lapse.post('/notify/sandbox', (await openSandboxTrade(api, 'a')).pay).gives(200);
      await api.assertOrder('a', { state: 'paid' });
    }
  });

  it('one that is changed finishes its calls, while its successor takes others', async (test) => {
    const { shop, double } = await openShop(test);
    await shop.place('a');
    const held = await holdCall(shop, 'create', () => shop.askForTrade('a'));
    hangUp(shop, shop.configWith({ description: 'New tea' }));
    await untilLogged(shop, /\[provider pay\] was changed: description\n/);
    await shop.buy('b');
    assert.doesNotMatch(shop.log, /reloaded/);

    held.open();
    await held.started.gives(201);
    await untilLogged(shop, /reloaded the configuration/);
    const descriptions = double.callsTo('create').map(({ description }) => description);
    assert.deepEqual(descriptions, ['a', 'New tea']);
    await shop.auditMoney();
  });

  it('one that is removed reports its refund in flight, and fails later ones', async (test) => {
    const { shop } = await openShop(test);
    await shop.buy('a');
    const held = await holdCall(shop, 'refund', () => shop.askForRefund('a', 'first', 1));
    hangUp(shop, withProviders({}).config);
    await untilLogged(shop, /\[provider pay\] was removed/);
    await shop.place('b');
    await shop.askForTrade('b').isInvalid('provider');
    held.open();
    await untilLogged(shop, /reloaded the configuration/);
    await shop.assertRefund({ state: 'succeeded' });

    await shop.askForRefund('a', 'second', 1).gives(200);
    assertFields((await shop.awaitRefunds(2))[0], { state: 'failed' });
    assert.match(shop.log, /provider pay is not configured/);
  });

  it('a key file that is renewed in place is a change', async (test) => {
    const { shop, double } = await openShop(test, ({ folder }) => {
      copyFileSync(keyPair('stranger').publicKeyFile, join(folder, 'key.pem'));
      return { public_key_file: 'key.pem' };
    });
    assert.deepEqual(changesIn(await reload(shop)), []);
    copyFileSync(double.signer.publicKeyFile, join(shop.folder, 'key.pem'));
    assert.deepEqual(changesIn(await reload(shop)), [
      '[provider pay] was changed: public_key_file',
    ]);
    await shop.buy('a');
    const spoilt = shop.configWith({ private_key_file: 'key.pem' });
    await assertRefusesReload(shop, spoilt, /private_key_file/);
    await shop.buy('b');
  });

  it('a signal during a reload brings another', async (test) => {
    const { shop } = await openShop(test);
    await shop.place('a');
    const held = await holdCall(shop, 'create', () => shop.askForTrade('a'));
    hangUp(shop, shop.configWith({ rate: 10 }));
    await untilLogged(shop, /was changed: rate/);
    hangUp(shop, `${shop.configWith({ rate: 10 })}[namespace a]\n`);
    held.open();
    await held.started.gives(201);
    await untilLogged(shop, /reloaded the.*\[namespace a\] was added.*reloaded the/s);
    await shop.inNamespace('a').order().gives(201);
  });

  it('a stop does not wait for the calls that a reload waits for', async (test) => {
    const { shop } = await openShop(test);
    await shop.place('a');
    const held = await holdCall(shop, 'create', () => shop.askForTrade('a'));
    hangUp(shop, shop.configWith({ rate: 10 }));
    await untilLogged(shop, /was changed: rate/);
    const { stderr } = await shop.stop();
    await held.started.gives(503, { code: 'provider_unavailable' });
    assert.doesNotMatch(stderr, /reloaded/);
    await succeeds(verify(shop));
  });
});

suite('many reloads', () => {
  /** `kept` stays, at another place in the file, and everything else comes, goes or changes. */
  const configOf = (round, path) =>
    `[namespace n${round % 3}]\n[namespace kept]\nretention = ${100 + round}d\n` +
    `${SANDBOX}secret = the-same-for-every-round\nrate = ${1000 + (round % 2)}\n` +
    webhook('s', path, { namespace: 'kept', types: 'order.created', backoff: `${round + 1}s` }) +
    webhook('passing', `${path}-passing`, { namespace: `n${round % 3}` });

  it('under load, no request is dropped or misplaced, and no event lost', async (test) => {
    const lapse = await serve(test, { config: configOf(0, 'load') });
    const names = ['default', 'kept', 'n0', 'n1', 'n2'];
    const placed = names.map(() => []);
    let isOver = false;
    const buyers = inParallel(2 * names.length, async (buyer) => {
      const [name, own] = [names, placed].map((each) => each[buyer % names.length]);
      const api = lapse.inNamespace(name);
      for (let n = 0; !isOver; n++) {
        const id = `${name}-${buyer}-${n}`;
        const { status } = await api.order(id, null, { amount: 1 });
        assert.ok(status === 201 || (status === 404 && /^n\d/.test(name)), `${id}: ${status}`);
        own.push(...(status === 201 ? [id] : []));
        if (name === 'kept') {
          await api.post(`/v1/orders/${id}/payments`, { provider: 'sandbox' }).gives(201);
        }
      }
    });
    const rounds = async () => {
      for (let round = 1; round <= 20; round++) {
        const count = placed[1].length;
        await reload(lapse, configOf(round, 'load'));
        await until('the buyers go on', () => placed[1].length > count);
      }
    };
    await Promise.all([buyers, rounds().finally(() => (isOver = true))]);

    await awaitCaughtUp(lapse.inNamespace('kept'), 's');
    assert.deepEqual([...new Set(subjectsAt('load'))].sort(), [...placed[1]].sort());
    await reload(lapse, names.map((name) => `[namespace ${name}]\n`).join(''));
    for (const [index, name] of names.entries()) {
      const stored = ids(await lapse.inNamespace(name).list('orders'));
      assert.deepEqual(stored.sort(), placed[index].sort());
    }
    await lapse.stop();
    await succeeds(verify(lapse));
  });

  it('threads and open files do not pile up', async (test) => {
    const lapse = await serve(test, { config: configOf(0, 'idle') });
    const count = () => ['task', 'fd'].map((of) => readdirSync(`/proc/${lapse.pid}/${of}`).length);
    await reload(lapse, configOf(1, 'idle'));
    const atFirst = count();
    for (let round = 2; round < 12; round++) {
      await reload(lapse, configOf(round, 'idle'));
    }
    await until('there are no more than before', () => count().every((n, i) => n <= atFirst[i]));
  });
});
