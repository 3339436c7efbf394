// A machine whose own authorities include that of the tests' servers.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { it } from 'node:test';

import { authority, certificate, keyPath, openssl } from './doubles/keys.mjs';
import { assertFields } from './helpers.mjs';
import { BINARY, serve } from './server.mjs';
import { awaitCaughtUp, awaitCause, makeEvents, section } from './subscriptions.mjs';

/** A `command` that runs lapse in a mount namespace with an /etc/ssl/certs of its own. */
export function onTrustingSystem() {
  const { pem, certificateFile } = authority();
  const folder = keyPath('system');
  const hash = openssl('x509', '-hash', '-noout', '-in', certificateFile).trim();
  mkdirSync(folder, { recursive: true });
  for (const name of ['ca-certificates.crt', `${hash}.0`]) {
    writeFileSync(join(folder, name), pem);
  }
  const script = 'mount --bind "$0" /etc/ssl/certs && exec "$@"';
  const flags = process.getuid() === 0 ? ['--mount'] : ['--mount', '--map-root-user'];
  return ['unshare', ...flags, 'sh', '-c', script, folder, BINARY];
}

export const strangerFile = () => certificate('stranger', { algorithm: 'ec' }).certificateFile;

/** `target` is that of `targetSuite`. `secure()` gives the settings for TLS with no `ca_file`. */
export function systemTrustTest(target, secure) {
  it("trusts the system's authorities, unless ca_file replaces them", async (test) => {
    const settings = { ...(await target().open({})).settings, ...secure() };
    const config =
      section('usual', settings) + section('pinned', { ...settings, ca_file: strangerFile() });
    const lapse = await serve(test, { config, command: onTrustingSystem() });
    await makeEvents(lapse, 'order', 1);
    await awaitCaughtUp(lapse, 'usual', { delivered: 1 });
    assertFields(await awaitCause(lapse, 'pinned', /certificate|SSL|TLS/), { delivered: 0 });
  });
}
