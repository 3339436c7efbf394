import assert from 'node:assert/strict';
import { it } from 'node:test';

import amqp from 'amqplib';

import { line, liveSale } from '../e2e/support/client.mjs';
import { authority } from '../e2e/support/doubles/keys.mjs';
import { SECOND, assertFields, fromNow, ids } from '../e2e/support/helpers.mjs';
import { serve } from '../e2e/support/server.mjs';
import {
  awaitCaughtUp,
  awaitCause,
  awaitSubscription,
  makeEvents,
  section,
} from '../e2e/support/subscriptions.mjs';
import { systemTrustTest } from '../e2e/support/system-trust.mjs';
import { targetSuite, tlsTest } from '../e2e/support/target-suite.mjs';
import { startRabbitMq } from './support/rabbitmq.mjs';
import { freshName } from './support/service.mjs';

async function withChannel(rabbit, use) {
  const connection = await amqp.connect(rabbit.url, { noDelay: true });
  return use(await connection.createChannel()).finally(() => connection.close());
}

/** Nothing is acknowledged, so the messages go back to the queue. */
const messages = (rabbit, queue) =>
  withChannel(rabbit, async (channel) => {
    const all = [];
    for (let message; (message = await channel.get(queue));) {
      all.push(message);
    }
    await channel.recover();
    return all;
  });

async function start() {
  const rabbit = await startRabbitMq();
  rabbit.open = (_, queue = freshName()) => ({
    settings: { url: rabbit.url, declare_queue: queue },
    received: async () => (await messages(rabbit, queue)).map(({ content }) => `${content}`),
  });
  return rabbit;
}

targetSuite('RabbitMQ', start, (subscribe, rabbit) => {
  tlsTest(subscribe, (ca_file) => ({ url: rabbit().tlsUrl, ca_file }));
  systemTrustTest(rabbit, () => ({ url: rabbit().tlsUrl }));

  it('sends ordinary and flash-sale orders to two queues, by topic', async (test) => {
    const route = (topic) =>
      section(topic, {
        ...{ url: rabbit().url, types: 'order.created', topics: topic },
        ...{ exchange: 'orders', declare_exchange: 'direct', routing_key: 'routing.{topic}' },
        ...{ declare_queue: `queue.${topic}`, binding_key: `routing.${topic}` },
      });
    const lapse = await serve(test, { config: route('default') + route('seckill') });
    await lapse.addStock('tea', 9);
    await lapse.put('/v1/sales/s', liveSale([line('tea')], { topic: 'seckill' })).gives(201);
    await lapse.order('plain', [line('tea')]).gives(201);
    await lapse.order('flash\n"1"', [line('tea')], { sale: 's', buyer: 'b' }).gives(201);

    for (const { id, subject, topic } of await lapse.events({ type: 'order.created' })) {
      await awaitCaughtUp(lapse, topic, { delivered: 1 });
      const [message, ...others] = await messages(rabbit(), `queue.${topic}`);
      assert.deepEqual(others, []);
      assertFields(message.fields, { exchange: 'orders', routingKey: `routing.${topic}` });
      assertFields(message.properties, {
        ...{ messageId: id, type: 'order.created', headers: { subject, topic } },
        ...{ deliveryMode: 2, contentType: 'application/cloudevents+json' },
      });
    }
  });

  it('does not count an unroutable message as delivered', async (test) => {
    const { lapse } = await subscribe(test, {
      ...{ declare_queue: 'routed', routing_key: '{topic}', max_attempts: 2, backoff: '1ms' },
    });
    await makeEvents(lapse, 'lost', 1, { topic: 'nowhere' });
    await makeEvents(lapse, 'kept', 9, { topic: 'routed' });
    const { last_error } = await awaitCaughtUp(lapse, 'shop', { dead: 1, delivered: 9 });
    assert.match(last_error, /no queue is bound/);
  });

  it('uses a queue and an exchange that exist with options of their own', async (test) => {
    await withChannel(rabbit(), async (channel) => {
      await channel.assertExchange('theirs', 'topic', { alternateExchange: 'amq.fanout' });
      await channel.assertQueue('quorum', { arguments: { 'x-queue-type': 'quorum' } });
    });
    const { lapse } = await subscribe(test, {
      ...{ exchange: 'theirs', declare_exchange: 'topic' },
      ...{ declare_queue: 'quorum', binding_key: '"#"' },
    });
    await makeEvents(lapse, 'order', 5);
    await awaitCaughtUp(lapse, 'shop', { dead: 0, delivered: 5 });
    assert.equal((await messages(rabbit(), 'quorum')).length, 5);
  });

  it('does not use a queue that a restart would lose', async (test) => {
    const options = { durable: false, messageTtl: 60_000 };
    await withChannel(rabbit(), (channel) => channel.assertQueue('transient', options));
    const { lapse } = await subscribe(test, { declare_queue: 'transient' });
    await makeEvents(lapse, 'order', 1);
    assertFields(await awaitCause(lapse, 'shop', /inequivalent arg 'durable'/), { delivered: 0 });
  });

  it('outwaits a resource alarm on one connection, and publishes each event once', async (test) => {
    // The large events fill the sockets, so that the alarm catches one of them half written.
    const loads = [
      { url: rabbit().url, count: 1, data: 'small' },
      { url: rabbit().url, count: 120, data: 'x'.repeat(60_000) },
      {
        url: rabbit().tlsUrl,
        count: 120,
        data: 'x'.repeat(60_000),
        ca_file: authority().certificateFile,
      },
    ];
    const shops = [];
    await rabbit().control('set_vm_memory_high_watermark', '0');
    try {
      for (const { count, data, ...settings } of loads) {
        const shop = await subscribe(test, { ...settings, timeout: '5s', max_attempts: 2 });
        await makeEvents(shop.lapse, 'order', count, { data });
        shops.push(shop);
      }
      const pastTimeout = fromNow(6 * SECOND);
      for (const { lapse } of shops) {
        const outlasted = ({ last_error_at }) => last_error_at > pastTimeout;
        const { last_error } = await awaitSubscription(lapse, 'shop', 'still fails', outlasted);
        assert.match(last_error, /resource alarm.*low on memory/);
      }
      const states = await rabbit().control('list_connections', '--silent', 'state');
      assert.deepEqual(states.trim().split('\n'), ['blocked', 'blocked', 'blocked']);
    } finally {
      await rabbit().control('set_vm_memory_high_watermark', '0.4');
    }
    for (const { lapse, destination } of shops) {
      const events = await lapse.events();
      await awaitCaughtUp(lapse, 'shop', { dead: 0, delivered: events.length });
      const received = (await destination.received()).map((body) => JSON.parse(body));
      assert.deepEqual(ids(received).sort(), ids(events).sort());
    }
  });

  it('waits for an exchange that does not exist yet', async (test) => {
    const { lapse } = await subscribe(test, { exchange: 'later', binding_key: '"#"' });
    await makeEvents(lapse, 'order', 5);
    await awaitCause(lapse, 'shop', /no exchange 'later'/);
    await withChannel(rabbit(), (channel) => channel.assertExchange('later', 'topic'));
    await awaitCaughtUp(lapse, 'shop', { dead: 0, delivered: 5 });
  });
});
