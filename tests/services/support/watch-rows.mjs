// Which rows a watch fires, and what it does with those that it cannot.
import assert from 'node:assert/strict';
import { it } from 'node:test';

import { HOUR, MINUTE, assertFields, iso, times } from '../../e2e/support/helpers.mjs';
import { awaitCaughtUp } from '../../e2e/support/subscriptions.mjs';
import { freshName } from './service.mjs';
import { awaitError, awaitFired, awaitIds, awaitPass, awaitWatch } from './watch-shop.mjs';

function firingTests(shop, dialect) {
  it('fires a row that commits late and out of order, and not before it does', async (test) => {
    await shop.set(test, dialect.isolation, dialect.levels.loosest, dialect.levels.usual);
    const { table, query } = await shop.orders(test);
    const slow = shop.session(test);
    await slow(`BEGIN; ${shop.insert(table, [[1, Date.now() - HOUR]])}`);
    const lapse = await shop.serve(test, { query });
    await shop.sql(shop.insert(table, [[2, Date.now()]]));
    await awaitFired(lapse, 1);
    assertFields(await awaitPass(lapse), { fired: 1 });
    await slow('COMMIT');
    assert.deepEqual(await awaitIds(lapse, 2), [2, 1]);
  });

  it('reads a row again at its time, to cancel it or move it', async (test) => {
    const start = Date.now();
    const ago = (minutes) => start - minutes * MINUTE;
    const { table, query } = await shop.orders(
      test,
      times(5, (id) => [id, ago(30 - id)]),
    );
    const lapse = await shop.serveAhead(test, -HOUR, { query, every: '1h' });
    await awaitWatch(lapse, (watch) => watch.last_pass_rows === 5);
    await shop.sql(`UPDATE ${table} SET status = 'paid' WHERE id = 0;
      UPDATE ${table} SET due = NULL WHERE id = 1;
      UPDATE ${table} SET due = ${dialect.at(start + HOUR)} WHERE id = 2;
      UPDATE ${table} SET due = ${dialect.at(ago(5))} WHERE id = 3`);
    lapse.clock.step(HOUR);
    assert.deepEqual(
      (await awaitFired(lapse, 2)).map((task) => [task.data.id, task.due_at]),
      [
        [3, iso(ago(5))],
        [4, iso(ago(26))],
      ],
    );
    await lapse.get('/v1/watches/shop').gives(200, { fired: 2, cancelled: 2, moved: 2 });
  });

  it('fires a row once for each `at`, however long it stays', async (test) => {
    const start = Date.now() - HOUR;
    const { table, query } = await shop.orders(
      test,
      times(1200, (id) => [id, start + id]),
    );
    const lapse = await shop.serve(test, { query, rate: 100_000 });
    await awaitFired(lapse, 1200);
    await lapse.crashAndRestart();
    assertFields(await awaitPass(lapse), { fired: 1200 });
    await shop.sql(`UPDATE ${table} SET due = ${dialect.at(start + MINUTE)} WHERE id = 7`);
    assert.deepEqual((await awaitIds(lapse, 1201)).slice(1200), [7]);
  });

  it('fires nothing while it is paused, even after a restart', async (test) => {
    const { table, query } = await shop.orders(test);
    const lapse = await shop.serveAll(test, { shop: { query }, other: { query } });
    await lapse.post('/v1/watches/shop/pause').gives(200, { state: 'paused' });
    await shop.sql(shop.insert(table, [[1, Date.now()]]));
    await awaitFired(lapse, 1);
    await lapse.crashAndRestart();
    await awaitPass(lapse, 'other');
    await lapse.get('/v1/watches/shop').gives(200, { state: 'paused', fired: 0 });
    await lapse.post('/v1/watches/shop/resume').gives(200, { state: 'running' });
    await awaitWatch(lapse, (watch) => watch.fired === 1);
  });

  it('needs only SELECT, and waits for no lock', async (test) => {
    const { table, query } = await shop.orders(test, [[1, Date.now()]]);
    await shop.sql(dialect.addReader('reader', table));
    await shop.set(test, dialect.isolation, dialect.levels.strictest, dialect.levels.usual);
    await shop.session(test)(`BEGIN; UPDATE ${table} SET status = 'paying'`);
    const url = shop.database.url.replace('//shop', '//reader');
    const lapse = await shop.serve(test, { url, query });
    assert.deepEqual(await awaitIds(lapse, 1), [1]);
    assertFields(await awaitPass(lapse), { state: 'running', last_error: null });
  });
}

const UUID = '123e4567-e89b-12d3-a456-42661417400';

/** Each kind of id has a type, two neighbours as SQL, and perhaps what the statement calls it. */
function idKinds({ isMysql, hasUuid, unsigned }) {
  const uuids = [`'${UUID}1'`, `'${UUID}2'`];
  const long = (last) => `'${'x'.repeat(127)}${last}'`;
  return {
    integer: ['BIGINT', '9223372036854775806', '9223372036854775807'],
    unsigned: [unsigned, '18446744073709551614', '18446744073709551615'],
    digits: ['VARCHAR(32)', "'1867432905118240769'", "'1867432905118240770'"],
    hostile: ['VARCHAR(64)', "'1'') OR 1=1; -- {shard} :id ? $1 订单 🧧'", "'1'"],
    long: ['VARCHAR(128)', long(1), long(2)],
    uuid: [hasUuid ? 'UUID' : 'CHAR(36)', ...uuids],
    binary: isMysql
      ? ['VARBINARY(16)', "X'00ff275c01'", "X'00ff275c02'", 'UNHEX(:payload.id)']
      : ['BYTEA', "'\\x00ff275c01'", "'\\x00ff275c02'"],
  };
}

function valueTests(shop, dialect) {
  it('closes the row with an id of any kind, and not its neighbour', async (test) => {
    const watches = {};
    const tables = [];
    for (const [kind, [id, due, later, parameter]] of Object.entries(idKinds(dialect))) {
      const rows = [due, later].map((value, index) => [value, Date.now() + index * HOUR]);
      const { table, query, statement } = await shop.orders(test, rows, { id });
      watches[kind] = { query, statement: statement.replace(/:payload.id/, parameter ?? '$&') };
      tables.push(table);
    }
    const lapse = await shop.serveAll(test, watches);
    await awaitFired(lapse, tables.length);
    for (const [index, kind] of Object.keys(watches).entries()) {
      await awaitCaughtUp(lapse, kind, { dead: 0, delivered: 1 });
      const statuses = await shop.column(`SELECT status FROM ${tables[index]} ORDER BY due`);
      assert.deepEqual(statuses, ['closed', 'unpaid'], kind);
    }
  });

  it('makes the row the payload, with every digit, and pastes none of it into SQL', async (test) => {
    const [table, copy] = [freshName(), freshName()];
    const note = `'); DROP TABLE ${table}; -- "{shard}" :payload.id ${'é'.repeat(600)}`;
    await shop.sql(`CREATE TABLE ${copy} (note TEXT);
      CREATE TABLE ${table} (id BIGINT, at ${dialect.time}, total DECIMAL(9, 2), note TEXT, coupon INT);
      INSERT INTO ${table} VALUES
        (1867432905118240769, '2020-11-11 10:00:00.123', 19.90, '${note.replaceAll("'", "''")}', NULL)`);
    const lapse = await shop.serve(test, {
      query: `SELECT * FROM ${table};`,
      statement: `INSERT INTO ${copy} VALUES (:payload.note)`,
    });
    const [{ id, topic }] = await awaitFired(lapse, 1);
    assert.deepEqual([id, topic], ['shop:1867432905118240769:1605088800123', 'shop']);
    const { text } = await lapse.get(`/v1/tasks/${id}`);
    const payload = `{"id":1867432905118240769,"at":"2020-11-11 10:00:00.123","total":19.90,"note":${JSON.stringify(note)},"coupon":null}`;
    assert.ok(text.includes(payload), text);
    await awaitCaughtUp(lapse, 'shop', { dead: 0, delivered: 1 });
    assert.deepEqual(await shop.column(`SELECT note FROM ${copy}`), [note]);
  });
}

function errorTests(shop, dialect) {
  it('names what a query lacks, and fires nothing until it has that', async (test) => {
    const { table, query, statement } = await shop.orders(test, [[1, Date.now()]]);
    const later = freshName();
    const cases = {
      id: [/no column `id`/, { query: `SELECT due AS at FROM ${table}` }],
      at: [/no column `at`/, { query: `SELECT id, due FROM ${table}` }],
      text: [/`at` must be a time or a number/, { query: `SELECT id, status AS at FROM ${table}` }],
      member: [
        /:payload.coupon_id, but the query has no column `coupon_id`/,
        { query, statement, then: `DELETE FROM ${table} WHERE id = :payload.coupon_id` },
      ],
      table: [new RegExp(`${later}.* exist`), { query: `SELECT id, due AS at FROM ${later}` }],
      ...(dialect.isMysql && {
        binary: [
          /write UNHEX\(:payload.id\)/,
          { query: `SELECT UNHEX('01') AS id, due AS at FROM ${table}`, statement },
        ],
      }),
    };
    const watches = Object.entries(cases).map(([name, [, settings]]) => [name, settings]);
    const lapse = await shop.serveAll(test, Object.fromEntries(watches));
    for (const [name, [cause]] of Object.entries(cases)) {
      assertFields(await awaitError(lapse, cause, name), { fired: 0 });
    }
    await shop.sql(`CREATE TABLE ${later} AS SELECT * FROM ${table}`);
    await awaitWatch(lapse, (watch) => watch.state === 'running' && watch.fired === 1, 'table');
  });

  it('names a row that it cannot use, and fires the others', async (test) => {
    const now = Date.now();
    const cases = {
      repeated: [
        /"bad" is in the result more than once/,
        `('bad', ${now}, ''), ('bad', ${now + HOUR}, '')`,
      ],
      large: [/"bad" has more than 64 KiB/, `('bad', ${now}, REPEAT('x', 2000000))`],
      escaped: [/"bad" has more than 64 KiB/, `('bad', ${now}, REPEAT('"', 40000))`],
      nameless: [/has a null `id`/, times(1100, () => `(NULL, ${now + 1}, '')`)],
      long: [
        /"x订订.* has an `id` of more than 128 bytes/,
        `(CONCAT('x', REPEAT('订', 50)), ${now}, '')`,
      ],
      date: [/"bad" at 20261111 has an `at` that is too small/, "('bad', 20261111, '')"],
      failing: [/"bad" cannot be read: .*out of range/, `('bad', ${now}, 'ten')`],
    };
    const watches = {};
    for (const [name, [, rows]] of Object.entries(cases)) {
      const table = freshName();
      await shop.sql(`CREATE TABLE ${table} (id VARCHAR(200), at BIGINT, note ${dialect.text});
        INSERT INTO ${table} VALUES ('a', ${now - 1}, 'a'), ${rows}, ('z', ${now + 1}, 'z')`);
      const risk = "CASE note WHEN 'ten' THEN 10 ELSE 1 END * 1000000000000000000 AS risk";
      watches[name] = { query: `SELECT t.*, ${risk} FROM ${table} t` };
    }
    const lapse = await shop.serveAll(test, watches);
    for (const [name, [cause]] of Object.entries(cases)) {
      await awaitError(lapse, cause, name);
      await awaitWatch(lapse, (watch) => watch.fired === 2, name);
    }
    assert.deepEqual(new Set(await awaitIds(lapse, 14)), new Set(['a', 'z']));
  });
}

export function watchRowTests(shop) {
  firingTests(shop, shop.dialect);
  valueTests(shop, shop.dialect);
  errorTests(shop, shop.dialect);
}
