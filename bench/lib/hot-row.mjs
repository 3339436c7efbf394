// The usual way to hold stock in an SQL database: a transaction for each order, on one hot row.

import { writeFileSync } from 'node:fs';
import { join } from 'node:path';

import { formatCount, progress } from './report.mjs';
import { run, withFolder } from './sandbox.mjs';
import { checkBetween, checkEqual } from './scenario.mjs';
import { HOST } from './server.mjs';
import { secondsOf } from './waiting.mjs';
import { UNITS_AMPLE } from './workload.mjs';

/** @import { Service } from './fixtures.mjs' */

/** @typedef {(database: Service, clients: number, seconds: number) => Promise<number>} Baseline */

const CLIENT_COUNTS = [1, 2, 4, 16, 64];
const TRIAL_SECONDS = 1;

const TABLES = `DROP TABLE IF EXISTS stock, orders;
  CREATE TABLE stock (sku VARCHAR(32) PRIMARY KEY, available BIGINT);
  CREATE TABLE orders (id BIGINT PRIMARY KEY, buyer BIGINT, sku VARCHAR(32), expires_at TIMESTAMP);
  CREATE INDEX by_buyer ON orders (buyer);
  CREATE INDEX by_deadline ON orders (expires_at);
  INSERT INTO stock VALUES ('hot', ${UNITS_AMPLE});`;

/** It comes last in its transaction, so that the row is locked only for the commit. */
const HOLD = "UPDATE stock SET available = available - 1 WHERE sku = 'hot' AND available > 0";

/** @param {Service} database */
async function countOrders(database) {
  const [[orders, available]] = await database.sql(
    'SELECT (SELECT COUNT(*) FROM orders), available FROM stock',
  );
  checkBetween('baseline: orders', Number(orders), 1, Infinity);
  checkEqual('baseline: units held', UNITS_AMPLE - Number(available), Number(orders));
  return Number(orders);
}

/** @type {Baseline} */
export async function postgresBaseline(database, clients, seconds) {
  await database.sql(TABLES);
  const output = await withFolder((folder) => {
    const script = join(folder, 'order.sql');
    writeFileSync(
      script,
      `\\set id random(1, 1000000000000000000)
       WITH placed AS (INSERT INTO orders VALUES (:id, :id, 'hot', now() + '1 hour')) ${HOLD};`,
    );
    const flags = ['-n', '-M', 'prepared', '-f', script, '-c', clients, '-T', seconds];
    return run('pgbench', [...flags, database.url]);
  });
  await countOrders(database);
  return Number(/^tps = ([\d.]+)/m.exec(output)?.[1]);
}

/** @type {Baseline} */
export async function mariaDbBaseline(database, clients, seconds) {
  await database.sql(
    `${TABLES}
    DELIMITER //
    CREATE OR REPLACE PROCEDURE place() BEGIN
      START TRANSACTION;
      INSERT INTO orders VALUES (RAND() * 1e18, RAND() * 1e18, 'hot', NOW() + INTERVAL 1 HOUR);
      ${HOLD};
      COMMIT;
    END//`.replaceAll(/^ +/gm, ''),
  );
  // mariadb-slap takes a count and no duration.
  const flags = [`--concurrency=${clients}`, `--number-of-queries=${seconds * 4000}`];
  const login = ['--no-defaults', `-h${HOST}`, `-P${database.port}`, '-uroot'];
  const taken = await secondsOf(() =>
    run('mariadb-slap', [...login, '--create-schema=shop', '--query=CALL place()', ...flags]),
  );
  return (await countOrders(database)) / taken;
}

/**
 * @param {Baseline} baseline
 * @param {Service} database
 */
export async function bestClientCount(baseline, database) {
  let best = { clients: 0, rate: 0 };
  // Twice over, so that one bad second does not cost the peer its best count.
  for (const clients of [...CLIENT_COUNTS, ...CLIENT_COUNTS]) {
    const rate = await baseline(database, clients, TRIAL_SECONDS);
    progress(`baseline with ${clients} clients: ${formatCount(rate)}/s`);
    best = rate > best.rate ? { clients, rate } : best;
  }
  return best.clients;
}
