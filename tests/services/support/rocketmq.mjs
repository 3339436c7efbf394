import { mkdirSync } from 'node:fs';

import { loopbackCertificate } from '../../e2e/support/doubles/keys.mjs';
import { JAVA_FLAGS, PASSWORD, Service, URL_PASSWORD, freePort, projectPath } from './service.mjs';

export const JARS = projectPath('build/jars/rocketmq/*');
const OPENED = ['java.lang', 'java.nio', 'sun.nio.ch', 'jdk.internal.ref'];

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

/** Only for a network namespace: the replication port listens on every interface. */
export async function startRocketMq(lines) {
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
    ...['mappedFileSizeCommitLog=67108864', 'waitTimeMillsInSendQueue=5000'],
    ...['diskMaxUsedSpaceRatio=95', 'authenticationEnabled=true', `initAuthenticationUser=${user}`],
    `authenticationMetadataProvider=${auth}.provider.LocalAuthenticationMetadataProvider`,
    ...lines,
  ]);
  return Object.assign(broker, {
    address,
    url: `rocketmq://lapse-shop:${URL_PASSWORD}@${address}`,
  });
}
