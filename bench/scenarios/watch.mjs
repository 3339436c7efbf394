import { setTimeout as sleep } from 'node:timers/promises';

import { startService, withService, withSession } from '../lib/fixtures.mjs';
import { call, withLapse } from '../lib/lapse.mjs';
import { comparisonRow, formatMs, progress } from '../lib/report.mjs';
import { checkEqual } from '../lib/scenario.mjs';
import { median, percentile } from '../lib/stats.mjs';
import { watchSettled } from '../lib/waiting.mjs';
import { wallClockOffsetMs } from '../lib/wall-clock.mjs';

/** @import { Service, Session } from '../lib/fixtures.mjs' */
/** @import { Options } from '../lib/scenario.mjs' */

const ROWS = 10_000_000;
const UNPAID = 100_000;
const FIRST_UNPAID = ROWS - UNPAID + 1;
const GAP_MS = 5; // 200 fall due a second.
const TIME_TO_PAY_MS = 30 * 60_000;
const POLL_MS = 5000;
const LOOK_MS = 2;
const LEAD_MS = 15_000; // For making the rows unpaid, and starting lapse.
const PEER = 'Polling every 5 s';

/**
 * @typedef {object} Dialect
 * @property {() => Promise<Service>} start
 * @property {string[]} fill Statements that make `orders`, with its ids from 1.
 * @property {(milliseconds: string) => string} time
 * @property {string} overdue A time before which an order is.
 * @property {string} tidy
 * @property {string} rowsRead The server's count, in the last column of one row.
 */

/** @type {Record<string, Dialect>} */
const DIALECTS = {
  MySQL: {
    start: () =>
      startService('MySql', ['--innodb-buffer-pool-size=2G', '--innodb-redo-log-capacity=1G']),
    fill: [
      `CREATE TABLE orders (id BIGINT PRIMARY KEY, user_id BIGINT, amount BIGINT,
        status VARCHAR(16), created_at DATETIME(3))`,
      `SET sql_log_bin = 0, cte_max_recursion_depth = 10000;
      INSERT INTO orders WITH RECURSIVE n (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 9999)
        SELECT id, id % 99991, 1999, 'paid', NOW() - INTERVAL 200 DAY + INTERVAL id SECOND
        FROM (SELECT a.i * 10000 + b.i + 1 AS id FROM n a, n b WHERE a.i < ${ROWS / 10_000}
          ORDER BY id LIMIT ${ROWS}) ids`,
    ],
    time: (milliseconds) => `FROM_UNIXTIME((${milliseconds}) / 1000)`,
    overdue: 'NOW(3) - INTERVAL 30 MINUTE',
    tidy: 'ANALYZE TABLE orders',
    rowsRead: "SHOW GLOBAL STATUS LIKE 'Innodb_rows_read'",
  },
  PostgreSQL: {
    start: () => startService('Postgres', ['shared_buffers = 2GB', 'max_wal_size = 4GB']),
    fill: [
      `CREATE TABLE orders AS SELECT id, id % 99991 AS user_id, 1999 AS amount, 'paid' AS status,
        now() - interval '200 days' + id * interval '1 second' AS created_at
        FROM generate_series(1::bigint, ${ROWS}) id`,
      'ALTER TABLE orders ADD PRIMARY KEY (id)',
    ],
    time: (milliseconds) => `to_timestamp((${milliseconds}) / 1000.0)`,
    overdue: "now() - interval '30 minutes'",
    tidy: 'VACUUM ANALYZE orders',
    rowsRead:
      "SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_user_tables WHERE relname = 'orders'",
  },
};

/** @typedef {{ database: Service, dialect: Dialect, seconds: number }} Setting */
/** @typedef {{ latenessMs: number[], rowsRead: number }} Run */

/**
 * Makes the newest rows unpaid, and gives the time at which the first is due.
 * @param {Setting} setting
 */
async function makeUnpaid({ database, dialect }) {
  const firstDueMs = Date.now() + LEAD_MS;
  const createdMs = `${firstDueMs - TIME_TO_PAY_MS} + (id - ${FIRST_UNPAID}) * ${GAP_MS}`;
  await database.sql(`UPDATE orders SET status = 'unpaid', created_at = ${dialect.time(createdMs)}
    WHERE id >= ${FIRST_UNPAID}`);
  await database.sql(dialect.tidy);
  return firstDueMs;
}

/**
 * Asks again and again for the oldest unpaid row. The rows before it count as closed only once the
 * answer is here, so the figures include the commit, and are upper bounds.
 * @param {Setting} setting
 * @param {Session} session
 * @param {number} firstDueMs
 * @returns {Promise<Run>}
 */
async function observe({ dialect, seconds }, session, firstDueMs) {
  const offsetMs = wallClockOffsetMs();
  const countRows = async () => Number((await session.sql(dialect.rowsRead))[0].at(-1));
  const wanted = (Math.ceil((seconds * 1000) / POLL_MS) * POLL_MS) / GAP_MS;
  const latenessMs = [];
  let looks = 0;

  checkEqual('all was ready before the first row was due', Date.now() < firstDueMs, true);
  await sleep(firstDueMs - Date.now());
  const before = await countRows();
  for (; latenessMs.length < wanted; looks++, await sleep(LOOK_MS)) {
    const [[oldest]] = await session.sql(
      "SELECT id FROM orders WHERE status = 'unpaid' ORDER BY created_at LIMIT 1",
    );
    const sinceFirstMs = performance.now() + offsetMs - firstDueMs;
    checkEqual('rows are being closed', sinceFirstMs - latenessMs.length * GAP_MS < 60_000, true);
    while (latenessMs.length < Number(oldest) - FIRST_UNPAID) {
      latenessMs.push(sinceFirstMs - latenessMs.length * GAP_MS);
    }
  }
  checkEqual('no row was closed early', percentile(latenessMs, 0) >= 0, true);
  return { latenessMs, rowsRead: ((await countRows()) - before - looks) / latenessMs.length };
}

/**
 * @param {Setting} setting
 * @param {() => Promise<Run>} observing
 */
function closeByWatch({ database }, observing) {
  const config = [
    '[watch close-unpaid]',
    `url = ${database.url}`,
    "query = SELECT id, created_at AS at FROM orders WHERE status = 'unpaid'",
    `after = ${TIME_TO_PAY_MS}ms`,
    "statement = UPDATE orders SET status = 'closed' WHERE id = :payload.id AND status = 'unpaid'",
  ];
  return withLapse(
    async (lapse) => {
      const run = await observing();
      const { last_error } = await call(lapse, 'GET', '/v1/watches/close-unpaid');
      checkEqual('lapse: the last error', last_error, null);
      return run;
    },
    { config },
  );
}

/**
 * One statement closes all that is due, which reads as few rows as any job can.
 * @param {Setting} setting
 * @param {() => Promise<Run>} observing
 */
function closeByPolling({ database, dialect }, observing) {
  return withSession(database, async (session) => {
    const run = observing();
    const isOver = watchSettled(run);
    for (let nextMs = Date.now(); !isOver(); await sleep((nextMs += POLL_MS) - Date.now())) {
      await session.sql(`UPDATE orders SET status = 'closed'
        WHERE status = 'unpaid' AND created_at <= ${dialect.overdue}`);
    }
    return run;
  });
}

/**
 * @param {string} name
 * @param {Run[][]} sides
 */
function rowsOf(name, [ours, theirs]) {
  const late = (/** @type {Run[]} */ runs, /** @type {number} */ percent) =>
    percentile(
      runs.flatMap((run) => run.latenessMs),
      percent,
    );
  const read = (/** @type {Run[]} */ runs) => median(runs.map((run) => run.rowsRead));
  const twoPlaces = (/** @type {number} */ figure) => figure.toFixed(2);
  return [
    comparisonRow(`${name}: lateness, median`, formatMs, late(ours, 50), late(theirs, 50), PEER),
    comparisonRow('Lateness, p99', formatMs, late(ours, 99), late(theirs, 99), PEER),
    comparisonRow('Rows examined for each one closed', twoPlaces, read(ours), read(theirs), PEER),
  ];
}

/**
 * @param {string} name
 * @param {Dialect} dialect
 * @param {Options} options
 */
function compareOn(name, dialect, { seconds, rounds }) {
  return withService(dialect.start(), async (database) => {
    const setting = { database, dialect, seconds };
    for (const statement of [...dialect.fill, 'CREATE INDEX due ON orders (status, created_at)']) {
      await database.sql(statement);
    }
    await database.sql(dialect.tidy);
    /** @type {Run[][]} */
    const sides = [[], []];
    for (let turn = 0; turn < 2 * rounds; turn++) {
      const close = [closeByWatch, closeByPolling][turn % 2];
      const firstDueMs = await makeUnpaid(setting);
      const run = await close(setting, () =>
        withSession(database, (session) => observe(setting, session, firstDueMs)),
      );
      progress(`${name}, ${close.name}: p99 ${formatMs(percentile(run.latenessMs, 99))}`);
      sides[turn % 2].push(run);
    }
    return rowsOf(name, sides);
  });
}

/** @type {import('../lib/scenario.mjs').Scenario} */
export const watch = {
  name: 'watch',
  summary: 'closing 200 rows a second in a table of ten million, beside a job that polls it',
  async run(options) {
    const rows = [];
    for (const [name, dialect] of Object.entries(DIALECTS)) {
      rows.push(...(await compareOn(name, dialect, options)));
    }
    return rows;
  },
};
