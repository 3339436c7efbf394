// Databases that are down, unsafe or not what they should be.
import assert from 'node:assert/strict';
import { describe, it } from 'node:test';

import { line } from '../e2e/support/client.mjs';
import { authority } from '../e2e/support/doubles/keys.mjs';
import { until, untilLogged } from '../e2e/support/helpers.mjs';
import { suite } from '../e2e/support/scenario.mjs';
import { Server, runLapse, serve } from '../e2e/support/server.mjs';
import { fails, succeeds } from '../e2e/support/stores.mjs';
import { awaitCaughtUp, section } from '../e2e/support/subscriptions.mjs';
import { Receiver } from '../e2e/support/receiver.mjs';
import { startMariaDb } from '../services/support/mariadb.mjs';
import { startMySql } from '../services/support/mysql.mjs';
import { startPostgres } from '../services/support/postgres.mjs';
import { startRedis, startSentinel } from '../services/support/redis.mjs';
import { PASSWORD, URL_PASSWORD, freePort } from '../services/support/service.mjs';
import { forTest, freshPrefix, freshStore, useDatabase } from './support/databases.mjs';
import { assertNoPassword, assertUnavailable, untilReadiness } from './support/nodes.mjs';

const BRIEF = { lease: '1s', timeout: '2s' };

const setInPostgres = (name) => (database, value) => database.set(name, value);
const setInMySql = (name) => (database, value) => database.sql(`SET GLOBAL ${name} = ${value}`);
const setInRedis = (name) => (database, value) => database.call('CONFIG', 'SET', name, value);

const sqlMischief = {
  raiseVersion: (database, prefix) => database.sql(`UPDATE ${prefix}meta SET version = 2`),
  wipe: (database, prefix) => database.sql(`DELETE FROM ${prefix}heads; DELETE FROM ${prefix}rows`),
};

const MYSQL_FLAWS = [
  [setInMySql('innodb_flush_log_at_trx_commit'), 2, 1, /innodb_flush_log_at_trx_commit/],
  [setInMySql('sync_binlog'), 0, 1, /sync_binlog is not 1/],
];

/** A flaw is how to change a setting, its unsafe value, its safe one, and what lapse must say. */
const KINDS = {
  PostgreSQL: {
    start: startPostgres,
    flaws: [
      [setInPostgres('fsync'), 'off', 'on', /fsync is off/],
      [setInPostgres('synchronous_commit'), 'off', 'on', /synchronous_commit is off/],
    ],
    ...sqlMischief,
  },
  MySQL: { start: startMySql, flaws: MYSQL_FLAWS, ...sqlMischief },
  MariaDB: {
    start: () => startMariaDb(['--log-bin', '--sync-binlog=1']),
    flaws: MYSQL_FLAWS,
    ...sqlMischief,
  },
  Redis: {
    start: startRedis,
    flaws: [
      [setInRedis('maxmemory-policy'), 'allkeys-lru', 'volatile-lru', /maxmemory-policy evicts/],
      [setInRedis('appendfsync'), 'everysec', 'always', /appendfsync is not always/],
      [setInRedis('no-appendfsync-on-rewrite'), 'yes', 'no', /no-appendfsync-on-rewrite is on/],
      [setInRedis('appendonly'), 'no', 'yes', /appendonly is off/],
    ],
    raiseVersion: (database, prefix) =>
      database.call('HSET', `${prefix}{default}:rows`, 'version', 2),
    wipe: (database, prefix) =>
      database.call('DEL', `${prefix}{default}:rows`, `${prefix}{default}:keys`),
  },
};

const placed = (store) => `[namespace placed]\nstore = ${store}\n`;

function testAnyKind(database, { flaws, raiseVersion, wipe }) {
  it('a stall gives 503, holds up no other namespace, and ends unaided', async (test) => {
    const lapse = await serve(test, { config: placed(freshStore(database(), BRIEF)) });
    const there = lapse.inNamespace('placed');
    await untilReadiness(lapse, 200);
    await there.addStock('tea', 1);

    database().stall();
    try {
      const stuck = there.order('a', [line('tea')]);
      await lapse.addStock('here', 1);
      await assertUnavailable(stuck);
      await assertUnavailable(there.get('/readyz'));
      await assertUnavailable(lapse.get('/readyz'));
      await lapse.inNamespace('default').get('/readyz').gives(200);
      await lapse.inNamespace('nowhere').get('/readyz').isNotFound();
      await lapse.get('/healthz').gives(200);
      await lapse.order('b', [line('here')]).gives(201);
    } finally {
      database().unstall();
    }
    await until(
      'it takes the order',
      async () => (await there.order('a', [line('tea')])).status < 300,
    );
    await untilLogged(lapse, /placed is refusing requests[^]*placed has recovered/);
    assertNoPassword(lapse.log);
  });

  it('settings that could lose an order are refused, unless they are meant', async (test) => {
    const lapse = new Server(test);
    for (const [set, unsafe, safe, cause] of flaws) {
      await set(database(), unsafe);
      try {
        assert.match(await lapse.failToStart({ config: placed(freshStore(database())) }), cause);
        await lapse.start({ store: freshStore(database(), { unsafe: true }) });
        assert.match((await lapse.stop()).stderr, cause);
      } finally {
        await set(database(), safe);
      }
    }
  });

  it('a newer layout, and a wrong password, are refused', async (test) => {
    const prefix = freshPrefix();
    const store = freshStore(database(), { prefix });
    const lapse = await serve(test, { store });
    await lapse.stop();
    await raiseVersion(database(), prefix);
    assert.match(await lapse.failToStart(), /layout has version 2/);

    const message = await lapse.failToStart({ store: store.replace('@', '!@') });
    assert.match(message, /authentication failed|Access denied|WRONGPASS/);
    assertNoPassword(message);
  });

  it('a store that comes back empty is not served', async (test) => {
    const prefix = freshPrefix();
    const lapse = await serve(test, { store: freshStore(database(), { prefix }) });
    await lapse.addStock('tea', 1);
    await wipe(database(), prefix);
    await untilLogged(lapse, /has lost all of its data/);
    await assertUnavailable(lapse.put('/v1/stock/tea', { on_hand: 1 }));
  });

  it('verify reads each store of a configuration, and makes none', async (test) => {
    const lapse = await serve(test, { config: placed(freshStore(database())) });
    await lapse.inNamespace('placed').addStock('tea', 1);
    await lapse.stop();
    const { stdout } = await succeeds(
      lapse.run(['verify', '--config', 'lapse.ini', '--store', 'store']),
    );
    assert.match(
      stdout,
      /^default: 0 records, 0 differences\nplaced: [1-9]\d* records, 0 differences\n$/,
    );
    await fails(lapse.run(['verify', '--store', freshStore(database())]), /has no tables|is empty/);
  });

  it('a namespace that is down at the start joins later, with its subscriptions', async (test) => {
    const receiver = await forTest(test, new Receiver().start());
    const store = freshStore(database());
    const config =
      placed(store) + section('shop', { namespace: 'placed', url: `${receiver.url}/hook` });
    await database().kill();
    const lapse = new Server(test, { config });
    try {
      assert.match(await lapse.failToStart({ store }), /namespace default: the store \w+:\/\/127/);
      await lapse.start();
      await lapse.addStock('tea', 1);
      await assertUnavailable(lapse.inNamespace('placed').get('/v1/stock'));
      await untilLogged(lapse, /placed is refusing requests/);
    } finally {
      await database().start();
    }
    await untilReadiness(lapse, 200);
    await lapse.inNamespace('placed').order('a', []).gives(201);
    await awaitCaughtUp(lapse.inNamespace('placed'), 'shop', { delivered: 1 });
  });
}

async function assertTls(test, database) {
  const lapse = new Server(test);
  const store = freshStore(database, { ca_file: authority().certificateFile });
  await (await lapse.start({ store })).addStock('tea', 1);
  const strangers = freshStore(database, { ca_file: '/etc/ssl/certs/ca-certificates.crt' });
  assert.match(await lapse.failToStart({ store: strangers }), /certificate/);
}

function testSmallPackets(database) {
  it('a server that takes only small statements is refused', async (test) => {
    const setPacket = setInMySql('max_allowed_packet');
    await setPacket(database(), 2 ** 22);
    test.after(() => setPacket(database(), 2 ** 24));
    assert.match(
      await new Server(test).failToStart({ store: freshStore(database()) }),
      /max_allowed_packet/,
    );
  });
}

const EXTRAS = {
  PostgreSQL(database) {
    it('a commit must wait for the disk of a synchronous standby, if there is one', async (test) => {
      const [lapse, store] = [new Server(test), freshStore(database())];
      test.after(async () => {
        await database().set('synchronous_standby_names', '');
        await database().set('synchronous_commit', 'on');
      });
      for (const level of ['local', 'remote_write']) {
        await database().set('synchronous_commit', level);
        await database().set('synchronous_standby_names', '');
        await (await lapse.start({ store })).stop();
        await database().set('synchronous_standby_names', 'standby');
        assert.match(
          await lapse.failToStart({ store }),
          new RegExp(`synchronous_commit is ${level}, and only on or remote_apply`),
        );
      }
    });

    it('a commit whose wait for the standby is cancelled is not acknowledged', async (test) => {
      const lapse = await serve(test, { store: freshStore(database()) });
      const setStandby = setInPostgres('synchronous_standby_names');
      await setStandby(database(), 'absent');
      const cancel =
        "SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep'";
      try {
        await until('a commit is refused', async () => {
          await database().sql(cancel);
          lapse.order(undefined, []).catch(() => {});
          return /the commit came with a warning/.test(lapse.log);
        });
        await assertUnavailable(lapse.get('/readyz'));
      } finally {
        await database().sql('ALTER SYSTEM RESET synchronous_standby_names');
        await database().sql('SELECT pg_reload_conf()');
      }
      await untilReadiness(lapse, 200);
    });
  },
  MySQL: testSmallPackets,
  MariaDB(database) {
    it('ca_file turns on TLS', (test) => assertTls(test, database()));

    testSmallPackets(database);
  },
  Redis(database) {
    it('rediss:// turns on TLS', (test) => assertTls(test, { url: database().tlsUrl }));

    it('a commit that too few replicas have is not acknowledged', async (test) => {
      const store = freshStore(database(), { ...BRIEF, replicas: 1 });
      const lapse = await serve(test, { config: placed(store) });
      await untilLogged(lapse, /a commit reached 0 replicas/);
      await assertUnavailable(lapse.inNamespace('placed').get('/v1/stock'));
      await forTest(test, startRedis([`replicaof 127.0.0.1 ${database().port}`]));
      await untilReadiness(lapse, 200);
    });

    it('a server that is out of memory refuses whole commits', async (test) => {
      const store = freshStore(database());
      const lapse = await serve(test, { store });
      await lapse.addStock('tea', 1);
      await database().call('CONFIG', 'SET', 'maxmemory', 1);
      await assertUnavailable(lapse.order('a', [line('tea')])).finally(() =>
        database().call('CONFIG', 'SET', 'maxmemory', 0),
      );
      await untilReadiness(lapse, 200);
      await lapse.assertStock('tea', { held: 0 });
    });

    it('a user that may not check the server is told what to allow', async (test) => {
      const lapse = new Server(test);
      const url = database().url.replace('//', '//narrow');
      const allow = (...rules) => database().call('ACL', 'SETUSER', 'narrow', ...rules);
      const config = placed(freshStore({ url }));
      await allow('on', `>${PASSWORD}`, '~*', '+@all', '-@dangerous');
      assert.match(await lapse.failToStart({ config }), /may not run INFO.* \+info \+config\|get/);
      await allow('+info');
      assert.match(await lapse.failToStart({ config }), /may not run CONFIG GET \(\+config\|get/);
      await allow('+config|get');
      await (await lapse.start({ store: freshStore({ url }) })).addStock('tea', 1);
    });

    it('a Sentinel is named as one, whatever the URL asks of it', async (test) => {
      const { url } = await forTest(test, startSentinel(database()));
      for (const store of [
        url,
        `${url}?unsafe=true`,
        `${url}/1`,
        url.replace('//', `//:${URL_PASSWORD}@`),
        url.replace('redis:', 'redis+cluster:'),
      ]) {
        const message = await new Server(test).failToStart({ config: placed(store) });
        assert.match(message, /it is a Sentinel.* give the master's address/);
      }
    });

    it('one server is not taken for a cluster', async (test) => {
      const store = freshStore(database()).replace('redis:', 'redis+cluster:');
      assert.match(await new Server(test).failToStart({ store }), /not a cluster: use redis:/);
    });
  },
};

suite('a database in trouble', () => {
  for (const [name, kind] of Object.entries(KINDS)) {
    describe(name, { concurrency: 1 }, () => {
      const database = useDatabase(kind.start);
      testAnyKind(database, kind);
      EXTRAS[name](database);
    });
  }

  it('a bad URL is refused by its cause, and never quoted', async () => {
    const at = `shop:${URL_PASSWORD}@127.0.0.1:${await freePort()}`;
    for (const [store, cause] of [
      [`mongodb://${at}/shop`, /no known kind/],
      ['postgres://shop:123/word-of-the-tests@127.0.0.1/shop', /write \/ as %2F/],
      ['redis://:x?word-of-the-tests@127.0.0.1', /write \/ as %2F/],
      [`postgres://${at}/shop?replicas=1`, /no option but libpq's/],
      [`postgres://${at}/shop?prefix=a;b`, /prefix must be/],
      [`postgres://${at}/shop?lease=5`, /lease/],
      [`postgres://${at}/shop?lease=5s`, /twice the lease/],
      [`postgres://${at}/shop?max_skew=none`, /max_skew must be/],
      [`mysql://${at}`, /one host and a database/],
      [`mysql://${at}/shop?word-of-the-tests`, /may have no option/],
      [`redis://${at},127.0.0.1`, /one server/],
      [`redis://${at}?ca_file=/dev/null`, /must start with rediss/],
      [`redis+cluster://${at}/1`, /no path/],
      [`redis+cluster://${at},127.0.0.1:0`, /port from 1/],
    ]) {
      assertNoPassword((await fails(runLapse('check', '--store', store), cause, 2)).stderr);
    }
  });

  it("a namespace's own store cannot be a folder", async (test) => {
    assert.match(
      await new Server(test).failToStart({ config: placed('elsewhere') }),
      /lapse.ini:2: store must be the URL/,
    );
  });
});
