import assert from 'node:assert/strict';
import { it } from 'node:test';

import { until } from '../e2e/support/helpers.mjs';
import {
  asDelivered,
  awaitCaughtUp,
  awaitCause,
  makeEvents,
} from '../e2e/support/subscriptions.mjs';
import { systemTrustTest } from '../e2e/support/system-trust.mjs';
import { deadPort, targetSuite, tlsTest } from '../e2e/support/target-suite.mjs';
import { startActiveMq } from './support/activemq.mjs';
import { PASSWORD, freshName, javaReader } from './support/service.mjs';

let reader;

async function start() {
  const broker = await startActiveMq();
  const jars = '/usr/share/activemq/lib/*';
  reader = javaReader('tests/services/activemq/Reader.java', jars, [broker.jmsUrl, PASSWORD]);
  broker.companions.push(reader);
  broker.open = (_, queue = freshName(), bodies = []) => ({
    settings: { url: broker.url, destination: `/queue/${queue}` },
    async received() {
      bodies.push(...(await reader.read(queue)).map(([body]) => body));
      return bodies;
    },
  });
  return broker;
}

targetSuite('ActiveMQ', start, (subscribe, broker) => {
  tlsTest(subscribe, (ca_file) => ({ url: broker().tlsUrl, ca_file }));
  systemTrustTest(broker, () => ({ url: broker().tlsUrl }));

  it('gives JMS a persistent text message, in the one queue that its topic names', async (test) => {
    const { lapse } = await subscribe(test, { destination: '/queue/by.{topic}' });
    await lapse.order('a:b\\c\nd', [], { topic: 'x,other' }).gives(201);
    await awaitCaughtUp(lapse, 'shop');
    const [event] = await lapse.events();
    const message = await until('it comes', async () => (await reader.read('by.x%2Cother'))[0]);
    assert.deepEqual(message, [asDelivered(event), event.id, event.type, event.subject, '2']);
    assert.deepEqual(await reader.read('other'), []);
  });

  it('says that the password is wrong', async (test) => {
    const { lapse } = await subscribe(test, { url: broker().url.replace(/:p.*@/, ':wrong@') });
    await makeEvents(lapse, 'order', 1);
    await awaitCause(lapse, 'shop', /password is invalid/);
  });

  it('suspects the password when a broker hangs up on the login', async (test) => {
    const port = await deadPort(test, (socket) => socket.once('data', () => socket.end()));
    const { lapse } = await subscribe(test, { url: `stomp://127.0.0.1:${port}` });
    await makeEvents(lapse, 'order', 1);
    await awaitCause(lapse, 'shop', /no answer \(the server closed the connection\).* password/);
  });
});
