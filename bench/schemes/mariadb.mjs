import { setTimeout as sleep } from 'node:timers/promises';

import { createPool } from 'mysql2/promise';

import { startService, withService } from '../lib/fixtures.mjs';

/** @import { Pool, RowDataPacket } from 'mysql2/promise' */
/** @import { Scheme, Trial } from './all.mjs' */

const POLL_MS = 10;
const NOW_MS = 'UNIX_TIMESTAMP(NOW(6)) * 1000';

/**
 * @param {Trial} trial
 * @param {string} setUp More SQL.
 * @param {(pool: Pool) => Promise<RowDataPacket[]>} takeFired
 */
function onTable({ fire, run, isOver }, setUp, takeFired) {
  return withService(startService('MariaDb', ['--event-scheduler=ON']), async (database) => {
    await database.sql(`CREATE TABLE jobs (id VARCHAR(32) PRIMARY KEY, due_at BIGINT,
      state TINYINT DEFAULT 0, fired_at DOUBLE, INDEX (state, due_at));
      SET GLOBAL tx_isolation = 'READ-COMMITTED'; ${setUp}`);
    const pool = createPool(database.url);
    async function poll() {
      for (; !isOver(); await sleep(POLL_MS)) {
        const rows = await takeFired(pool);
        rows.forEach(({ id, fired_at }) => fire(id, fired_at));
        if (rows.length > 0) {
          await pool.query('UPDATE jobs SET state = 2 WHERE id IN (?)', [rows.map(({ id }) => id)]);
        }
      }
    }
    await Promise.all([
      poll(),
      run((jobs) =>
        pool.query('INSERT INTO jobs (id, due_at) VALUES ?', [
          jobs.map((it) => [it.id, it.dueAtMs]),
        ]),
      ),
    ]).finally(() => pool.end());
  });
}

/**
 * @param {Pool} pool
 * @param {string} query
 */
const select = async (pool, query) => /** @type {RowDataPacket[]} */ ((await pool.query(query))[0]);

/** @type {Scheme} One client asks an index for what is due, far more often than cron would. */
export const pollTable = (trial) =>
  onTable(trial, '', (pool) =>
    select(pool, `SELECT id FROM jobs WHERE state = 0 AND due_at <= ${NOW_MS}`),
  );

/** @type {Scheme} The event runs as often as it can, and is timed at the moment of its UPDATE. */
export const scheduledProcedure = (trial) =>
  onTable(
    trial,
    `CREATE PROCEDURE close_due()
       UPDATE jobs SET state = 1, fired_at = ${NOW_MS} WHERE state = 0 AND due_at <= ${NOW_MS};
     CREATE EVENT closing ON SCHEDULE EVERY 1 SECOND DO CALL close_due()`,
    (pool) => select(pool, 'SELECT id, fired_at FROM jobs WHERE state = 1'),
  );
