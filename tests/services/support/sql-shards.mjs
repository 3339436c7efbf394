// A database target whose tables or databases are sharded.
import assert from 'node:assert/strict';
import { it } from 'node:test';

import { times } from '../../e2e/support/helpers.mjs';
import { serve } from '../../e2e/support/server.mjs';
import {
  awaitCaughtUp,
  awaitFailures,
  awaitDelivered,
  section,
} from '../../e2e/support/subscriptions.mjs';
import { freshName } from './service.mjs';
import { begin } from './sql-session.mjs';
import { UNFORGIVING, send } from './sql-shop.mjs';

const users = (first, count) => times(count, (n) => ({ user: first + n }));

function tableTests(dialect, subscribe, database) {
  const sql = (text) => database().sql(text);

  /** A table for each of the shards `names`, into which each event inserts its user. */
  async function openTables(names) {
    const prefix = freshName();
    const create = (some) =>
      sql(some.map((name) => `CREATE TABLE ${prefix}_${name} (who VARCHAR(64))`).join(';'));
    await create(names);
    return {
      ...{ prefix, create },
      settings: {
        statement: `INSERT INTO ${prefix}_{shard} VALUES (:payload.user)`,
        shard_by: ':payload.user',
      },
      /** Each as "SHARD USER". */
      async rows(some = names) {
        const selects = some.map((name) => `SELECT '${name}', who FROM ${prefix}_${name}`);
        return (await sql(selects.join(' UNION ALL '))).map((row) => row.join(' ')).sort();
      },
    };
  }

  it('picks among more shards than stay prepared, for a value of any length', async (test) => {
    const nameOf = (number) => String(BigInt(number) % 67n).padStart(2, '0');
    const tables = await openTables(times(67, nameOf));
    const { lapse } = await subscribe(test, { ...tables.settings, shards: '00..66' });
    const long = ['9223372036854775807', '18446744073709551615', '1234567890'.repeat(4)];
    await send(lapse, [...users(0, 150), ...long.map((user) => ({ user }))]);
    for (const digits of long) {
      await lapse.post('/v1/orders', `{"data":{"user":${digits}}}`).gives(201);
    }
    await awaitCaughtUp(lapse, 'shop', { dead: 0, delivered: 156 });
    const expected = [...times(150, String), ...long, ...long].map(
      (who) => `${nameOf(who)} ${who}`,
    );
    assert.deepEqual(await tables.rows(), expected.sort());
  });

  it('fails an event whose value picks no shard, and says why', async (test) => {
    const tables = await openTables(['east', 'west']);
    const { lapse } = await subscribe(test, {
      ...tables.settings,
      ...UNFORGIVING,
      shards: 'east, west',
    });
    const values = [-1, 1.5, 'west', '', null, true, '1; DROP TABLE a', undefined];
    for (const [n, user] of values.entries()) {
      await send(lapse, [{ user }, { user: 1 }]);
      const { last_error } = await awaitCaughtUp(lapse, 'shop', { dead: n + 1, delivered: n + 1 });
      assert.match(
        last_error,
        user === undefined
          ? /^shard_by needs :payload.user, which/
          : /:payload.user to be a whole number/,
      );
    }
    assert.deepEqual(
      await tables.rows(),
      values.map(() => 'west 1'),
    );
  });

  it("takes no shard from a caller's data when there is no shard_by", async (test) => {
    const tables = await openTables([0, 1]);
    const { lapse } = await subscribe(test, {
      ...tables.settings,
      ...UNFORGIVING,
      shards: '0..1',
      shard_by: undefined,
    });
    await lapse.put('/v1/tasks/t', { due_in: '1ms', data: { user: 1, shard: '1' } }).gives(201);
    await lapse.awaitEvents('task.due', 1);
    assert.match((await awaitCaughtUp(lapse, 'shop', { dead: 1 })).last_error, /needs shard_by/);
    assert.deepEqual(await tables.rows(), []);
  });

  it("takes the shard of a watch's task, but only one that it lists", async (test) => {
    const { url } = database();
    const [read, written] = [await openTables([0, 1, 2]), await openTables([0, 1, 2])];
    await sql(times(3, (n) => `INSERT INTO ${read.prefix}_${n} VALUES ('user-${n}')`).join(';'));
    const statement = `INSERT INTO ${written.prefix}_{shard} VALUES (:payload.id)`;
    const config = `${section('shop', { url, statement, shards: '1, 0', ...UNFORGIVING })}
[watch users]
url = ${url}
query = SELECT who AS id, 1000000000 AS at FROM ${read.prefix}_{shard}
shards = 0..2`;
    const lapse = await serve(test, { config });
    await lapse.awaitEvents('task.due', 3);
    const { last_error } = await awaitCaughtUp(lapse, 'shop', { dead: 1, delivered: 2 });
    assert.match(last_error, /shard, 2, is not among the subscription's/);
    assert.deepEqual(await written.rows(), ['0 user-0', '1 user-1']);
  });

  it('serves the other shards while one has no table', async (test) => {
    const tables = await openTables([1, 2]);
    const { lapse } = await subscribe(test, {
      ...tables.settings,
      shards: '0..2',
      backoff: '50ms',
    });
    await send(lapse, users(0, 300));
    const { last_error } = await awaitDelivered(lapse, 'shop', 200);
    assert.match(last_error, /^shard 0: .* exist/);
    await tables.create([0]);
    await awaitCaughtUp(lapse, 'shop', { dead: 0, delivered: 300 });
    assert.equal(new Set(await tables.rows([0, 1, 2])).size, 300);
  });

  // Its inserts are not safe to repeat, so the count also shows that no lease ran out meanwhile.
  it('serves the other shards while one is locked', async (test) => {
    const tables = await openTables([0, 1]);
    const { lapse } = await subscribe(test, {
      ...tables.settings,
      ...UNFORGIVING,
      shards: '0..1',
      timeout: '2s',
    });
    const other = await begin(test, database(), dialect.lockTable(`${tables.prefix}_0`));
    await send(lapse, users(0, 400));
    await awaitDelivered(lapse, 'shop', 200);
    await other.commit();
    await awaitCaughtUp(lapse, 'shop', { dead: 0, delivered: 400 });
    assert.equal((await tables.rows()).length, 400);
  });
}

function databaseTests(dialect, subscribe, database) {
  const sharded = (prefix) => database().url.replace(/\w+$/, `${prefix}_{shard}`);
  const settings = {
    statement: 'INSERT INTO arrived VALUES (:payload.user)',
    then: "INSERT INTO noted VALUES ('{shard}')",
    shard_by: ':payload.user',
  };

  it('serves a database for each shard on a few connections, even while one is missing', async (test) => {
    const [prefix, session] = [freshName(), database().session(test)];
    const create = (n) =>
      session.sql(`${dialect.newDatabase(`${prefix}_${n}`)}; ${dialect.use(`${prefix}_${n}`)}
        CREATE TABLE arrived (who INT); CREATE TABLE noted (shard INT)`);
    for (let n = 1; n < 10; n++) {
      await create(n);
    }
    const { lapse } = await subscribe(test, {
      ...settings,
      url: sharded(prefix),
      shards: '0..9',
      backoff: '50ms',
    });
    await send(lapse, users(0, 20));
    assert.match(
      (await awaitDelivered(lapse, 'shop', 18)).last_error,
      new RegExp(`^shard 0: .*${prefix}_0`),
    );
    await create(0);
    await awaitCaughtUp(lapse, 'shop', { dead: 0, delivered: 20 });
    await send(lapse, users(20, 10));
    await awaitCaughtUp(lapse, 'shop', { dead: 0, delivered: 30 });

    for (let n = 0; n < 10; n++) {
      const rows = await session.sql(`${dialect.use(`${prefix}_${n}`)}
        SELECT who FROM arrived UNION ALL SELECT shard FROM noted ORDER BY 1`);
      assert.deepEqual(rows.flat().map(Number), [n, n, n, n, n + 10, n + 20]);
    }
    assert.equal((await database().sql(dialect.shopsSessions)).length, dialect.connectionsMax);
  });

  it('takes it for an outage when every shard is broken', async (test) => {
    const url = sharded('missing');
    const { lapse } = await subscribe(test, {
      ...settings,
      url,
      shards: '0..3',
      max_attempts: 2,
      backoff: '1ms',
    });
    await send(lapse, users(0, 8));
    const { dead, lag } = await awaitFailures(lapse, 'shop', 5);
    assert.deepEqual({ dead, lag }, { dead: 0, lag: 8 });
  });
}

export function sqlShardTests(...context) {
  tableTests(...context);
  databaseTests(...context);
}
