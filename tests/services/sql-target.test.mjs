import assert from 'node:assert/strict';
import { it } from 'node:test';

import {
  awaitCaughtUp,
  awaitCause,
  awaitFailures,
  makeEvents,
} from '../e2e/support/subscriptions.mjs';
import { targetSuite, tlsTest } from '../e2e/support/target-suite.mjs';
import { freshName } from './support/service.mjs';
import { DIALECTS } from './support/sql-dialects.mjs';
import { sqlFaultTests } from './support/sql-faults.mjs';
import { sqlLockTests } from './support/sql-locks.mjs';
import { awaitLockWaits, begin } from './support/sql-session.mjs';
import { sqlShardTests } from './support/sql-shards.mjs';
import { UNFORGIVING, openShop, ordersFrom, send } from './support/sql-shop.mjs';
import { sqlThenTests } from './support/sql-thens.mjs';
import { sqlValueTests } from './support/sql-values.mjs';

async function texts(database, dialect, column, table) {
  const rows = await database.sql(`SELECT ${dialect.hex(column)} FROM ${table}`);
  return rows.map(([hex]) => Buffer.from(hex, 'hex').toString());
}

const starter = (dialect) => async () => {
  const database = await dialect.start();
  await dialect.set(database, dialect.zone, dialect.utc);
  database.open = async ({ body = 'event' }) => {
    const table = freshName();
    await database.sql(`CREATE TABLE ${table} (body ${dialect.text})`);
    return {
      settings: { url: database.url, statement: `INSERT INTO ${table} VALUES (:${body})` },
      received: () => texts(database, dialect, 'body', table),
    };
  };
  return database;
};

function sqlTests(dialect, subscribe, database) {
  const sql = (text) => database().sql(text);

  it("closes unpaid orders in the shop's table, telling 19-digit ids apart", async (test) => {
    const ids = ['9223372036854775805', '9223372036854775806', '9223372036854775807'];
    await sql(`CREATE TABLE orders (id BIGINT PRIMARY KEY, status TEXT, closed_at ${dialect.time});
      INSERT INTO orders (id, status) VALUES (${ids[0]}, 'unpaid'), (${ids[1]}, 'unpaid'), (${ids[2]}, 'paid')`);
    const { lapse } = await subscribe(test, {
      types: 'order.expired',
      statement:
        "UPDATE orders SET status='closed', closed_at=:time WHERE id=:subject AND status='unpaid'",
    });
    await lapse.order(ids[1], [], { expires_in: '1ms' }).gives(201);
    await lapse.order(ids[2], [], { expires_in: '1ms' }).gives(201);
    const [{ time }] = await lapse.awaitEvents('order.expired', 2);
    await awaitCaughtUp(lapse, 'shop', { delivered: 2 });
    const rows = await sql('SELECT status, closed_at FROM orders ORDER BY id');
    assert.deepEqual(
      rows.map(([status]) => status),
      ['unpaid', 'closed', 'paid'],
    );
    assert.equal(Date.parse(`${rows[1][1]}Z`), Date.parse(time));
  });

  it('calls a procedure, with an id that stays text', async (test) => {
    await sql(`CREATE TABLE notes (what TEXT)`);
    await sql(dialect.note);
    const { lapse } = await subscribe(test, { statement: 'CALL note(:subject)' });
    const ids = ["'); DROP TABLE notes; --\n", '订单 🧧 \\'];
    await lapse.batch(ids.map((id) => ['POST', '/v1/orders', { id }]));
    await awaitCaughtUp(lapse, 'shop', { delivered: 2 });
    assert.deepEqual(await texts(database(), dialect, 'what', 'notes'), ids);
  });

  it('applies each event exactly once with a dedupe table', async (test) => {
    await sql('CREATE TABLE seen (id VARCHAR(64) PRIMARY KEY)');
    const { lapse, destination } = await subscribe(test, { dedupe_table: 'seen', rate: 1000 });
    for (let round = 0; round < 3; round++) {
      await makeEvents(lapse, `round${round}`, 100);
      await lapse.crashAndRestart();
    }
    await awaitCaughtUp(lapse, 'shop');
    await lapse.post('/v1/subscriptions/shop/rewind', { sequence: 1 }).gives(200);
    await awaitCaughtUp(lapse, 'shop', { delivered: 600 });
    assert.equal((await destination.received()).length, 300);
  });

  it('buries the one event that breaks a constraint, and applies the rest once', async (test) => {
    await sql("CREATE TABLE picky (id TEXT CHECK (id <> 'order-7'))");
    const { lapse } = await subscribe(test, {
      ...{ statement: 'INSERT INTO picky VALUES (:subject)', max_attempts: 2, backoff: '1ms' },
    });
    await makeEvents(lapse, 'order', 20);
    await awaitCaughtUp(lapse, 'shop', { dead: 1, delivered: 19 });
    assert.deepEqual(await sql('SELECT COUNT(*) FROM picky'), [['19']]);
  });

  it('keeps the backlog while the table is missing', async (test) => {
    const { lapse } = await subscribe(test, {
      statement: 'INSERT INTO later VALUES (:id)',
      max_attempts: 1,
    });
    await makeEvents(lapse, 'order', 5);
    assert.match((await awaitFailures(lapse, 'shop', 2)).last_error, /later.* exist/);
    await sql('CREATE TABLE later (id TEXT)');
    await awaitCaughtUp(lapse, 'shop', { dead: 0, delivered: 5 });
  });
}

function postgresTests(dialect, subscribe, database) {
  const sql = (text) => database().sql(text);

  it('blames only the event whose member has a type that does not fit', async (test) => {
    const statement = 'SELECT LENGTH(:payload.what)';
    const { lapse } = await subscribe(test, { statement, max_attempts: 1 });
    await makeEvents(lapse, 'number', 1, { data: { what: 5 } });
    await awaitCaughtUp(lapse, 'shop', { dead: 1 });
  });

  it('tries a serialisation failure again', async (test) => {
    await dialect.set(database(), 'default_transaction_isolation', 'serializable');
    test.after(() => sql('ALTER USER shop RESET default_transaction_isolation'));
    const shop = await openShop(database(), 1);
    const { lapse } = await subscribe(test, { ...shop.settings, ...UNFORGIVING, timeout: '10m' });
    const other = await begin(test, database(), `UPDATE ${shop.skus} SET stock = stock + 10`);
    await send(lapse, ordersFrom(1, 1));
    await awaitLockWaits(dialect, database(), 1);
    await other.commit();
    const { last_error } = await awaitCaughtUp(lapse, 'shop', { dead: 0, delivered: 1 });
    assert.match(last_error, /could not serialize/);
    assert.deepEqual(await shop.returned(), [1, 11, 1]);
  });

  it('gives a procedure that commits its timezone and its limit on lock waits', async (test) => {
    await sql(`CREATE TABLE committed (zone TEXT); CREATE PROCEDURE commits() LANGUAGE plpgsql AS $$
      BEGIN COMMIT; INSERT INTO committed VALUES (current_setting('timezone')); END $$`);
    const settings = { statement: 'CALL commits()', timezone: 'Asia/Shanghai', timeout: '1s' };
    const { lapse } = await subscribe(test, { ...settings, ...UNFORGIVING });
    const other = await begin(test, database(), 'LOCK TABLE committed');
    await makeEvents(lapse, 'order', 2);
    await awaitCause(lapse, 'shop', /lock timeout/);
    await other.commit();
    await awaitCaughtUp(lapse, 'shop', { dead: 0, delivered: 2 });
    assert.deepEqual(await sql('SELECT * FROM committed'), [['Asia/Shanghai'], ['Asia/Shanghai']]);
  });

  it('counts the rows of a MERGE', async (test) => {
    const shop = await openShop(database(), 2);
    const statement = `MERGE INTO ${shop.orders} o USING (SELECT :payload.id AS id) due ON o.id = due.id
      WHEN MATCHED AND status = 'unpaid' THEN UPDATE SET status = 'closed'`;
    const { lapse } = await subscribe(test, { ...shop.settings, statement });
    await send(lapse, [...ordersFrom(1, 2), ...ordersFrom(1, 2)]);
    await awaitCaughtUp(lapse, 'shop', { dead: 0, delivered: 4 });
    assert.deepEqual(await shop.returned(), [2, 2, 2]);
  });
}

for (const [name, dialect] of Object.entries(DIALECTS)) {
  targetSuite(name, starter(dialect), (subscribe, database) => {
    for (const tests of [
      sqlTests,
      sqlValueTests,
      sqlThenTests,
      sqlShardTests,
      sqlLockTests,
      sqlFaultTests,
    ]) {
      tests(dialect, subscribe, database);
    }
    if (name === 'PostgreSQL') {
      postgresTests(dialect, subscribe, database);
    }
    if (name === 'MariaDB') {
      tlsTest(subscribe, (ca) => ({ url: `${database().url}?ca_file=${ca}` }));
    }
  });
}
