// The databases that a store can be in. Each has `url` and `stop()`.
import { after, before } from 'node:test';

import { startMariaDb } from '../../services/support/mariadb.mjs';
import { startMySql } from '../../services/support/mysql.mjs';
import { startPostgres } from '../../services/support/postgres.mjs';
import { startRedis } from '../../services/support/redis.mjs';
import { freshName } from '../../services/support/service.mjs';
import { startRedisCluster } from './cluster.mjs';

export const DATABASES = {
  PostgreSQL: startPostgres,
  MySQL: startMySql,
  MariaDB: startMariaDb,
  Redis: startRedis,
  'Redis Cluster': startRedisCluster,
};

/** On a busy machine, a node may be kept off the processor for longer than the usual lease. */
export const PATIENT = { lease: '15s', timeout: '30s' };

export const withOptions = (url, options) => `${url}?${new URLSearchParams(options)}`;

export const freshPrefix = () => `${freshName()}_`;

/** A store that nothing has used yet. */
export const freshStore = ({ url }, options = {}) =>
  withOptions(url, { ...PATIENT, prefix: freshPrefix(), ...options });

/** Keeps a database for the tests of a suite. Gives a function that gives it. */
export function useDatabase(start) {
  let database;
  before(async () => (database = await start()));
  after(() => database?.stop());
  return () => database;
}

/** Keeps a database, or anything else with `stop()`, for one test. */
export async function forTest(test, starting) {
  const database = await starting;
  test.after(() => database.stop());
  return database;
}
