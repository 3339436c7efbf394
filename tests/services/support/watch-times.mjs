// What instant a watch takes `at` for, and whose clock it goes by.
import assert from 'node:assert/strict';
import { it } from 'node:test';

import {
  DAY,
  HOUR,
  MINUTE,
  SECOND,
  assertFields,
  assertNotBefore,
  iso,
} from '../../e2e/support/helpers.mjs';
import { freshName } from './service.mjs';
import { SUMMER_ZONE, awaitFired, awaitIds, awaitPass, awaitWatch } from './watch-shop.mjs';

/** An instant as the clocks show it at this many hours east of Greenwich. */
const local = (ms, hours) =>
  `'${iso(ms + hours * HOUR)
    .replace('T', ' ')
    .slice(0, -1)}'`;

/** The instant at which New York's clocks changed last year, on this Sunday of this month. */
function changeOfClocks(month, sunday, hour) {
  const first = Date.UTC(new Date().getUTCFullYear() - 1, month - 1, 1, hour);
  return first + (((7 - new Date(first).getUTCDay()) % 7) + 7 * (sunday - 1)) * DAY;
}

const FORWARD = changeOfClocks(3, 2, 7); // From 02:00 to 03:00.
const BACK = changeOfClocks(11, 1, 6); // From 02:00 to 01:00.

/** Each watch's due times, by the row's id. */
async function dueTimes(lapse, count) {
  const due = {};
  for (const task of await awaitFired(lapse, count)) {
    assertNotBefore(task.fired_at, task.due_at);
    (due[task.topic] ??= {})[task.data.id] = Date.parse(task.due_at);
  }
  return due;
}

async function tableOf(shop, type, values) {
  const table = freshName();
  const rows = values.map((value, id) => `(${id}, ${value})`);
  await shop.sql(`CREATE TABLE ${table} (id INT PRIMARY KEY, due ${type});
    CREATE INDEX ${table}_due ON ${table} (due); INSERT INTO ${table} VALUES ${rows}`);
  return { query: `SELECT id, due AS at FROM ${table}` };
}

function typeTests(shop, dialect) {
  it('takes every type for the right instant, in a session at +08:00', async (test) => {
    const at = Date.now() + 1500;
    const [second, midnight] = [at - (at % SECOND), at - ((at + 8 * HOUR) % DAY)];
    const kinds = {
      local: [dialect.time, (ms) => local(ms, 8), at],
      instant: [dialect.instant, dialect.at, at],
      date: ['DATE', (ms) => `${local(ms, 8).slice(0, 11)}'`, midnight, 2 * DAY],
      seconds: ['INT', (ms) => ms / SECOND, second],
      fraction: ['DECIMAL(13, 3)', (ms) => ms / SECOND, second + 500],
      milliseconds: ['BIGINT', (ms) => ms, at],
      west: [dialect.time, (ms) => local(ms, -3.5), at],
      utc: [dialect.time, (ms) => local(ms, 0), at],
    };
    const [watches, expected] = [{}, {}];
    for (const [name, [type, write, ms, later = HOUR]] of Object.entries(kinds)) {
      const table = await tableOf(shop, type, [write(ms), write(ms + later), 'NULL']);
      watches[name] = { ...table, after: '250ms' };
      expected[name] = { 0: ms + 250 };
    }
    watches.west.timezone = '-03:30';
    watches.utc.timezone = 'UTC';
    await shop.set(test, dialect.zone, dialect.eightHoursEast, dialect.utc);
    const lapse = await shop.serveAll(test, watches);
    await awaitFired(lapse, 8);
    await awaitPass(lapse, 'local');
    assert.deepEqual(await dueTimes(lapse, 8), expected);
  });

  it('takes null, zero and the distant past or future for never', async (test) => {
    const now = Date.now();
    const odd = dialect.isMysql ? ["'9999-12-31'"] : ["'infinity'", "'-infinity'"];
    const lapse = await shop.serveAll(test, {
      times: await tableOf(shop, dialect.time, [
        local(now, 0),
        "'1970-01-01 08:00'",
        "'1900-01-01'",
        ...odd,
      ]),
      numbers: await tableOf(shop, 'BIGINT', [now, 0, -1, 'NULL', '9223372036854775807']),
    });
    await awaitFired(lapse, 2);
    for (const name of ['times', 'numbers']) {
      assertFields(await awaitPass(lapse, name), { fired: 1, last_error: null });
    }
  });
}

function summerTests(shop, dialect) {
  const halves = [-1.5, -0.5, 0.5, 1.5].map((hours) => BACK + hours * HOUR);

  it('is right in the hours that summer time skips and repeats', async (test) => {
    const instants = await tableOf(shop, dialect.instant, halves.map(dialect.at));
    const watches = {
      instant: instants,
      grouped: { query: `${instants.query.replace('due', 'MAX(due)')} GROUP BY id` },
      union: { query: `${instants.query} WHERE id < 2 UNION ${instants.query} WHERE id >= 2` },
      repeated: await tableOf(
        shop,
        dialect.time,
        [0.5, 1.5, 2.5].map((hours) => local(BACK, hours - 6)),
      ),
      skipped: await tableOf(
        shop,
        dialect.time,
        [1.5, 2.5, 3.5].map((hours) => local(FORWARD, hours - 7)),
      ),
    };
    await shop.set(test, dialect.zone, SUMMER_ZONE, dialect.utc);
    const lapse = await shop.serveAll(test, watches);
    assert.deepEqual(await dueTimes(lapse, 18), {
      ...{ instant: { ...halves }, grouped: { ...halves }, union: { ...halves } },
      repeated: { 0: halves[0], 1: halves[2], 2: halves[3] },
      skipped: {
        0: FORWARD - HOUR / 2,
        1: dialect.isMysql ? FORWARD : FORWARD + HOUR / 2,
        2: FORWARD + HOUR / 2,
      },
    });
  });

  // A long `after` brings that night to the present.
  it('fires nothing early while the repeated hour goes by', async (test) => {
    const instant = await tableOf(shop, dialect.instant, halves.map(dialect.at));
    const repeated = await tableOf(
      shop,
      dialect.time,
      [0.5, 1.5].map((hours) => local(BACK, hours - 6)),
    );
    const when = (ms) => ({ timezone: SUMMER_ZONE, after: `${Date.now() - ms}ms` });
    const lapse = await shop.serveAll(test, {
      first: { ...instant, ...when(BACK - 10 * MINUTE) },
      second: { ...instant, ...when(BACK + 10 * MINUTE) },
      soon: { ...instant, ...when(halves[2] - 1500) },
      firstLocal: { ...repeated, ...when(BACK - 10 * MINUTE) },
      soonLocal: { ...repeated, ...when(halves[2] - 1500) },
    });
    await awaitFired(lapse, 10);
    await awaitPass(lapse, 'first');
    const fired = Object.entries(await dueTimes(lapse, 10));
    assert.deepEqual(
      Object.fromEntries(fired.map(([name, due]) => [name, Object.keys(due).join('')])),
      {
        first: '01',
        second: '01',
        soon: '012',
        firstLocal: '0',
        soonLocal: '01',
      },
    );
  });
}

function clockTests(shop) {
  it("waits for the database's clock when that is behind", async (test) => {
    const rows = [
      [1, Date.now() + 2 * SECOND],
      [2, Date.now() + 30 * MINUTE],
    ];
    const { table, ...settings } = await shop.orders(test, rows);
    const lapse = await shop.serveAhead(test, HOUR, settings);
    await shop.awaitNone(table, "id = 1 AND status = 'unpaid'");
    assertFields(await awaitPass(lapse), { fired: 1 });
    assert.deepEqual(await shop.column(`SELECT id FROM ${table} WHERE closed_at >= due`), ['1']);
  });

  it('waits for it too when its own jumps ahead between passes', async (test) => {
    const rows = [
      [1, Date.now() - MINUTE],
      [2, Date.now() + 30 * MINUTE],
    ];
    const { query } = await shop.orders(test, rows);
    const lapse = await shop.serveAhead(test, -HOUR, { query, every: '1h' });
    await awaitWatch(lapse, (watch) => watch.last_pass_rows === 2);
    lapse.clock.step(2 * HOUR);
    assert.deepEqual(await awaitIds(lapse, 1), [1]);
    await lapse.get('/v1/watches/shop').gives(200, { fired: 1 });
  });

  it("waits for its own clock when the database's is ahead", async (test) => {
    const rows = [
      [1, Date.now() - 2 * HOUR],
      [2, Date.now() - 30 * MINUTE],
    ];
    const { query } = await shop.orders(test, rows);
    const lapse = await shop.serveAhead(test, -HOUR, { query });
    await awaitFired(lapse, 1);
    assertFields(await awaitPass(lapse), { fired: 1 });
    lapse.clock.step(HOUR);
    assert.deepEqual(await awaitIds(lapse, 2), [1, 2]);
  });
}

export function watchTimeTests(shop) {
  typeTests(shop, shop.dialect);
  summerTests(shop, shop.dialect);
  clockTests(shop);
}
