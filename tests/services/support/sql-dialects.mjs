// What the tests of the database targets have to say differently to each server.
import { startMariaDb } from './mariadb.mjs';
import { startMySql } from './mysql.mjs';
import { startPostgres } from './postgres.mjs';

const mysqlProcedure = (head, body) => `DELIMITER //
  CREATE PROCEDURE ${head} BEGIN ${body}; END //`;

const postgresProcedure = (head, body) =>
  `CREATE PROCEDURE ${head} LANGUAGE plpgsql AS $$ DECLARE it RECORD; BEGIN ${body}; END $$`;

/** Each is an SQLSTATE and a number. */
const MYSQL_SERVERS_ERRORS = [
  ...[1021, 1030, 1114, 1180, 1205, 1290, 1836, 1874, 3100, 3989, 4031].map((n) => ['HY000', n]),
  ...[
    ['25006', 1792],
    ['40001', 1213],
    ['42000', 1142],
    ['70100', 1927],
    ['08S01', 1047],
  ],
];

const signals = [...MYSQL_SERVERS_ERRORS, ['45000', 1644]].map(
  ([state, code]) => `IF (SELECT code FROM trouble) = ${code} THEN SIGNAL SQLSTATE '${state}'
    SET MYSQL_ERRNO = ${code}, MESSAGE_TEXT = 'trouble ${state} ${code}'; END IF`,
);

const MYSQL = {
  start: startMySql,
  text: 'MEDIUMTEXT',
  time: 'DATETIME(3)',
  instant: 'TIMESTAMP(3) NULL',
  unsigned: 'BIGINT UNSIGNED',
  uuid: 'CHAR(36)',
  holdsNul: true,
  procedure: mysqlProcedure,
  lockTable: (table) => `LOCK TABLES ${table} WRITE`,
  lockWaits: "SHOW GLOBAL STATUS LIKE 'Innodb_row_lock_current_waits'",
  // The victim of a deadlock is the transaction that has changed the least.
  outlastDeadlock: (table) =>
    `UPDATE ${table} SET used = used + 1; UPDATE ${table} SET used = used - 1`,
  newDatabase: (name) => `CREATE DATABASE ${name}; GRANT ALL ON ${name}.* TO shop`,
  use: (name) => `USE ${name};`,
  connectionsMax: 1,
  unlessThere: 'ON DUPLICATE KEY UPDATE id = id',
  jsonArray: 'JSON_ARRAY',
  hex: (column) => `HEX(${column})`,
  seconds: (column) => `UNIX_TIMESTAMP(${column})`,

  zone: 'time_zone',
  utc: '+00:00',
  eightHoursEast: '+08:00',
  readOnly: 'transaction_read_only',
  idleTimeout: ['wait_timeout', 1, 28800],
  shopsSessions: "SELECT id FROM information_schema.processlist WHERE user = 'shop'",
  serversErrors: MYSQL_SERVERS_ERRORS,
  eventsError: ['45000', 1644],

  note: mysqlProcedure('note(what TEXT)', 'SELECT 1; INSERT INTO notes VALUES (what)'),
  write: mysqlProcedure('put(what TEXT)', 'INSERT INTO written VALUES (what)'),
  raise: mysqlProcedure('make_trouble()', signals.join('; ')),
  stamp: (table) =>
    mysqlProcedure(
      `stamp_${table}(a DATETIME(3), b TIMESTAMP(3))`,
      `INSERT INTO ${table} VALUES (a, b)`,
    ),
  closeSale: mysqlProcedure(
    'close_sale(what VARCHAR(16))',
    `UPDATE sales SET status = 'closed' WHERE id = what AND status = 'unpaid';
    IF ROW_COUNT() > 0 THEN SELECT 'rows, before the error'; UPDATE shelf SET units = units + 1; END IF`,
  ),
  keepAllButOne: mysqlProcedure(
    'keep(what TEXT)',
    "INSERT INTO kept VALUES (what); IF what = 'order-7' THEN ROLLBACK; END IF",
  ),
};

const POSTGRESQL = {
  start: startPostgres,
  text: 'TEXT',
  time: 'TIMESTAMP(3)',
  instant: 'TIMESTAMPTZ(3)',
  unsigned: 'NUMERIC(20)',
  uuid: 'UUID',
  holdsNul: false,
  procedure: postgresProcedure,
  lockTable: (table) => `LOCK TABLE ${table}`,
  lockWaits: 'SELECT COUNT(*) FROM pg_locks WHERE NOT granted',
  // The victim of a deadlock is the transaction that first looks for one.
  outlastDeadlock: () => "SET LOCAL deadlock_timeout = '1h'",
  newDatabase: (name) => `CREATE DATABASE ${name}`,
  use: (name) => `\\connect ${name}\n`,
  connectionsMax: 8,
  unlessThere: 'ON CONFLICT DO NOTHING',
  jsonArray: 'json_build_array',
  hex: (column) => `encode(convert_to(${column}, 'UTF8'), 'hex')`,
  seconds: (column) => `extract(epoch FROM ${column})`,

  zone: 'timezone',
  utc: 'UTC',
  eightHoursEast: 'Asia/Shanghai',
  readOnly: 'default_transaction_read_only',
  idleTimeout: ['idle_session_timeout', '1s', '0'],
  shopsSessions: "SELECT pid FROM pg_stat_activity WHERE usename = 'shop'",
  serversErrors: [
    '25006',
    '40001',
    '40P01',
    '42501',
    '53100',
    '55P03',
    '57014',
    '58030',
    'XX001',
  ].map((state) => [state]),
  eventsError: ['P0001'],

  note: postgresProcedure('note(what TEXT)', 'INSERT INTO notes VALUES (what)'),
  write: postgresProcedure('put(what TEXT)', 'INSERT INTO written VALUES (what)'),
  raise: postgresProcedure(
    'make_trouble()',
    `FOR it IN SELECT * FROM trouble LOOP
      RAISE 'trouble % %', it.state, it.code USING ERRCODE = it.state;
    END LOOP`,
  ),
  stamp: (table) =>
    postgresProcedure(
      `stamp_${table}(a TIMESTAMP, b TIMESTAMPTZ)`,
      `INSERT INTO ${table} VALUES (a, b)`,
    ),
  closeSale: postgresProcedure(
    'close_sale(what TEXT)',
    `UPDATE sales SET status = 'closed' WHERE id = what AND status = 'unpaid';
    IF FOUND THEN UPDATE shelf SET units = units + 1; END IF`,
  ),
  keepAllButOne: postgresProcedure(
    'keep(what TEXT)',
    "INSERT INTO kept VALUES (what); IF what = 'order-7' THEN ROLLBACK; END IF",
  ),
};

/** `set` changes a setting for the shop's next sessions. */
export const DIALECTS = {
  MySQL: { ...MYSQL, set: setGlobal },
  MariaDB: { ...MYSQL, set: setGlobal, start: startMariaDb, readOnly: 'tx_read_only' },
  PostgreSQL: {
    ...POSTGRESQL,
    set: (database, name, value) => database.sql(`ALTER USER shop SET ${name} = '${value}'`),
  },
};

function setGlobal(database, name, value) {
  return database.sql(`SET GLOBAL ${name} = ${JSON.stringify(value)}`);
}
