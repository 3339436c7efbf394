// What the parameters of a database target's statement are worth.
import assert from 'node:assert/strict';
import { it } from 'node:test';

import { HOUR } from '../../e2e/support/helpers.mjs';
import { serve } from '../../e2e/support/server.mjs';
import {
  awaitCaughtUp,
  awaitFailures,
  makeEvents,
  section,
} from '../../e2e/support/subscriptions.mjs';
import { freshName } from './service.mjs';

/** As floating point, they are all the same. */
const NEIGHBOURS = ['1234567890123456788', '1234567890123456789', '1234567890123456790'];
const [, WANTED] = NEIGHBOURS;

/** `data` is JSON text, since a number of JavaScript's would lose digits. */
const order = (lapse, id, data) =>
  lapse.post('/v1/orders', `{"id":"${id}","buyer":"${id}","data":${data}}`).gives(201);

/** Starts lapse with a subscription for each statement, named by its index. */
const serveAll = (test, { url }, statements, options = {}) =>
  serve(test, {
    config: statements
      .map((statement, n) => section(`s${n}`, { url, statement, types: 'order.created' }))
      .join(''),
    ...options,
  });

function memberTests(dialect, subscribe, database) {
  const sql = (text) => database().sql(text);

  for (const type of ['BIGINT', 'VARCHAR(32)', 'DECIMAL(20)']) {
    it(`tells 19-digit ids apart in a ${type} with no index, from numbers and strings`, async (test) => {
      const conditions = [
        ...[
          'id = :subject',
          'id = :event.subject',
          'id = :data.buyer',
          'id = :payload.text',
          'id = :payload.number',
        ],
        ...[':payload.inner.number = id', 'id IN (:payload.number, :payload.inner.number)'],
      ];
      const table = freshName();
      const rows = conditions.flatMap((_, n) => NEIGHBOURS.map((id) => `(${n}, '${id}', 0)`));
      await sql(`CREATE TABLE ${table} (n INT, id ${type}, hit INT);
        INSERT INTO ${table} VALUES ${rows}`);
      const lapse = await serveAll(
        test,
        database(),
        conditions.map((where, n) => `UPDATE ${table} SET hit = 1 WHERE n = ${n} AND ${where}`),
      );
      await order(
        lapse,
        WANTED,
        `{"text":"${WANTED}","number":${WANTED},"inner":{"number":${WANTED}}}`,
      );
      for (const n of conditions.keys()) {
        await awaitCaughtUp(lapse, `s${n}`, { delivered: 1 });
      }
      assert.deepEqual(
        await sql(`SELECT n, id FROM ${table} WHERE hit = 1 ORDER BY n`),
        conditions.map((_, n) => [`${n}`, WANTED]),
      );
    });
  }

  const otherIds = [
    ['unsigned 64-bit ids', dialect.unsigned, ['18446744073709551614', '18446744073709551615']],
    ['UUIDs', dialect.uuid, [0, 1].map((n) => `"3f2504e0-4f89-41d3-9a0c-0305e82c330${n}"`)],
    ['strings that are the same as numbers', 'VARCHAR(8)', ['"7"', '"007"']],
  ];
  for (const [what, type, [other, wanted]] of otherIds) {
    it(`tells ${what} apart, and matches no row with null`, async (test) => {
      const table = freshName();
      const [otherSql, wantedSql] = [other, wanted].map((json) => json.replaceAll('"', "'"));
      await sql(`CREATE TABLE ${table} (id ${type}, hits INT);
        INSERT INTO ${table} VALUES (${otherSql}, 0), (${wantedSql}, 0), (NULL, 0)`);
      const { lapse } = await subscribe(test, {
        statement: `UPDATE ${table} SET hits = hits + 1 WHERE id = :payload.id`,
        then: [
          `UPDATE ${table} SET hits = hits + 1 WHERE id IN (:payload.id, :payload.none)`,
          `INSERT INTO ${table} VALUES (:payload.id, 3)`,
        ],
      });
      await order(lapse, 'null', '{"id":null}');
      await order(lapse, 'wanted', `{"id":${wanted},"none":null}`);
      await awaitCaughtUp(lapse, 'shop', { delivered: 2, last_error: null });
      assert.deepEqual(
        await sql(`SELECT id, hits FROM ${table} WHERE hits > 0 ORDER BY hits`),
        ['2', '3'].map((hits) => [wanted.replaceAll('"', ''), hits]),
      );
    });
  }

  it("never takes an id such as 1001-2 for another order's number", async (test) => {
    await sql(
      'CREATE TABLE numbered (id BIGINT PRIMARY KEY, hit INT); INSERT INTO numbered VALUES (1001, 0)',
    );
    const statement = 'UPDATE numbered SET hit = 1 WHERE id = :subject';
    const { lapse } = await subscribe(test, { statement, max_attempts: 1 });
    await order(lapse, '1001-2', '{}');
    assert.match((await awaitCaughtUp(lapse, 'shop', { dead: 1 })).last_error, /1001-2/);
    assert.deepEqual(await sql('SELECT hit FROM numbered'), [['0']]);
  });

  it('binds each member with its JSON type', async (test) => {
    await sql(`CREATE TABLE typed (next_id BIGINT, total DECIMAL(24, 2), yes BOOLEAN, no BOOLEAN,
      nothing INT, tags TEXT, doc TEXT)`);
    const statement = `INSERT INTO typed VALUES (:payload.id + 1, :payload.price * 3, :payload.yes,
      :payload.no, :payload.nothing, :payload.tags, ${dialect.jsonArray}(:payload.id, :payload.big, :payload.small))`;
    const { lapse } = await subscribe(test, { statement: statement.replaceAll('\n', '') });
    await order(
      lapse,
      'o',
      `{"id":${WANTED},"price":12345678901234567.89,"yes":true,"no":false,"nothing":null,
        "tags":["a",1],"big":18446744073709551615,"small":-2.5e-1}`,
    );
    await awaitCaughtUp(lapse, 'shop', { delivered: 1 });
    assert.deepEqual(
      await sql(
        'SELECT next_id, total, tags, doc FROM typed WHERE yes AND NOT no AND nothing IS NULL',
      ),
      [
        [
          NEIGHBOURS[2],
          '37037036703703703.67',
          '["a",1]',
          `[${WANTED}, 18446744073709551615, -0.25]`,
        ],
      ],
    );
  });

  it('keeps a string as it is after a number in the same place', async (test) => {
    await sql('CREATE TABLE mixed (n INT, what TEXT)');
    const statement = 'INSERT INTO mixed VALUES (:sequence, :payload.what)';
    const { lapse } = await subscribe(test, { statement });
    for (const [n, what] of ['5', '"007"', '1.50', '7', '"\\u8336 \\"x\\""'].entries()) {
      await order(lapse, n, `{"what":${what}}`);
    }
    await awaitCaughtUp(lapse, 'shop', { delivered: 5 });
    const rows = await sql('SELECT what FROM mixed ORDER BY n');
    assert.deepEqual(rows.flat(), ['5', '007', '1.50', '7', '茶 "x"']);
  });

  it('never cuts a string at a NUL', async (test) => {
    await sql('CREATE TABLE whole (what TEXT)');
    const statement = 'INSERT INTO whole VALUES (:payload.what)';
    const { lapse } = await subscribe(test, { statement, max_attempts: 1 });
    await order(lapse, 'o', '{"what":"a\\u0000b"}');
    await awaitCaughtUp(lapse, 'shop', { dead: dialect.holdsNul ? 0 : 1 });
    assert.deepEqual(await sql('SELECT LENGTH(what) FROM whole'), dialect.holdsNul ? [['3']] : []);
  });

  it('fails an event that lacks a member, by its name, and applies the rest', async (test) => {
    await sql('CREATE TABLE named (what TEXT)');
    const statement = 'INSERT INTO named VALUES (:payload.what)';
    const { lapse } = await subscribe(test, { statement, max_attempts: 1 });
    const datas = [{ what: 'a' }, { other: 'b' }, { what: 'c' }];
    await lapse.batch(datas.map((data) => ['POST', '/v1/orders', { data }]));
    const { last_error } = await awaitCaughtUp(lapse, 'shop', { dead: 1, delivered: 2 });
    assert.match(last_error, /needs :payload\.what, which this event does not have/);
    assert.deepEqual(await sql('SELECT what FROM named ORDER BY what'), [['a'], ['c']]);
  });
}

function timeTests(dialect, subscribe, database) {
  const sql = (text) => database().sql(text);

  /** Makes an event in January and one in July, so one is in another season than the server. */
  async function assertOffsets(test, zone, offsets) {
    const table = freshName();
    await sql(`CREATE TABLE ${table} (wall ${dialect.time}, instant ${dialect.instant})`);
    await sql(dialect.stamp(table));
    await dialect.set(database(), dialect.zone, zone);
    test.after(() => dialect.set(database(), dialect.zone, dialect.utc));
    const statements = [
      `INSERT INTO ${table} VALUES (:time, :time)`,
      `CALL stamp_${table}(:time, :time)`,
    ];
    const lapse = await serveAll(test, database(), statements, { steppedClock: true });

    const nextYear = new Date().getUTCFullYear() + 1;
    for (const [n, month] of ['01', '07'].entries()) {
      lapse.clock.stepTo(`${nextYear}-${month}-15T12:00:00Z`);
      await makeEvents(lapse, `season${n}`, 1);
      await awaitCaughtUp(lapse, 's0');
      await awaitCaughtUp(lapse, 's1');
      const instant = Date.parse((await lapse.events()).at(-1).time);
      const rows = await sql(`SELECT wall, ${dialect.seconds('instant')} FROM ${table}`);
      assert.deepEqual(
        rows.map(([wall, seconds]) => [Date.parse(`${wall}Z`), Math.round(seconds * 1000)]),
        statements.map(() => [instant + offsets[n] * HOUR, instant]),
      );
      await sql(`DELETE FROM ${table}`);
    }
  }

  it("gives :time in the session's zone, as NOW() would", (test) =>
    assertOffsets(test, dialect.eightHoursEast, [8, 8]));

  for (const [timezone, hours] of [
    ['-03:30', -3.5],
    ['Asia/Shanghai', 8],
  ]) {
    it(`gives the session the zone of timezone = ${timezone}`, async (test) => {
      const table = freshName();
      await sql(`CREATE TABLE ${table} (wall ${dialect.time})`);
      await (hours > 0 && database().loadZone?.(timezone));
      const statement = `INSERT INTO ${table} VALUES (:time)`;
      const { lapse } = await subscribe(test, { statement, timezone });
      await makeEvents(lapse, 'order', 1);
      await awaitCaughtUp(lapse, 'shop');
      const [[{ time }], [[wall]]] = [await lapse.events(), await sql(`SELECT wall FROM ${table}`)];
      assert.equal(Date.parse(`${wall}Z`), Date.parse(time) + hours * HOUR);
    });
  }

  it('keeps the backlog while the server does not know the timezone', async (test) => {
    const { lapse } = await subscribe(test, { timezone: 'Mars/Olympus', max_attempts: 1 });
    await makeEvents(lapse, 'order', 1);
    const { last_error, dead } = await awaitFailures(lapse, 'shop', 2);
    assert.match(last_error, /Mars\/Olympus/);
    assert.equal(dead, 0);
  });

  it('gives :time the offset of its own season', async (test) => {
    await database().loadZone?.('America/New_York');
    await assertOffsets(test, 'America/New_York', [-5, -4]);
  });
}

export function sqlValueTests(...context) {
  memberTests(...context);
  timeTests(...context);
}
