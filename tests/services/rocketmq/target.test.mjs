// The broker's replication port listens on every interface, whatever it is told. So scripts/test
// runs this folder in a network namespace that has only loopback.
import assert from 'node:assert/strict';
import { it } from 'node:test';

import { until } from '../../e2e/support/helpers.mjs';
import {
  asDelivered,
  awaitCaughtUp,
  awaitCause,
  makeEvents,
} from '../../e2e/support/subscriptions.mjs';
import { systemTrustTest } from '../../e2e/support/system-trust.mjs';
import { targetSuite, tlsTest } from '../../e2e/support/target-suite.mjs';
import { JARS, startRocketMq } from '../support/rocketmq.mjs';
import { PASSWORD, freshName, javaReader } from '../support/service.mjs';

let reader;

async function start() {
  const broker = await startRocketMq(['timerWheelEnable=false']);
  reader = javaReader('tests/services/rocketmq/Reader.java', JARS, [broker.address, PASSWORD]);
  broker.companions.push(reader);
  return Object.assign(broker, {
    open: (_, topic = freshName()) => ({
      settings: { url: broker.url, topic },
      received: async () => (await reader.read(topic)).map(([body]) => body),
    }),
  });
}

targetSuite('RocketMQ', start, (subscribe, broker) => {
  tlsTest(subscribe, (ca_file) => ({ ca_file }));
  systemTrustTest(broker, () => ({ tls: true }));

  it('sets the key and the tag, which cannot spill into other properties', async (test) => {
    const { lapse } = await subscribe(test, { topic: 'by_{topic}' });
    await lapse.order('订单 1\u0002TAGS\u0001x', []).gives(201);
    await awaitCaughtUp(lapse, 'shop');
    const [event] = await lapse.events();
    const message = await until('it comes', async () => (await reader.read('by_default'))[0]);
    assert.deepEqual(message, [asDelivered(event), '订单%201%02TAGS%01x', event.type, event.id]);
  });

  it('says that the secret key is wrong', async (test) => {
    const { lapse } = await subscribe(test, { url: broker().url.replace(/:p.*@/, ':wrong@') });
    await makeEvents(lapse, 'order', 1);
    await awaitCause(lapse, 'shop', /code 16.*signature/);
  });
});
