import { writeFileSync } from 'node:fs';
import { join } from 'node:path';

import { compareRates } from '../lib/compare.mjs';
import { startService, withService, withSession } from '../lib/fixtures.mjs';
import { bestClientCount } from '../lib/hot-row.mjs';
import * as lapseShop from '../lib/lapse-shop.mjs';
import { call, withLapse } from '../lib/lapse.mjs';
import { comparisonRow, formatCount } from '../lib/report.mjs';
import { run, withFolder } from '../lib/sandbox.mjs';
import { checkEqual } from '../lib/scenario.mjs';
import { HOST } from '../lib/server.mjs';
import { median } from '../lib/stats.mjs';
import { secondsOf, until } from '../lib/waiting.mjs';
import { UNITS_AMPLE } from '../lib/workload.mjs';

/** @import { Service } from '../lib/fixtures.mjs' */
/** @import { Baseline } from '../lib/hot-row.mjs' */
/** @import { Options } from '../lib/scenario.mjs' */

const OFFER = { units: UNITS_AMPLE, sale: false };
const ROWS_A_SECOND = 10_000; // Neither the backlog nor mariadb-slap has a duration.

/**
 * The values of a row that places an order.
 * @param {string} random SQL for a random text.
 */
function orderRow(random) {
  const body = JSON.stringify(lapseShop.orderBody(OFFER, { id: '@', buyer: '@' }));
  return `'POST', '/v1/orders', CONCAT('${body.replaceAll('@', `', ${random}, '`)}')`;
}

const INSERT = 'INSERT INTO lapse_outbox (method, path, body)';
const MYSQL_ROW = orderRow('HEX(RANDOM_BYTES(8))');
const POSTGRES_ROW = orderRow('to_hex((random() * 9e18)::bigint)');

/**
 * @typedef {object} Dialect
 * @property {() => Promise<Service>} start
 * @property {(count: number) => string} fill
 * @property {(database: Service, clients: number, seconds: number) => Promise<number>} insert Each
 *   client commits one row at a time. Gives how many they did in all.
 */

/** @type {Record<string, Dialect>} */
const DIALECTS = {
  MySQL: {
    start: () => startService('MySql', ['--innodb-redo-log-capacity=1G']),
    fill: (count) => `SET cte_max_recursion_depth = ${count}; ${INSERT}
      WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ${count})
      SELECT ${MYSQL_ROW} FROM n`,
    async insert({ port }, clients, seconds) {
      const count = Math.floor((seconds * ROWS_A_SECOND) / 2 / clients) * clients;
      await run('mariadb-slap', [
        ...['--no-defaults', `-h${HOST}`, `-P${port}`, '-uroot', '--skip-ssl'],
        ...['--create-schema=shop', `--concurrency=${clients}`, `--number-of-queries=${count}`],
        `--query=${INSERT} VALUES (${MYSQL_ROW})`,
      ]);
      return count;
    },
  },
  PostgreSQL: {
    start: () => startService('Postgres'),
    fill: (count) => `${INSERT} SELECT ${POSTGRES_ROW} FROM generate_series(1, ${count})`,
    insert: ({ port }, clients, seconds) =>
      withFolder(async (folder) => {
        const script = join(folder, 'insert.sql');
        writeFileSync(script, `${INSERT} VALUES (${POSTGRES_ROW});`);
        const flags = ['-n', '-M', 'prepared', '-f', script, '-c', clients, '-T', seconds];
        const output = await run('pgbench', [...flags, `postgres://postgres@${HOST}:${port}`]);
        return Number(/actually processed: (\d+)/.exec(output)?.[1]);
      }),
  },
};

/**
 * Times `produce`, which gives how many rows it has committed, and lapse until the table is empty.
 * @param {Service} database
 * @param {() => Promise<() => Promise<number>>} prepare Gives `produce`.
 */
async function timeCalls(database, prepare) {
  await database.sql('TRUNCATE lapse_outbox');
  const config = ['[outbox shop]', `url = ${database.url}`];
  return withLapse(
    async (lapse) => {
      await lapseShop.openOffer(lapse, OFFER);
      const produce = await prepare();
      let count = 0;
      const seconds = await secondsOf(async () => {
        count = await produce();
        await until('all the calls are made', async () => {
          const { made, refused } = await call(lapse, 'GET', '/v1/outboxes/shop');
          checkEqual('lapse: refused rows', refused, 0);
          return made === count;
        });
        await until('the table is empty', async () => {
          return (await database.sql('SELECT id FROM lapse_outbox LIMIT 1')).length === 0;
        });
      });
      await lapseShop.checkPending(lapse, OFFER, count);
      return count / seconds;
    },
    { config },
  );
}

/**
 * The rows of a backlog all commit at once.
 * @param {Service} database
 * @param {Dialect} dialect
 * @param {number} count
 */
function timeBacklog(database, dialect, count) {
  return withSession(database, (session) =>
    timeCalls(database, async () => {
      await session.sql(`BEGIN; ${dialect.fill(count)}`);
      return () => session.sql('COMMIT').then(() => count);
    }),
  );
}

/**
 * @param {string} name
 * @param {Dialect} dialect
 * @param {Options} options
 */
function compareOn(name, dialect, { seconds, rounds }) {
  return withService(dialect.start(), async (database) => {
    const binary = process.env.LAPSE_BIN ?? 'build/lapse';
    await database.sql(await run(binary, ['outbox', 'schema', name]));

    /** @type {Baseline} */
    const insertAlone = async (_, clients, length) => {
      let count = 0;
      await database.sql('TRUNCATE lapse_outbox');
      const taken = await secondsOf(async () => {
        count = await dialect.insert(database, clients, length);
      });
      return count / taken;
    };
    const clients = await bestClientCount(insertAlone, database);
    const peer = `Inserts alone, from ${clients} at once`;
    const [alone, together] = /** @type {number[][]} */ ([[], []]);
    const sides = {
      lapse: async () => ({
        perSecond: await timeBacklog(database, dialect, 2 * seconds * ROWS_A_SECOND),
      }),
      async peer() {
        alone.push(await insertAlone(database, clients, seconds));
        together.push(
          await timeCalls(database, async () => () => dialect.insert(database, clients, seconds)),
        );
        return { perSecond: alone[alone.length - 1] };
      },
    };
    const rows = await compareRates(`${name}: calls of a backlog,`, rounds, sides, peer);
    const measure = 'Inserted and made, a second';
    return [...rows, comparisonRow(measure, formatCount, median(together), median(alone), peer)];
  });
}

/** @type {import('../lib/scenario.mjs').Scenario} */
export const outbox = {
  name: 'outbox',
  summary: 'orders a second through an outbox, beside the rate at which the database inserts them',
  async run(options) {
    const rows = [];
    for (const [name, dialect] of Object.entries(DIALECTS)) {
      rows.push(...(await compareOn(name, dialect, options)));
    }
    return rows;
  },
};
