import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { userInfo } from 'node:os';

import { MariaDb } from './mariadb.mjs';
import { PASSWORD, URL_PASSWORD, freePort, projectPath, run } from './service.mjs';

const MYSQLD = projectPath('build/mysql/bin/mysqld');

/**
 * `url` leads to the empty database `shop`, as a user with a password. Its certificate is the one
 * that it makes for itself, which names no host, and whose authority is in `authorityFile`.
 */
export async function startMySql(flags = []) {
  assert.ok(existsSync(MYSQLD), 'MySQL is missing: scripts/test targets installs it');
  const database = new MariaDb(); // MariaDB's client speaks to it too.
  const port = await freePort();
  const common = [
    ...['--no-defaults', `--user=${userInfo().username}`, `--datadir=${database.path('data')}`],
    ...[`--tmpdir=${database.folder}`, '--innodb-redo-log-capacity=32M'],
  ];
  Object.assign(database, {
    port,
    url: `mysql://shop:${URL_PASSWORD}@127.0.0.1:${port}/shop`,
    authorityFile: database.path('data/ca.pem'),
  });
  await run(MYSQLD, [...common, '--initialize-insecure']);
  await database.launch(
    MYSQLD,
    [
      ...[...common, '--bind-address=127.0.0.1', `--port=${port}`, '--mysqlx=OFF'],
      ...[`--socket=${database.path('sock')}`, `--pid-file=${database.path('pid')}`],
      ...['--character-set-server=utf8mb4', '--performance-schema=OFF', ...flags],
    ],
    { ready: () => database.sql('SELECT 1', 'mysql') },
  );
  await database.sql(
    `CREATE DATABASE shop; CREATE USER shop IDENTIFIED BY '${PASSWORD}'; GRANT ALL ON shop.* TO shop`,
    'mysql',
  );
  return database;
}
