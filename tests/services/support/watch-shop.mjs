// What the tests of watches share: a shop's database, a [watch] on it, and ways to wait for that.
import assert from 'node:assert/strict';
import { after, before, describe } from 'node:test';

import { until } from '../../e2e/support/helpers.mjs';
import { Server } from '../../e2e/support/server.mjs';
import { section } from '../../e2e/support/subscriptions.mjs';
import { PASSWORD, freshName } from './service.mjs';
import { DIALECTS } from './sql-dialects.mjs';

const MYSQL = {
  isMysql: true,
  at: (ms) => `FROM_UNIXTIME(${(ms / 1000).toFixed(3)})`,
  now: 'NOW(3)',
  isolation: 'transaction_isolation',
  levels: {
    loosest: 'READ-UNCOMMITTED',
    strictest: 'SERIALIZABLE',
    usual: 'REPEATABLE-READ',
  },
  hangUp: (id) => `KILL ${id}`,
  addFunction: (name, body) => `SET GLOBAL log_bin_trust_function_creators = 1;
    DELIMITER //
    CREATE FUNCTION ${name}() RETURNS INT BEGIN ${body}; RETURN 1; END //`,
  bePatient: 'SET innodb_lock_wait_timeout = 60',
  waiting: (table) =>
    `SELECT COUNT(*) FROM information_schema.processlist WHERE user = 'shop' AND info LIKE '%${table}%'`,
  addReader: (name, table) =>
    `CREATE USER ${name} IDENTIFIED BY '${PASSWORD}'; GRANT SELECT ON ${table} TO ${name}`,
  rowsRead: () => `SHOW GLOBAL STATUS WHERE variable_name IN
    ('Handler_read_key', 'Handler_read_next', 'Handler_read_rnd_next')`,
  analyze: 'ANALYZE TABLE',
};

const POSTGRESQL = {
  isMysql: false,
  hasUuid: true,
  at: (ms) => `to_timestamp(${(ms / 1000).toFixed(3)})`,
  now: 'clock_timestamp()',
  isolation: 'default_transaction_isolation',
  levels: { loosest: 'read uncommitted', strictest: 'serializable', usual: 'read committed' },
  hangUp: (id) => `SELECT pg_terminate_backend(${id})`,
  addFunction: (name, body) =>
    `CREATE FUNCTION ${name}() RETURNS INT LANGUAGE SQL AS '${body}; SELECT 1'`,
  bePatient: "SET deadlock_timeout = '60s'",
  waiting: (table) =>
    `SELECT COUNT(*) FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND query LIKE '%${table}%'`,
  addReader: (name, table) =>
    `CREATE USER ${name} PASSWORD '${PASSWORD}'; GRANT SELECT ON ${table} TO ${name}`,
  rowsRead: (table) =>
    `SELECT 'rows', seq_tup_read + idx_tup_fetch FROM pg_stat_user_tables WHERE relname = '${table}'`,
  analyze: 'ANALYZE',
};

const WATCH_DIALECTS = {
  MySQL: { ...DIALECTS.MySQL, ...MYSQL },
  MariaDB: { ...DIALECTS.MariaDB, ...MYSQL, isolation: 'tx_isolation', hasUuid: true },
  PostgreSQL: { ...DIALECTS.PostgreSQL, ...POSTGRESQL },
};

export const SUMMER_ZONE = 'America/New_York';

class Shop {
  constructor(dialect) {
    this.dialect = dialect;
  }

  async start() {
    const { dialect } = this;
    this.database = await dialect.start();
    await dialect.set(this.database, dialect.zone, dialect.utc);
    await this.database.loadZone?.(SUMMER_ZONE);
  }

  /** MySQL forgets its settings. */
  async restart() {
    await this.database.restart();
    await this.dialect.set(this.database, this.dialect.zone, this.dialect.utc);
  }

  sql(text) {
    return this.database.sql(text);
  }

  async column(query) {
    return (await this.sql(query)).flat();
  }

  /** Changes a setting of the shop's sessions until the test ends. */
  async set(test, name, value, usual) {
    await this.dialect.set(this.database, name, value);
    test.after(() => this.dialect.set(this.database, name, usual));
  }

  /** A session that stays open, as for a transaction. Gives a function that runs SQL in it. */
  session(test) {
    return this.database.session(test).sql;
  }

  /** Runs SQL that may be too long for a command line. */
  load(test, text) {
    return this.session(test)(text);
  }

  /** A row is `[id, at]`, with `at` in Unix milliseconds. */
  insert(table, rows) {
    const values = rows.map(([id, at]) => `(${id}, ${this.dialect.at(at)})`);
    return `INSERT INTO ${table} (id, due) VALUES ${values}`;
  }

  /** Makes a table of unpaid orders. Gives its name, and the settings that watch and close it. */
  async orders(test, rows = [], { id = 'BIGINT', table = freshName() } = {}) {
    const { instant, now } = this.dialect;
    await this.load(
      test,
      `CREATE TABLE ${table} (id ${id} PRIMARY KEY, due ${instant}, closed_at ${instant},
        status VARCHAR(16) DEFAULT 'unpaid');
      CREATE INDEX ${table}_due ON ${table} (status, due)
      ${rows.length > 0 ? `; ${this.insert(table, rows)}` : ''}`,
    );
    return {
      table,
      query: `SELECT id, due AS at FROM ${table} WHERE status = 'unpaid'`,
      statement: `UPDATE ${table} SET status = 'closed', closed_at = ${now} WHERE id = :payload.id AND status = 'unpaid'`,
    };
  }

  /** The INI text of watches on this database, given by name. */
  config(watches) {
    const usual = { url: this.database.url, every: '100ms' };
    return Object.entries(watches)
      .map(([name, settings]) => section(name, { ...usual, ...settings }, 'watch'))
      .join('');
  }

  serveAll(test, watches, options = {}) {
    return new Server(test, { config: this.config(watches), ...options }).start();
  }

  /** Starts lapse with one watch, named `shop`. */
  serve(test, settings, options) {
    return this.serveAll(test, { shop: settings }, options);
  }

  /** The same, with lapse's clock this far ahead of the database's. */
  serveAhead(test, aheadMs, settings) {
    const config = this.config({ shop: settings });
    const lapse = new Server(test, { config, steppedClock: true });
    lapse.clock.step(aheadMs);
    return lapse.start();
  }

  awaitNone(table, condition = "status = 'unpaid'") {
    const query = `SELECT COUNT(*) FROM ${table} WHERE ${condition}`;
    return until(`${query} is 0`, async () => `${await this.sql(query)}` === '0');
  }

  sessions() {
    return this.column(this.dialect.shopsSessions);
  }

  async dropConnections() {
    for (const id of await this.sessions()) {
      await this.sql(this.dialect.hangUp(id)).catch(({ message }) =>
        assert.match(message, /Unknown thread/),
      );
    }
  }
}

/** Runs `tests(shop)` on each database. The tests mostly wait, so the servers work side by side. */
export const shopSuite = (title, tests) =>
  describe(title, { concurrency: true }, () => {
    for (const [name, dialect] of Object.entries(WATCH_DIALECTS)) {
      describe(`on ${name}`, { concurrency: 1 }, () => {
        const shop = new Shop(dialect);
        before(() => shop.start());
        after(() => shop.database?.stop());
        tests(shop);
      });
    }
  });

/** Polls until `holds` is true of the watch, and returns it. */
export function awaitWatch(lapse, holds, name = 'shop') {
  let last;
  const probe = async () => {
    last = await lapse.get(`/v1/watches/${name}`).gives(200);
    return holds(last) && last;
  };
  return until(`watch ${name} has ${holds}`, probe).catch((error) => {
    throw new Error(`${error.message}; it was ${JSON.stringify(last)}`, { cause: error });
  });
}

export const awaitError = (lapse, cause, name) =>
  awaitWatch(lapse, (watch) => watch.state === 'failing' && cause.test(watch.last_error), name);

/** Waits for a pass that began after this call, and left no backlog. */
export function awaitPass(lapse, name) {
  const now = lapse.clock?.now() ?? Date.now();
  return awaitWatch(lapse, (watch) => Date.parse(watch.last_pass_at) > now && !watch.backlog, name);
}

/** The tasks that have fired, in order, once there are at least `count`. */
export const awaitFired = async (lapse, count) =>
  (await lapse.awaitEvents('task.due', count)).map((event) => event.data);

/** The `id` of each row that has fired, in order, once there are at least `count`. */
export const awaitIds = async (lapse, count) =>
  (await awaitFired(lapse, count)).map((task) => task.data.id);
