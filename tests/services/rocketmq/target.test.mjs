// The broker's replication port listens on every interface, whatever it is told. So scripts/test
// runs this folder in a network namespace that has only loopback.
import assert from 'node:assert/strict';
import { mkdirSync } from 'node:fs';
import { it } from 'node:test';

import { loopbackCertificate } from '../../e2e/support/doubles/keys.mjs';
import { until } from '../../e2e/support/helpers.mjs';
import { awaitCaughtUp, awaitFailures, makeEvents } from '../../e2e/support/subscriptions.mjs';
import { targetSuite, tlsTest } from '../../e2e/support/target-suite.mjs';
import {
  JAVA_FLAGS,
  PASSWORD,
  Service,
  URL_PASSWORD,
  freePort,
  freshName,
  javaReader,
  projectPath,
} from '../support/service.mjs';

const JARS = projectPath('build/jars/rocketmq/*');
const OPENED = ['java.lang', 'java.nio', 'sun.nio.ch', 'jdk.internal.ref'];

let reader;

function launch(service, main, lines) {
  const { certificateFile, privateKeyFile } = loopbackCertificate();
  const tls = service.write('tls.properties', [
    ...[
      'tls.test.mode.enable=false',
      `tls.server.keyPath=${privateKeyFile}`,
      `tls.server.certPath=${certificateFile}`,
    ],
  ]);
  return service.launch(
    'java',
    [
      ...[...JAVA_FLAGS, `-Duser.home=${service.folder}`, `-Dtls.config.file=${tls}`, '-cp', JARS],
      ...OPENED.map((name) => `--add-opens=java.base/${name}=ALL-UNNAMED`),
      ...[
        `org.apache.rocketmq.${main}`,
        '-c',
        service.write('server.conf', ['bindAddress=127.0.0.1', ...lines]),
      ],
    ],
    {
      env: { PATH: process.env.PATH, ROCKETMQ_HOME: service.folder },
      ready: () => service.output.includes('boot success'),
    },
  );
}

async function start() {
  const address = `127.0.0.1:${await freePort()}`;
  const broker = new Service();
  broker.companions.push(
    await launch(new Service(), 'namesrv.NamesrvStartup', [`listenPort=${address.split(':')[1]}`]),
  );
  mkdirSync(broker.path('conf'));
  const user = JSON.stringify({ username: 'lapse-shop', password: PASSWORD });
  const auth = 'org.apache.rocketmq.auth.authentication';
  await launch(broker, 'broker.BrokerStartup', [
    ...[
      `listenPort=${await freePort()}`,
      `haListenPort=${await freePort()}`,
      `namesrvAddr=${address}`,
    ],
    ...['brokerIP1=127.0.0.1', 'brokerIP2=127.0.0.1', 'brokerName=b1', 'flushDiskType=SYNC_FLUSH'],
    ...[
      'mappedFileSizeCommitLog=67108864',
      'waitTimeMillsInSendQueue=5000',
      'timerWheelEnable=false',
    ],
    ...['diskMaxUsedSpaceRatio=95', 'authenticationEnabled=true', `initAuthenticationUser=${user}`],
    `authenticationMetadataProvider=${auth}.provider.LocalAuthenticationMetadataProvider`,
  ]);
  reader = javaReader('tests/services/rocketmq/Reader.java', JARS, [address, PASSWORD]);
  broker.companions.push(reader);
  return Object.assign(broker, {
    url: `rocketmq://lapse-shop:${URL_PASSWORD}@${address}`,
    open: (_, topic = freshName()) => ({
      settings: { url: broker.url, topic },
      received: async () => (await reader.read(topic)).map(([body]) => body),
    }),
  });
}

targetSuite('RocketMQ', start, (subscribe, broker) => {
  tlsTest(subscribe, (ca_file) => ({ ca_file }));

  it('sets the key and the tag, which cannot spill into other properties', async (test) => {
    const { lapse } = await subscribe(test, { topic: 'by_{topic}' });
    await lapse.order('订单 1\u0002TAGS\u0001x', []).gives(201);
    await awaitCaughtUp(lapse, 'shop');
    const [event] = await lapse.events();
    const message = await until('it comes', async () => (await reader.read('by_default'))[0]);
    assert.deepEqual(message, [JSON.stringify(event), '订单%201%02TAGS%01x', event.type, event.id]);
  });

  it('says that the secret key is wrong', async (test) => {
    const { lapse } = await subscribe(test, { url: broker().url.replace(/:p.*@/, ':wrong@') });
    await makeEvents(lapse, 'order', 1);
    assert.match((await awaitFailures(lapse, 'shop', 1)).last_error, /code 16.*signature/);
  });
});
