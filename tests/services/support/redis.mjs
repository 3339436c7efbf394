import { loopbackCertificate } from '../../e2e/support/doubles/keys.mjs';
import { PASSWORD, Service, URL_PASSWORD, accepts, freePort, run } from './service.mjs';

export class Redis extends Service {
  /** Runs a command, and gives its reply as JSON would have it. */
  async call(...words) {
    const text = await this.cli('--json', '-2', ...words.map(String));
    return JSON.parse(text);
  }

  cli(...args) {
    return run('redis-cli', ['-p', this.port, '-a', PASSWORD, '--no-auth-warning', ...args]);
  }
}

/** It syncs every write and wants a password. `url` is plain, and `tlsUrl` has no authority yet. */
export async function startRedis(lines = []) {
  const redis = new Redis();
  const [port, tlsPort] = [await freePort(), await freePort()];
  const { certificateFile, privateKeyFile } = loopbackCertificate();
  const config = redis.write('redis.conf', [
    ...['bind 127.0.0.1', `port ${port}`, 'save ""', 'appendonly yes', 'appendfsync always'],
    ...[`requirepass ${PASSWORD}`, `masterauth ${PASSWORD}`, `tls-port ${tlsPort}`],
    ...[`tls-cert-file ${certificateFile}`, `tls-key-file ${privateKeyFile}`],
    ...['tls-auth-clients no', 'repl-diskless-sync-delay 0', ...lines],
  ]);
  return Object.assign(redis, {
    port,
    url: `redis://:${URL_PASSWORD}@127.0.0.1:${port}`,
    tlsUrl: `rediss://:${URL_PASSWORD}@127.0.0.1:${tlsPort}`,
  }).launch('redis-server', [config], { ready: async () => (await redis.call('PING')) === 'PONG' });
}

/** A Sentinel that watches `master`, and wants no password. */
export async function startSentinel(master) {
  const sentinel = new Service();
  const port = await freePort();
  const config = sentinel.write('sentinel.conf', [
    ...['bind 127.0.0.1', `port ${port}`, `sentinel monitor shop 127.0.0.1 ${master.port} 1`],
  ]);
  sentinel.url = `redis://127.0.0.1:${port}`;
  return sentinel.launch('redis-server', [config, '--sentinel'], { ready: accepts(port) });
}
