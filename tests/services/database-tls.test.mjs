// TLS to a database, wherever its URL is taken: as a store, as a target and by an import.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import net from 'node:net';
import { describe, it } from 'node:test';

import { Shell } from '../cli/support.mjs';
import { authority } from '../e2e/support/doubles/keys.mjs';
import { Server, serve } from '../e2e/support/server.mjs';
import { awaitSubscription, makeEvents, section } from '../e2e/support/subscriptions.mjs';
import { strangerFile } from '../e2e/support/system-trust.mjs';
import { forTest, freshStore, useDatabase, withOptions } from '../stores/support/databases.mjs';
import { startMariaDb } from './support/mariadb.mjs';
import { startMySql } from './support/mysql.mjs';
import { startPostgresWithTls } from './support/postgres.mjs';
import { startRedis } from './support/redis.mjs';
import { PASSWORD } from './support/service.mjs';

const CONNECTED = /^connected$/;
const UNTRUSTED = /certificate/;

/** OpenSSL then takes the tests' authority for one of the system's. */
const trustedByTheSystem = () => ({ SSL_CERT_FILE: authority().certificateFile });

/** Each gives "connected", or what lapse says went wrong. */
const USES = {
  async store(test, url, options, env) {
    const args = ['verify', '--store', freshStore({ url }, options)];
    const { stderr } = await new Server(test).run(args, { env });
    return /has no tables|is empty/.test(stderr) ? 'connected' : stderr;
  },
  async target(test, url, options, env) {
    const work = url.startsWith('redis') ? { stream: 'events' } : { statement: 'SELECT 1' };
    const config = section('shop', { url: withOptions(url, options), ...work });
    const lapse = await serve(test, { config, env });
    await makeEvents(lapse, 'order', 1);
    const tried = (state) => state.delivered > 0 || state.failing;
    const { delivered, last_error } = await awaitSubscription(lapse, 'shop', 'has tried', tried);
    await lapse.stop();
    return delivered > 0 ? 'connected' : last_error;
  },
  async import(test, url, options, env) {
    const lapse = await serve(test);
    const query = "SELECT 'a' AS id, '2033-03-04T12:15:00Z' AS expires_at";
    const { code, stderr } = await lapse.run(
      ['orders', 'import', '--from', withOptions(url, options), '--query', query],
      { env: new Shell(lapse, env).env },
    );
    return code === 0 ? 'connected' : stderr;
  },
};

/** `cases()` gives rows of the URL's options, what must come of them, and any variables. */
function testEachUse(title, url, cases, uses = Object.keys(USES)) {
  for (const use of uses) {
    it(`${use}: ${title}`, async (test) => {
      for (const [options, expected, env] of cases()) {
        const outcome = await USES[use](test, url(), options, env);
        assert.match(outcome, expected, `${JSON.stringify(options)} gave: ${outcome}`);
      }
    });
  }
}

const replacingCases = () => [
  [{ ca_file: authority().certificateFile }, CONNECTED],
  [{ ca_file: strangerFile() }, UNTRUSTED, trustedByTheSystem()],
];

/** A proxy that keeps all that the database is sent. */
async function record(test, database) {
  const recorder = { sent: '' };
  const server = net.createServer((client) => {
    const upstream = net.connect(database.port, '127.0.0.1');
    client.on('data', (bytes) => (recorder.sent += bytes.toString('latin1')));
    client.on('error', () => upstream.destroy());
    upstream.on('error', () => client.destroy());
    client.pipe(upstream).pipe(client);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  test.after(() => server.close());
  recorder.url = database.url.replace(`:${database.port}`, `:${server.address().port}`);
  return recorder;
}

describe('MySQL with the certificate that it made for itself', () => {
  const database = useDatabase(async () => {
    const started = await startMySql();
    await started.sql('ALTER USER shop REQUIRE SSL');
    return started;
  });

  testEachUse(
    'each ssl-mode checks what it says',
    () => database().url.replace('127.0.0.1', 'localhost'), // Connector/C 3.4 trusts the former.
    () => [
      [{}, /Access denied/],
      [{ 'ssl-mode': 'DISABLED' }, /Access denied/],
      [{ 'ssl-mode': 'PREFERRED' }, CONNECTED],
      [{ 'ssl-mode': 'required' }, CONNECTED],
      [{ 'ssl-mode': 'REQUIRED', ca_file: strangerFile() }, UNTRUSTED],
      [{ 'ssl-mode': 'VERIFY_CA', ca_file: database().authorityFile }, CONNECTED],
      [
        { 'ssl-mode': 'VERIFY_CA', ca_file: strangerFile() },
        UNTRUSTED,
        { SSL_CERT_FILE: database().authorityFile },
      ],
      [{ 'ssl-mode': 'VERIFY_IDENTITY' }, UNTRUSTED],
      [{ ca_file: database().authorityFile }, /needs ssl-mode=VERIFY_CA/],
    ],
  );

  it('a server that insists on TLS is explained', async (test) => {
    await database().sql('ALTER USER shop REQUIRE NONE; SET GLOBAL require_secure_transport = ON');
    assert.match(await USES.import(test, database().url, {}), /Add ssl-mode=REQUIRED/);
  });
});

it('MySQL without TLS is never sent the password, and no login if TLS is required', async (test) => {
  const database = await forTest(test, startMySql(['--tls-version=']));
  for (const [options, expected] of [
    [{ 'ssl-mode': 'REQUIRED' }, /SSL is required/],
    [{ 'ssl-mode': 'VERIFY_CA', ca_file: strangerFile() }, /SSL is required/],
    [{ 'ssl-mode': 'VERIFY_IDENTITY' }, /SSL is required/],
    [{ 'ssl-mode': 'PREFERRED' }, CONNECTED],
  ]) {
    const recorder = await record(test, database);
    assert.match(await USES.import(test, recorder.url, options), expected);
    assert.equal(recorder.sent.includes('shop'), expected === CONNECTED);
    assert.ok(!recorder.sent.includes(PASSWORD));
  }
});

describe('MariaDB', () => {
  const database = useDatabase(startMariaDb);

  testEachUse(
    "ca_file replaces the system's authorities",
    () => database().url,
    () => [
      ...replacingCases(),
      [{ 'ssl-mode': 'VERIFY_IDENTITY' }, CONNECTED, trustedByTheSystem()],
    ],
  );
});

describe('PostgreSQL', () => {
  const database = useDatabase(startPostgresWithTls);

  testEachUse(
    "ca_file replaces the system's authorities",
    () => database().url,
    () => [
      ...replacingCases(),
      [{ sslmode: 'verify-ca', ca_file: authority().certificateFile }, CONNECTED],
      [{ sslmode: 'require', ca_file: strangerFile() }, UNTRUSTED],
    ],
  );
});

describe('Redis', () => {
  const database = useDatabase(startRedis);

  testEachUse(
    "ca_file replaces the system's authorities",
    () => database().tlsUrl,
    () => [...replacingCases(), [{}, CONNECTED, trustedByTheSystem()]],
    ['store', 'target'],
  );

  testEachUse(
    'ca_file is never ignored for want of rediss://',
    () => database().url,
    () => [[{ ca_file: authority().certificateFile }, /must start with rediss/]],
    ['store', 'target'],
  );
});

it('options that are unknown or at odds are refused before any connection', async (test) => {
  const lapse = await serve(test);
  const { env } = new Shell(lapse);
  const [mysql, postgres] = ['mysql', 'postgres'].map((scheme) => `${scheme}://127.0.0.1:1/shop`);
  for (const [url, cause] of [
    [`${mysql}?useSSL=true`, /may have no option .* ssl-mode/],
    [`${mysql}?ssl-mode=ON`, /ssl-mode that is not one of: DISABLED PREFERRED/],
    [`${mysql}?ssl-mode=DISABLED&ssl-mode=REQUIRED`, /two values for ssl-mode/],
    [`${mysql}?ssl-mode=VERIFY_CA`, /needs a ca_file/],
    [`${mysql}?ssl-mode=PREFERRED&ca_file=${strangerFile()}`, /ssl-mode=PREFERRED would not use/],
    [`${mysql}?ca_file=missing.pem`, /cannot be read/],
    [`${postgres}?ssl-mode=REQUIRED`, /no option but libpq's/],
    [`${postgres}?sslmode=prefer&ca_file=${strangerFile()}`, /no sslmode but verify-full/],
    [`${postgres}?sslrootcert=other.pem&ca_file=${strangerFile()}`, /no sslrootcert/],
  ]) {
    const config = new Shell(lapse).file(section('shop', { url, statement: 'SELECT 1' }));
    for (const args of [
      ['check', '--store', url],
      ['check', '--config', config],
      ['orders', 'import', '--from', url, '--query', 'SELECT 1'],
    ]) {
      const { code, stderr } = await lapse.run(args, { env });
      assert.match(stderr, cause);
      assert.equal(code, 2, stderr);
    }
  }
});
