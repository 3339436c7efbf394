import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { it } from 'node:test';

import { loopbackKeyStore } from '../e2e/support/doubles/keys.mjs';
import { assertFields } from '../e2e/support/helpers.mjs';
import { awaitCaughtUp, makeEvents } from '../e2e/support/subscriptions.mjs';
import { systemTrustTest } from '../e2e/support/system-trust.mjs';
import { targetSuite, tlsTest } from '../e2e/support/target-suite.mjs';
import {
  JAVA_FLAGS,
  PASSWORD,
  Service,
  URL_PASSWORD,
  freePort,
  freshName,
  projectPath,
  run,
} from './support/service.mjs';

const JAVA = [...JAVA_FLAGS, '-cp', projectPath('build/jars/kafka/*')];

/** Every partition is read to its end. */
async function records(kafka, topic) {
  const flags = ['-C', '-t', topic, '-eqJ', '-X', 'fetch.wait.max.ms=10'];
  const text = await run('kcat', ['-b', kafka.address, ...flags]);
  return text
    .split('\n')
    .slice(0, -1)
    .map((record) => JSON.parse(record));
}

async function start() {
  const kafka = new Service();
  const [plain, secure, controller] = [await freePort(), await freePort(), await freePort()];
  const { file, password } = loopbackKeyStore();
  const listeners = `PLAINTEXT://127.0.0.1:${plain},SASL_SSL://127.0.0.1:${secure}`;
  const login = `org.apache.kafka.common.security.plain.PlainLoginModule required user_shop="${PASSWORD}";`;
  const config = kafka.write('kafka.properties', [
    ...['process.roles=broker,controller', 'node.id=1', 'log.dirs=data', 'num.partitions=3'],
    ...[
      `controller.quorum.voters=1@127.0.0.1:${controller}`,
      'controller.listener.names=CONTROLLER',
    ],
    ...[
      `listeners=${listeners},CONTROLLER://127.0.0.1:${controller}`,
      `advertised.listeners=${listeners}`,
    ],
    'listener.security.protocol.map=PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL,CONTROLLER:PLAINTEXT',
    ...[`ssl.keystore.location=${file}`, `ssl.keystore.password=${password}`],
    ...['sasl.enabled.mechanisms=PLAIN', `listener.name.sasl_ssl.plain.sasl.jaas.config=${login}`],
    ...['offsets.topic.replication.factor=1', 'log.cleaner.dedupe.buffer.size=8388608'],
    ...['broker.session.timeout.ms=4000', 'broker.heartbeat.interval.ms=500'],
  ]);
  const id = `A${randomBytes(16).toString('base64url').slice(1)}`;
  await run('java', [...JAVA, 'kafka.tools.StorageTool', 'format', '-t', id, '-c', config], {
    cwd: kafka.folder,
  });
  return Object.assign(kafka, {
    address: `127.0.0.1:${plain}`,
    secureUrl: `kafka://shop:${URL_PASSWORD}@127.0.0.1:${secure}`,
    open: (_, topic = freshName()) => ({
      settings: { url: `kafka://127.0.0.1:${plain}`, topic },
      received: async () => (await records(kafka, topic)).map(({ payload }) => payload),
    }),
  }).launch('java', [...JAVA, 'kafka.Kafka', config], {
    ready: async () =>
      /broker 1 at/.test(await run('kcat', ['-b', kafka.address, '-L', '-m', '1'])),
  });
}

targetSuite('Kafka', start, (subscribe, kafka) => {
  tlsTest(subscribe, (ca_file) => ({ url: kafka().secureUrl, ca_file, timeout: '2s' }));
  systemTrustTest(kafka, () => ({ url: kafka().secureUrl, tls: true, timeout: '2s' }));

  it("keys each record by subject, so that an order's events share a partition", async (test) => {
    const { lapse } = await subscribe(test, { topic: 'by.{topic}', compression: 'zstd' });
    await makeEvents(lapse, 'order', 20, { expires_in: '1ms' });
    await lapse.awaitEvents('order.expired', 20);
    await awaitCaughtUp(lapse, 'shop');
    const all = await records(kafka(), 'by.default');
    assert.equal(all.length, 40);
    assert.equal(new Set(all.map(({ key, partition }) => `${key} ${partition}`)).size, 20);
    const { id, type, subject } = JSON.parse(all[0].payload);
    const headers = [
      'content-type',
      'application/cloudevents+json',
      'id',
      id,
      'type',
      type,
      'topic',
      'default',
    ];
    assertFields(all[0], { key: subject, headers });
  });

  it('buries an event whose topic cannot name a Kafka topic', async (test) => {
    const { lapse } = await subscribe(test, { topic: 'by.{topic}', max_attempts: 1 });
    await makeEvents(lapse, 'bad', 1, { topic: '订单' });
    await makeEvents(lapse, 'good', 3, { topic: 'good' });
    await awaitCaughtUp(lapse, 'shop', { dead: 1, delivered: 3 });
  });
});
