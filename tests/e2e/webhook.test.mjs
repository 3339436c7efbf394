import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { it } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';

import { HTTP } from 'cloudevents';
import { Webhook } from 'standardwebhooks';

import { assertFields, times, until } from './support/helpers.mjs';
import { Receiver } from './support/receiver.mjs';
import { serve } from './support/server.mjs';
import {
  awaitCaughtUp,
  awaitCause,
  awaitFailures,
  awaitSubscription,
  makeEvents,
  parseDelivered,
} from './support/subscriptions.mjs';
import { systemTrustTest } from './support/system-trust.mjs';
import { targetSuite, tlsTest } from './support/target-suite.mjs';

const newSecret = () => `whsec_${randomBytes(32).toString('base64')}`;

async function start() {
  const receiver = await new Receiver().start();
  let count = 0;
  receiver.open = (_, name = `hook${++count}`) => ({
    settings: { url: `${receiver.url}/${name}`, secret: newSecret() },
    received: () => receiver.under(name).map(({ body }) => body),
    requests: () => receiver.under(name),
    answer: (answer) => (receiver.answers[name] = answer),
  });
  return receiver;
}

function protocolTests(subscribe, receiver) {
  tlsTest(subscribe, (ca_file) => ({ url: `${receiver().tlsUrl}/secure`, ca_file }));
  systemTrustTest(receiver, () => ({ url: `${receiver().tlsUrl}/system` }));

  it('sends a CloudEvent, signed with both secrets during a rotation', async (test) => {
    const secrets = { secret: newSecret(), previous_secret: newSecret() };
    const { lapse, destination } = await subscribe(test, { ...secrets, authorization: 'Bearer t' });
    await makeEvents(lapse, '订单', 1);
    await awaitCaughtUp(lapse, 'shop');
    const [[event], [{ headers, body }]] = [await lapse.events(), destination.requests()];

    for (const secret of Object.values(secrets)) {
      new Webhook(secret).verify(body, headers);
    }
    assert.deepEqual(parseDelivered(body), event);
    assert.throws(() => new Webhook(newSecret()).verify(body, headers), /No matching signature/);
    assertFields(headers, { 'webhook-id': event.id, authorization: 'Bearer t' });
    const parsed = HTTP.toEvent({ headers, body });
    assert.ok(parsed.validate());
    assertFields(parsed, {
      id: event.id,
      type: 'order.created',
      subject: '订单-0',
      sequence: '00000000000000000001',
    });
  });

  it('is set up by one flag', async (test) => {
    const lapse = await serve(test, { args: ['--webhook', `${receiver().url}/flag`] });
    await makeEvents(lapse, 'order', 3);
    await awaitCaughtUp(lapse, 'webhook', { delivered: 3 });
    assert.equal(receiver().under('flag')[0].headers['webhook-signature'], undefined);
  });

  it('keeps a topic within its place in the URL', async (test) => {
    const url = `${receiver().url}/by/{topic}?type={type}`;
    const { lapse } = await subscribe(test, { url, max_attempts: 1 });
    await makeEvents(lapse, 'up', 1, { topic: '..' });
    await makeEvents(lapse, 'odd', 1, { topic: '../a?b#\r\n' });
    await awaitCaughtUp(lapse, 'shop', { dead: 1, delivered: 1 });
    assert.deepEqual(
      receiver()
        .under('by')
        .map(({ path }) => path),
      ['/by/..%2Fa%3Fb%23%0D%0A?type=order.created'],
    );
  });

  it('follows no redirect', async (test) => {
    const { lapse, destination } = await subscribe(test, {});
    destination.answer(() => [307, { location: `${receiver().url}/elsewhere` }]);
    await makeEvents(lapse, 'order', 1);
    await awaitCause(lapse, 'shop', /307: redirects are not/);
    assert.deepEqual(receiver().under('elsewhere'), []);
  });

  it('honours Retry-After', async (test) => {
    const { lapse, destination } = await subscribe(test, { backoff: '1ms' });
    destination.answer(() =>
      destination.requests().length > 1 ? [200] : [429, { 'retry-after': 2 }],
    );
    await makeEvents(lapse, 'order', 1);
    await awaitCaughtUp(lapse, 'shop');
    const [refused, taken] = destination.requests();
    assert.ok(taken.at - refused.at >= 1990, `it came back after ${taken.at - refused.at} ms`);
  });
}

/** The errors that are kept of one event for each reply. A reply may be made from the request. */
async function errorsFor(test, subscribe, receiver, replies, settings) {
  const url = `${receiver.url}/echo/{topic}`;
  const { lapse } = await subscribe(test, { url, max_attempts: 1, ...settings });
  receiver.answers.echo = (request) => {
    const reply = replies[JSON.parse(request.body).sequence - 1];
    return [422, {}, reply instanceof Function ? reply(request) : reply];
  };
  await makeEvents(lapse, 'order', replies.length);
  await awaitCaughtUp(lapse, 'shop', { dead: replies.length });
  const { dead } = await lapse.get('/v1/subscriptions/shop/dead').gives(200);
  return dead.map(({ error }) => error);
}

function refusalTests(subscribe, receiver) {
  async function assertErrors(test, cases, settings) {
    const replies = cases.map(([reply]) => reply);
    assert.deepEqual(
      await errorsFor(test, subscribe, receiver(), replies, settings),
      cases.map(([, error]) => error),
    );
  }

  it('makes a dead letter at once on 410, which can be replayed', async (test) => {
    const { lapse, destination } = await subscribe(test, { backoff: '1ms', timeout: '30s' });
    destination.answer(() => [410, { 'retry-after': 3600 }, 'No such shop']);
    await makeEvents(lapse, 'order', 5);
    await awaitCaughtUp(lapse, 'shop', { dead: 5, delivered: 0 });
    assert.equal(destination.requests().length, 5);
    const { dead } = await lapse.get('/v1/subscriptions/shop/dead').gives(200);
    assertFields(dead[0], { attempts: 1, error: 'HTTP 410: No such shop' });

    destination.answer(() => [200]);
    await lapse.post('/v1/subscriptions/shop/replay', {}).gives(200);
    await awaitCaughtUp(lapse, 'shop', { dead: 0, delivered: 5 });
  });

  it("keeps the first line of a refusal's body, as plain text", (test) =>
    assertErrors(test, [
      ['\r\n 没有 SKU "tea"\r\n  at Shop.java:7', 'HTTP 422: 没有 SKU "tea"'],
      ['one\rtwo', 'HTTP 422: one'],
      [' \n', 'HTTP 422'],
      ['a\x1b[2Jb\0c\x7fd\x9be %s', 'HTTP 422: a [2Jb c d e %s'],
      [Buffer.from('café!', 'latin1'), 'HTTP 422: caf\ufffd!'],
      ['长'.repeat(100_000), `HTTP 422: ${'长'.repeat(81)}`],
    ]));

  it('hides a key or a secret that the receiver echoes', (test) => {
    const [token, secret] = ['Zm9yIHRoZS/B0ZXN0cyBv+bmx5IG5vdw', newSecret()];
    const padding = '.'.repeat(230);
    return assertErrors(
      test,
      [
        [({ headers }) => `bad ${headers.authorization}!`, 'HTTP 422: bad Bearer [hidden]!'],
        [`${token.slice(0, 12)}...`, 'HTTP 422: [hidden]...'],
        [token.replace('/', '\\/'), 'HTTP 422: [hidden]\\[hidden]'],
        [`${padding}${token}`, `HTTP 422: ${padding}[hidden]`],
        [`expected ${secret}`, 'HTTP 422: expected [hidden]'],
      ],
      { authorization: `Bearer ${token}`, secret },
    );
  });

  it("hides a URL's password and tokens too", (test) =>
    assertErrors(
      test,
      [
        [({ headers }) => headers.authorization, 'HTTP 422: Basic [hidden]'],
        ['p@ss is wrong for shop', 'HTTP 422: [hidden] is wrong for shop'],
        [({ path }) => `Cannot POST ${path}`, 'HTTP 422: Cannot POST /[hidden]?[hidden]'],
        ['version 1 has no key a/b/c/d/e', 'HTTP 422: version 1 has no key [hidden]'],
      ],
      {
        url: `${receiver().url.replace('//', '//shop:p%40ss@')}/echo/T0K3N?v=1&k=a%2Fb%2Fc%2Fd%2Fe`,
      },
    ));
}

function mechanismTests(subscribe) {
  it('buries an event that always fails, lets the rest flow, and replays it', async (test) => {
    const { lapse, destination } = await subscribe(test, { max_attempts: 3, backoff: '5ms' });
    destination.answer(({ body }) => [/"order-[27]"/.test(body) ? 500 : 200]);
    await makeEvents(lapse, 'order', 50);
    await awaitCaughtUp(lapse, 'shop', { dead: 2, delivered: 48 });
    const { dead } = await lapse.get('/v1/subscriptions/shop/dead').gives(200);
    assertFields(dead[0], { sequence: 3, error: 'HTTP 500', event: (await lapse.events())[2] });
    const series = 'lapse_subscription_dead_letters{namespace="default",subscription="shop"}';
    assert.equal((await lapse.metrics()).get(series), 2);

    destination.answer(() => [200]);
    await lapse.crashAndRestart();
    await lapse.post('/v1/subscriptions/shop/replay', { sequence: 8 }).gives(200);
    await awaitCaughtUp(lapse, 'shop', { dead: 1, delivered: 49 });
    await lapse.post('/v1/subscriptions/shop/replay', {}).gives(200);
    await awaitCaughtUp(lapse, 'shop', { dead: 0, delivered: 50 });
  });

  for (const [status, count] of [
    [500, 50],
    [500, 4500],
    [503, 50],
  ]) {
    it(`delivers a payment past ${count} expiries that get ${status}`, async (test) => {
      const types = 'order.expired, order.paid';
      const { lapse, destination } = await subscribe(test, { types });
      destination.answer(({ body }) => [body.includes('"order.expired"') ? status : 204]);
      await makeEvents(lapse, 'unpaid', count, { expires_in: '1ms' });
      await lapse.awaitEvents('order.expired', count);
      await makeEvents(lapse, 'paid', 2);
      for (const n of [0, 1]) {
        await lapse.pay(`paid-${n}`).gives(200);
        const got = await awaitSubscription(lapse, 'shop', 'has it', (now) => now.delivered > n);
        assertFields(got, { dead: 0, lag: count });
      }
    });
  }

  it('buries any number of events that fail while another succeeds', async (test) => {
    const { lapse, destination } = await subscribe(test, { max_attempts: 3, backoff: '5ms' });
    destination.answer(({ body }) => [body.includes('"bad-') ? 500 : 204]);
    await makeEvents(lapse, 'bad', 60);
    await until('each was tried', () => new Set(destination.received()).size === 60);
    await awaitFailures(lapse, 'shop', 3);
    await makeEvents(lapse, 'good', 1);
    await awaitCaughtUp(lapse, 'shop', { dead: 60, delivered: 1 });
  });

  it('counts only its own events as lag', async (test) => {
    const { lapse } = await subscribe(test, { types: 'order.cancelled' });
    await lapse.post('/v1/subscriptions/shop/pause').gives(200);
    await makeEvents(lapse, 'order', 500);
    await lapse.batch(times(150, (n) => ['POST', `/v1/orders/order-${n}/cancel`]));
    const series = 'lapse_subscription_lag{namespace="default",subscription="shop"}';
    await until('the metric has it', async () => (await lapse.metrics()).get(series) === 150);
    await lapse.get('/v1/subscriptions/shop').gives(200, { lag: 150 });
    await lapse.post('/v1/subscriptions/shop/rewind', { sequence: 601 }).gives(200, { lag: 50 });
  });

  it('starts no request once a pause is answered', async (test) => {
    const { lapse, destination } = await subscribe(test, { concurrency: 2, timeout: '2m' });
    let release;
    const released = new Promise((resolve) => (release = resolve));
    destination.answer(() => released);
    await makeEvents(lapse, 'order', 200);
    await until('two are open', () => destination.requests().length === 2);
    await lapse.post('/v1/subscriptions/shop/pause').gives(200);
    release();
    await awaitSubscription(lapse, 'shop', 'has heard of both', (now) => now.delivered >= 2);
    await lapse.stop();
    assert.equal(destination.requests().length, 2);

    await lapse.start();
    await lapse.post('/v1/subscriptions/shop/resume').gives(200);
    await awaitCaughtUp(lapse, 'shop', { delivered: 200 });
  });

  it('makes no dead letters while every event fails', async (test) => {
    const { lapse, destination } = await subscribe(test, { max_attempts: 4, backoff: '50ms' });
    destination.answer(() => [500]);
    await makeEvents(lapse, 'order', 100);
    assertFields(await awaitFailures(lapse, 'shop', 6), { dead: 0, lag: 100 });
    destination.answer(() => [200]);
    await awaitCaughtUp(lapse, 'shop', { dead: 0, delivered: 100 });
  });

  it('keeps within its concurrency', async (test) => {
    const { lapse, destination } = await subscribe(test, { concurrency: 3 });
    let [open, most] = [0, 0];
    destination.answer(async () => {
      most = Math.max(most, ++open);
      await until('three are open', () => most >= 3);
      await sleep(5);
      open--;
    });
    await makeEvents(lapse, 'order', 60);
    await awaitCaughtUp(lapse, 'shop');
    assert.equal(most, 3);
  });

  it('keeps within its rate', async (test) => {
    const { lapse, destination } = await subscribe(test, { rate: 50 });
    const began = Date.now();
    await makeEvents(lapse, 'order', 50);
    await awaitCaughtUp(lapse, 'shop');
    destination
      .requests()
      .forEach(({ at }, n) => assert.ok(at - began >= (n - 2) * 20, `${n} was early`));
  });

  it('sends nothing while it is paused', async (test) => {
    const { lapse, destination } = await subscribe(test, {});
    await lapse.post('/v1/subscriptions/shop/pause').gives(200, { paused: true });
    await makeEvents(lapse, 'order', 5);
    await lapse.crashAndRestart();
    await lapse.get('/v1/subscriptions/shop').gives(200, { paused: true, lag: 5, in_flight: 0 });
    assert.deepEqual(destination.received(), []);
    await lapse.post('/v1/subscriptions/shop/resume').gives(200);
    await awaitCaughtUp(lapse, 'shop', { delivered: 5 });
  });

  it('cannot be pulled, changed or deleted through the API', async (test) => {
    const { lapse } = await subscribe(test, {});
    await lapse.post('/v1/subscriptions/shop/pull', {}).isRefused('push_subscription');
    await lapse.put('/v1/subscriptions/shop', {}).isRefused('push_subscription');
    await lapse.delete('/v1/subscriptions/shop').isRefused('push_subscription');
    await lapse.put('/v1/subscriptions/new', { url: 'http://127.0.0.1/' }).isInvalid('url');
  });
}

targetSuite('webhooks', start, (subscribe, receiver) => {
  protocolTests(subscribe, receiver);
  refusalTests(subscribe, receiver);
  mechanismTests(subscribe);
});
