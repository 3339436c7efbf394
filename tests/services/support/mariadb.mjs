import { userInfo } from 'node:os';

import { loopbackCertificate } from '../../e2e/support/doubles/keys.mjs';
import { PASSWORD, Service, URL_PASSWORD, freePort, run } from './service.mjs';
import { openSession } from './session.mjs';

export class MariaDb extends Service {
  /** Teaches it one of the system's time zones. */
  async loadZone(name) {
    const script = await run('mariadb-tzinfo-to-sql', [`/usr/share/zoneinfo/${name}`, name]);
    // MySQL takes the rows, and not the rest.
    await this.sql(script.match(/^(INSERT|SET @time_zone_id)[^;]*;/gm).join(''), 'mysql');
  }

  #clientFlags() {
    const login = ['--no-defaults', '-h127.0.0.1', `-P${this.port}`, '-uroot'];
    return [...login, '-NBr', '--default-character-set=utf8mb4'];
  }

  session(test) {
    return openSession(test, 'mariadb', [...this.#clientFlags(), '--unbuffered', 'shop']);
  }

  /** Runs SQL as root. Gives a list of rows, each a list of texts; none may hold a tab or a line break. */
  async sql(text, database = 'shop') {
    const output = await run('mariadb', [...this.#clientFlags(), '-e', text, database]);
    return output
      .split('\n')
      .slice(0, -1)
      .map((row) => row.split('\t'));
  }
}

/** `url` leads to the empty database `shop`, as a user with a password. */
export async function startMariaDb(flags = []) {
  const database = new MariaDb();
  const port = await freePort();
  const { certificateFile, privateKeyFile } = loopbackCertificate();
  const common = [
    '--no-defaults',
    `--datadir=${database.path('data')}`,
    `--tmpdir=${database.folder}`, // A start, even the installer's, deletes the tables that it finds there.
    '--innodb-log-file-size=32M',
  ];
  Object.assign(database, { port, url: `mysql://shop:${URL_PASSWORD}@127.0.0.1:${port}/shop` });
  await run('mariadb-install-db', [
    ...common,
    '--auth-root-authentication-method=normal',
    '--skip-test-db',
  ]);
  await database.launch(
    '/usr/sbin/mariadbd',
    [
      ...[...common, `--user=${userInfo().username}`, '--bind-address=127.0.0.1', `--port=${port}`],
      ...[`--socket=${database.path('sock')}`, `--pid-file=${database.path('pid')}`],
      '--character-set-server=utf8mb4',
      ...[`--ssl-cert=${certificateFile}`, `--ssl-key=${privateKeyFile}`, ...flags],
    ],
    { ready: () => database.sql('SELECT 1', 'mysql') },
  );
  await database.sql(
    `CREATE DATABASE shop; GRANT ALL ON shop.* TO shop IDENTIFIED BY '${PASSWORD}'`,
    'mysql',
  );
  return database;
}
