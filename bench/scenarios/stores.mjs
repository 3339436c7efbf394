import { timeLapse, timeRedis } from '../lib/accepted-orders.mjs';
import { compareRates } from '../lib/compare.mjs';
import { startService, withService } from '../lib/fixtures.mjs';
import { bestClientCount, mariaDbBaseline, postgresBaseline } from '../lib/hot-row.mjs';
import { withLapse } from '../lib/lapse.mjs';
import { withRedis } from '../lib/redis.mjs';
import { HOST } from '../lib/server.mjs';
import { UNITS_AMPLE } from '../lib/workload.mjs';

/** @import { Service } from '../lib/fixtures.mjs' */
/** @import { Baseline } from '../lib/hot-row.mjs' */
/** @import { Options } from '../lib/scenario.mjs' */

const OFFER = { units: UNITS_AMPLE, sale: false };

/** Both sides get these, in place of defaults that are meant for a small machine. */
const POSTGRES = ['shared_buffers = 1GB', 'max_wal_size = 4GB'];
const MARIADB = ['--innodb-buffer-pool-size=1G', '--innodb-log-file-size=1G'];

let runs = 0;

/**
 * @param {string} url
 * @param {number} seconds
 */
function timeLapseOn(url, seconds) {
  const store = `${url}?prefix=run${++runs}_`;
  return withLapse((lapse) => timeLapse(lapse, OFFER, seconds), { store });
}

/**
 * @param {string} name
 * @param {Promise<Service>} starting
 * @param {Baseline} baseline
 * @param {Options} options
 */
function compareOn(name, starting, baseline, { seconds, rounds }) {
  return withService(starting, async (database) => {
    const clients = await bestClientCount(baseline, database);
    const sides = {
      lapse: () => timeLapseOn(database.url, seconds),
      peer: async () => ({ perSecond: await baseline(database, clients, seconds) }),
    };
    return compareRates(`${name}: orders`, rounds, sides, `A hot row, from ${clients} at once`);
  });
}

/** @type {import('../lib/scenario.mjs').Scenario} */
export const stores = {
  name: 'stores',
  summary: 'orders a second with PostgreSQL, MariaDB or Redis as the store',
  run: async (options) => [
    ...(await compareOn(
      'PostgreSQL',
      startService('Postgres', POSTGRES),
      postgresBaseline,
      options,
    )),
    ...(await compareOn('MariaDB', startService('MariaDb', MARIADB), mariaDbBaseline, options)),
    ...(await compareRates('Redis: orders', options.rounds, {
      lapse: () => withRedis(({ port }) => timeLapseOn(`redis://${HOST}:${port}`, options.seconds)),
      peer: () => withRedis((redis) => timeRedis(redis, OFFER, options.seconds)),
    })),
  ],
};
