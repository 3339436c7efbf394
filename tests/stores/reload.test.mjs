// SIGHUP, where a namespace's store is a database.
import assert from 'node:assert/strict';
import { describe, it } from 'node:test';

import { assertFields, until } from '../e2e/support/helpers.mjs';
import { Receiver } from '../e2e/support/receiver.mjs';
import { assertRefusesReload, changesIn, reload } from '../e2e/support/reload.mjs';
import { serve } from '../e2e/support/server.mjs';
import { awaitCaughtUp, makeEvents, section } from '../e2e/support/subscriptions.mjs';
import { startPostgres } from '../services/support/postgres.mjs';
import { startRedis } from '../services/support/redis.mjs';
import { forTest, freshStore, useDatabase } from './support/databases.mjs';
import { assertNoPassword, startNodes, untilReadiness } from './support/nodes.mjs';

const NONE = '[server]\n';

const namespace = (name, store) => `[namespace ${name}]\nstore = ${store}\n`;

describe('a reload, with namespaces in a database', () => {
  const database = useDatabase(startPostgres);
  const awaitConnections = (count) =>
    until(`lapse has ${count} connections`, async () => {
      const rows = await database().sql("SELECT 1 FROM pg_stat_activity WHERE usename = 'shop'");
      return rows.length === count;
    });

  it('opens connections up to the pool, and closes each with its last namespace', async (test) => {
    const store = freshStore(database(), { pool: 2 });
    const config = (...names) => names.map((name) => namespace(name, store)).join('');
    const lapse = await serve(test, { config: NONE });
    await reload(lapse, config('a', 'b', 'c'));
    await lapse.inNamespace('c').order('kept').gives(201);
    await awaitConnections(2);

    await reload(lapse, config('c'));
    await awaitConnections(1);
    await reload(lapse, NONE);
    await awaitConnections(0);
    await lapse.order().gives(201);
    await reload(lapse, config('c'));
    await lapse.inNamespace('c').assertOrder('kept');
    assert.equal((await lapse.inNamespace('c').get('/v1/namespace').gives(200)).nodes.length, 1);
  });

  it('changes nothing if a new store cannot be opened', async (test) => {
    const lapse = await serve(test, { config: NONE });
    const sound = freshStore(database());
    for (const store of [sound.replace(/:\d+\//, ':1/'), sound.replace('shop:', 'shop:wrong')]) {
      const config = `${namespace('a', sound)}${namespace('b', store)}[server]\nsandbox = true\n`;
      await assertRefusesReload(lapse, config, /namespace b: the store postgres:/);
    }
    await lapse.get('/v1/me').gives(200, { namespaces: ['default'], providers: [] });
    await awaitConnections(0);
    assertNoPassword(lapse.log);
  });

  for (const name of ['default', 'outlet']) {
    it(`takes another URL for the same data of ${name}, and drops no request`, async (test) => {
      const store = freshStore(database());
      const lapse = await serve(test, { config: namespace(name, store) });
      const api = name === 'default' ? lapse : lapse.inNamespace(name);
      let placed = 0;
      let isOver = false;
      const buy = async () => {
        for (; !isOver; placed++) {
          await api.order().gives(201);
        }
      };
      const change = async () => {
        for (const pool of [3, 4, 5]) {
          const log = await reload(lapse, namespace(name, `${store}&pool=${pool}`));
          assert.deepEqual(changesIn(log), [`[namespace ${name}] was changed: store`]);
        }
      };
      await Promise.all([buy(), change().finally(() => (isOver = true))]);
      assert.equal((await api.list('orders')).length, placed);
      await awaitConnections(1);
    });
  }

  it('refuses a store that lacks the data, or has an old copy', async (test) => {
    const [store, old] = [freshStore(database()), freshStore(database())];
    const lapse = await serve(test, { config: namespace('a', old) });
    await reload(lapse, NONE);
    await reload(lapse, namespace('a', store));
    await lapse.inNamespace('a').order('kept').gives(201);

    const others = [namespace('a', freshStore(database())), namespace('a', old), '[namespace a]\n'];
    for (const config of others) {
      await assertRefusesReload(lapse, config, /namespace a: .* has all of its data/);
    }
    await lapse.inNamespace('a').assertOrder('kept');
  });

  it("shows a node's new settings to the others at once", async (test) => {
    const store = freshStore(database());
    const [first, second] = await startNodes(test, [store, store], {
      config: '[server]\nretention = 1h\n',
    });
    const config = '[server]\nretention = 2h\n';
    await reload(first, config);
    const { disagreements } = await second.get('/v1/namespace').gives(200, { retention: '7200s' });
    assertFields(disagreements[0], { setting: 'retention' });
    await reload(second, config);
    await first.get('/v1/namespace').gives(200, { disagreements: [] });
  });

  it('goes ahead while the store is down, and applies before the next event', async (test) => {
    const redis = await forTest(test, startRedis());
    const receiver = await forTest(test, new Receiver().start());
    const lapse = await serve(test, { config: NONE, store: freshStore(redis) });
    await redis.kill();
    await untilReadiness(lapse, 503);
    await reload(lapse, section('s', { url: `${receiver.url}/s` }));
    await redis.start();
    await untilReadiness(lapse, 200);
    await makeEvents(lapse, 'a', 3);
    await awaitCaughtUp(lapse, 's', { delivered: 3 });
    await lapse.stop();
  });
});
