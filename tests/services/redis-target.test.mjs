import assert from 'node:assert/strict';
import { it } from 'node:test';

import { authority } from '../e2e/support/doubles/keys.mjs';
import { Server } from '../e2e/support/server.mjs';
import { asDelivered, awaitCaughtUp, makeEvents, section } from '../e2e/support/subscriptions.mjs';
import { suspendingProxy } from '../e2e/support/suspend.mjs';
import { targetSuite, tlsTest } from '../e2e/support/target-suite.mjs';
import { startRedis } from './support/redis.mjs';
import { freshName } from './support/service.mjs';

async function entries(redis, stream) {
  return (await redis.call('XRANGE', stream, '-', '+')).map(([, words]) =>
    Object.fromEntries(words.flatMap((word, n) => (n % 2 ? [] : [[word, words[n + 1]]]))),
  );
}

async function start() {
  const redis = await startRedis();
  redis.open = (_, stream = freshName()) => ({
    settings: { url: redis.url, stream },
    received: async () => (await entries(redis, stream)).map(({ body }) => body),
  });
  return redis;
}

targetSuite('Redis Streams', start, (subscribe, redis) => {
  tlsTest(subscribe, (ca) => ({ url: `${redis().tlsUrl}?ca_file=${ca}` }));

  it('may be suspended in the middle of a handshake', async (test) => {
    const lapse = new Server(test);
    const url = new URL(`${redis().tlsUrl}?ca_file=${authority().certificateFile}`);
    url.port = await suspendingProxy(test, url.port, () => lapse);
    await lapse.start({ config: section('shop', { url, stream: freshName(), timeout: '30s' }) });
    await makeEvents(lapse, 'order', 1);
    await awaitCaughtUp(lapse, 'shop', { delivered: 1, last_error: null });
  });

  it('names the stream by topic, and gives each entry its fields', async (test) => {
    const { lapse } = await subscribe(test, { stream: 'by:{topic}:{type}' });
    await makeEvents(lapse, 'order', 1, { topic: 'a b\r\n' });
    await awaitCaughtUp(lapse, 'shop');
    const [event] = await lapse.events();
    const { id, type, subject, topic } = event;
    assert.deepEqual(await entries(redis(), 'by:a b\r\n:order.created'), [
      { id, type, subject, topic, body: asDelivered(event) },
    ]);
  });

  it('caps the stream', async (test) => {
    const { lapse, destination } = await subscribe(test, { max_length: 100 });
    await makeEvents(lapse, 'order', 500);
    await awaitCaughtUp(lapse, 'shop');
    const kept = (await destination.received()).length;
    assert.ok(kept >= 100 && kept <= 200, `${kept} are kept`);
  });

  it('buries an event whose key is not a stream, and delivers the rest', async (test) => {
    await redis().call('SET', 'kind:bad', 'text');
    const { lapse } = await subscribe(test, {
      stream: 'kind:{topic}',
      max_attempts: 2,
      backoff: '1ms',
    });
    await makeEvents(lapse, 'bad', 1, { topic: 'bad' });
    await makeEvents(lapse, 'good', 9);
    const { last_error } = await awaitCaughtUp(lapse, 'shop', { dead: 1, delivered: 9 });
    assert.match(last_error, /WRONGTYPE/);
  });
});
