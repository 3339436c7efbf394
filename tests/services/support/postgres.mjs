import { appendFileSync, chownSync, copyFileSync, readdirSync } from 'node:fs';

import { loopbackCertificate } from '../../e2e/support/doubles/keys.mjs';
import { until } from '../../e2e/support/helpers.mjs';
import { PASSWORD, Service, URL_PASSWORD, freePort, run } from './service.mjs';
import { openSession } from './session.mjs';

const NEWEST = Math.max(...readdirSync('/usr/lib/postgresql').map(Number));
const program = (name) => `/usr/lib/postgresql/${NEWEST}/bin/${name}`;

/** PostgreSQL refuses to run as root. */
async function owner() {
  const id = async (flag) => Number(await run('id', [flag, 'postgres']));
  return process.getuid() === 0 ? { uid: await id('-u'), gid: await id('-g') } : {};
}

export class Postgres extends Service {
  #clientFlags() {
    return ['-XAtq', '-F', '\t', `postgres://postgres@127.0.0.1:${this.port}/postgres`];
  }

  session(test) {
    return openSession(test, program('psql'), ['-vON_ERROR_STOP=1', ...this.#clientFlags()]);
  }

  /** Runs SQL as the superuser. Gives a list of rows, each a list of texts; none may hold a tab or a line break. */
  async sql(text) {
    const output = await run(program('psql'), ['-c', text, ...this.#clientFlags()]);
    return output
      .split('\n')
      .slice(0, -1)
      .map((row) => row.split('\t'));
  }

  /** `makeData` is the program and arguments that fill the folder `data`. */
  async create([name, ...args], lines) {
    const user = await owner();
    chownSync(this.folder, user.uid ?? -1, user.gid ?? -1);
    this.port = await freePort();
    this.url = `postgres://shop:${URL_PASSWORD}@127.0.0.1:${this.port}/postgres`;
    await run(program(name), ['-D', 'data', '--no-sync', ...args], { cwd: this.folder, ...user });
    this.write('data/pg_hba.conf', [
      'host all,replication postgres 127.0.0.1/32 trust',
      'host all all 127.0.0.1/32 scram-sha-256',
    ]);
    const settings = [
      "listen_addresses = '127.0.0.1'",
      "unix_socket_directories = ''",
      `port = ${this.port}`,
      ...lines,
    ];
    appendFileSync(this.path('data/postgresql.conf'), `${settings.join('\n')}\n`);
    return this.launch(program('postgres'), ['-D', 'data'], {
      ready: () => this.sql('SELECT 1'),
      ...user,
    });
  }

  /** Changes one of the server's settings, and waits until it has taken effect. */
  async set(name, value) {
    await this.sql(`ALTER SYSTEM SET ${name} = '${value}'`);
    await this.sql('SELECT pg_reload_conf()');
    await until('it has reloaded', async () => (await this.sql(`SHOW ${name}`))[0][0] === value);
  }

  /** Starts a standby that every commit waits for. */
  async addSynchronousStandby() {
    const source = `host=127.0.0.1 port=${this.port} user=postgres application_name=standby`;
    const standby = await new Postgres().create(
      ['pg_basebackup', '-d', source, '-R', '-c', 'fast'],
      ['wal_retrieve_retry_interval = 100'],
    );
    await this.sql("ALTER SYSTEM SET synchronous_standby_names = 'standby'");
    await this.sql('SELECT pg_reload_conf()');
    await until('the standby is synchronous', async () => {
      return (await this.sql('SELECT sync_state FROM pg_stat_replication')).flat().includes('sync');
    });
    return standby;
  }
}

/** `url` leads to an empty database, as a user with a password. */
export async function startPostgres(lines = []) {
  const database = await new Postgres().create(
    ['initdb', '-U', 'postgres', '-E', 'UTF8', '--locale=C'],
    lines,
  );
  await database.sql(`CREATE USER shop PASSWORD '${PASSWORD}' IN ROLE pg_read_all_data, pg_write_all_data;
    GRANT ALL ON SCHEMA public TO shop`);
  return database;
}

/** The same, with a certificate for loopback. */
export async function startPostgresWithTls() {
  const database = await startPostgres();
  const { certificateFile, privateKeyFile } = loopbackCertificate();
  const { uid = -1, gid = -1 } = await owner();
  for (const [from, to] of [
    [certificateFile, 'data/server.crt'],
    [privateKeyFile, 'data/server.key'],
  ]) {
    copyFileSync(from, database.path(to));
    chownSync(database.path(to), uid, gid);
  }
  await database.set('ssl', 'on');
  return database;
}
