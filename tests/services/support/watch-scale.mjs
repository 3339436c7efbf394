// Backlogs, shards, and what `lapse watch try` says of them.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { it } from 'node:test';

import {
  HOUR,
  MINUTE,
  SECOND,
  assertFields,
  between,
  iso,
  times,
  until,
} from '../../e2e/support/helpers.mjs';
import { Server } from '../../e2e/support/server.mjs';
import { awaitCaughtUp } from '../../e2e/support/subscriptions.mjs';
import { freshName } from './service.mjs';
import { awaitError, awaitFired, awaitIds, awaitWatch } from './watch-shop.mjs';

function tryWatch(shop, test, settings) {
  const lapse = new Server(test);
  writeFileSync(join(lapse.folder, 'try.ini'), shop.config({ shop: settings }));
  return lapse.run(['watch', 'try', 'shop', '--config', 'try.ini']);
}

function backlogTests(shop, dialect) {
  it('works off a backlog at its rate, while fresh rows overtake it', async (test) => {
    const start = Date.now() - HOUR;
    const { table, ...settings } = await shop.orders(
      test,
      times(3000, (id) => [id, start + id]),
    );
    const lapse = await shop.serve(test, { ...settings, rate: 50, every: '5s' });
    await awaitWatch(lapse, (watch) => watch.backlog && watch.fired >= 50);
    await shop.sql(shop.insert(table, [[-1, Date.now() + SECOND]]));
    await shop.awaitNone(table, "id = -1 AND status = 'unpaid'");
    const fired = (await awaitFired(lapse, 1)).filter((task) => task.data.id >= 0);
    const seconds = between(fired[0].fired_at, fired.at(-1).fired_at) / SECOND;
    assert.ok(
      fired.length < 3000 && fired.length <= 50 * seconds + 25,
      `${fired.length} in ${seconds} s`,
    );
    assert.deepEqual(
      fired.map((task) => task.data.id),
      times(fired.length, Number),
    );
  });

  it('pages through rows that share a time, in seconds and in milliseconds', async (test) => {
    const [table, second] = [freshName(), Math.floor(Date.now() / SECOND) - 3600];
    const at = (n) => [second, second + 1, second + 1, second * SECOND][n % 4];
    await shop.load(
      test,
      `CREATE TABLE ${table} (id VARCHAR(16) PRIMARY KEY, at BIGINT);
      INSERT INTO ${table} VALUES ${times(4400, (n) => `('no-${n}', ${at(n)})`)}`,
    );
    const query = `SELECT * FROM ${table}`;
    assert.match((await tryWatch(shop, test, { query })).stdout, /^Overdue +4400,/);
    const lapse = await shop.serve(test, { query, rate: 100_000 });
    assertFields(await awaitWatch(lapse, (watch) => watch.fired >= 4400 && !watch.backlog), {
      fired: 4400,
    });
  });

  it('reads each row of a backlog about once, though its id is not the primary key', async (test) => {
    const start = Date.now() - HOUR;
    const { table, query } = await shop.orders(
      test,
      times(10_000, (id) => [id, start + id]),
    );
    await shop.sql(`ALTER TABLE ${table} ADD number INT UNIQUE; UPDATE ${table} SET number = -id;
      CREATE INDEX ${table}_covering ON ${table} (status, due, closed_at, number);
      ${dialect.analyze} ${table}`);
    const rowsRead = async () =>
      (await shop.sql(dialect.rowsRead(table))).reduce((sum, [, count]) => sum + Number(count), 0);
    await until('all is counted', async () => (await rowsRead()) >= 10_000);
    const before = await rowsRead();
    const { stdout } = await tryWatch(shop, test, { query: query.replace('id', 'number AS id') });
    assert.match(stdout, /^Overdue +10000,/);
    await until('all is counted', async () => (await rowsRead()) - before >= 10_000);
    const count = (await rowsRead()) - before;
    assert.ok(count < 30_000, `${count} rows were read`);
  });
}

function shardTests(shop, dialect) {
  it('serves many tables through a few connections', async (test) => {
    const [name, now] = [freshName(), Date.now()];
    const shards = times(12, (n) => `${n}`.padStart(2, '0'));
    const tables = shards.map((shard) => `${name}_${shard}`);
    await shop.load(
      test,
      tables
        .map(
          (table) => `CREATE TABLE ${table} (id INT, at BIGINT);
      INSERT INTO ${table} VALUES (1, ${now}), (2, ${now + HOUR})`,
        )
        .join(';'),
    );
    await until('no session is left', async () => (await shop.sessions()).length === 0);
    const lapse = await shop.serve(test, {
      shards: '00..11',
      query: `SELECT id, at FROM ${name}_{shard}`,
      statement: `DELETE FROM ${name}_{shard} WHERE id = :payload.id`,
    });
    assert.deepEqual((await awaitFired(lapse, 12)).map((task) => task.shard).sort(), shards);
    await awaitCaughtUp(lapse, 'shop', { dead: 0, delivered: 12 });
    const left = await shop.column(
      tables.map((table) => `SELECT id FROM ${table}`).join(' UNION ALL '),
    );
    assert.deepEqual(
      left,
      times(12, () => '2'),
    );
    assert.ok((await shop.sessions()).length <= 3);
  });

  it('serves many databases, and names those that are missing', async (test) => {
    const name = freshName();
    const present = ['d', 'e', 'f'].map((shard) => `${name}_${shard}`);
    for (const database of present) {
      await shop.sql(dialect.newDatabase(database));
      await shop.load(
        test,
        `${dialect.use(database)}CREATE TABLE orders (id INT, at BIGINT);
        INSERT INTO orders VALUES (1, ${Date.now()}), (2, NULL)`,
      );
    }
    const lapse = await shop.serve(test, {
      shards: 'a, b, c, d, e, f',
      url: shop.database.url.replace(/\w+$/, `${name}_{shard}`),
      query: 'SELECT id, at FROM orders',
      statement: 'UPDATE orders SET id = 3 WHERE id = :payload.id',
    });
    await awaitError(lapse, new RegExp(`^shard ([abc]): .*${name}_\\1`));
    // Each row fires again under the id that the statement gave it, in its own database.
    const fired = (await awaitFired(lapse, 6)).map((task) => task.shard + task.data.id);
    assert.deepEqual(fired.sort(), ['d1', 'd3', 'e1', 'e3', 'f1', 'f3']);
  });
}

function trialTests(shop, dialect) {
  it('is tried without changing anything', async (test) => {
    const start = Date.now() - 10.5 * HOUR;
    const { table, ...settings } = await shop.orders(
      test,
      times(3000, (id) => [id, start + id * HOUR]),
    );
    await shop.sql(
      `UPDATE ${table} SET status = 'paid' WHERE id % 2 = 1; ${dialect.analyze} ${table}`,
    );
    const { code, stdout } = await tryWatch(shop, test, { ...settings, after: '1m' });
    const row = (id, span) => `  ${iso(start + id * HOUR + MINUTE)}  ${span}  id ${id}\n`;
    assert.equal(code, 0);
    assert.match(
      stdout,
      new RegExp(
        `^Overdue  6, which would fire at up to 1000 a second. The oldest and the newest:\n` +
          `${row(0, '10h \\d+m ago')}${row(10, '\\d+m \\d+s ago')}` +
          `Next\n${times(10, (n) => row(12 + 2 * n, 'in \\d+h \\d+m')).join('')}` +
          `Zone     None is needed: \`at\` is an instant\nIndex    ${table}_due\n` +
          `By id    (PRIMARY|${table}_pkey)\n(Clock .*\n)?Nothing was changed, and no statement was run.\n$`,
      ),
    );
    await shop.awaitNone(table, "status = 'closed'");
  });

  it('shows in a trial the zone, a missing index, and a row that would not fire', async (test) => {
    const table = freshName();
    await shop.sql(`CREATE TABLE ${table} (id INT, at ${dialect.time}, micros BIGINT);
      INSERT INTO ${table} VALUES (7, '2020-11-11 08:00', ${Date.now()}000), (7, '2020-11-11 09:00', NULL)`);
    const trial = await tryWatch(shop, test, {
      query: `SELECT * FROM ${table}`,
      timezone: '+08:00',
    });
    assert.match(trial.stdout, /2020-11-11T00:00:00.000Z[^]*Zone +\+08:00, now UTC\+08:00\n/);
    assert.match(
      trial.stdout,
      new RegExp(`each pass reads all of ${table}[^]*each firing reads all of ${table}`),
    );
    assert.match(trial.stderr, /the row "7" is in the result more than once/);
    const micros = await tryWatch(shop, test, { query: `SELECT id, micros AS at FROM ${table}` });
    assert.match(micros.stderr, /the row "7" .* too large for Unix seconds or milliseconds/);
    assert.deepEqual([trial.code, micros.code], [1, 1]);
  });

  it('shows in a trial an index that leads through the paid rows, and a zone to suspect', async (test) => {
    const start = Date.now() - 10 * HOUR;
    const rows = times(20_000, (id) => [id, start + id * SECOND]);
    const { table, query } = await shop.orders(test, rows);
    await shop.sql(`UPDATE ${table} SET status = 'paid' WHERE id % 10 > 0;
      DROP INDEX ${table}_due ${dialect.isMysql ? `ON ${table}` : ''};
      CREATE INDEX ${table}_at ON ${table} (due); ${dialect.analyze} ${table}`);
    const { stdout } = await tryWatch(shop, test, { query, after: '30m' });
    assert.match(stdout, /^Index +(None: each pass reads all|\w+_at, but .* read \d{4,} other)/m);
    assert.match(stdout, /^Next +None. If a row was written in the last 30m.*another zone/m);
  });

  it('finds in a trial what the database would refuse of the statements', async (test) => {
    const { table, query, statement } = await shop.orders(test, [[1, Date.now()]]);
    const refusal = async (settings) => {
      const { code, stderr } = await tryWatch(shop, test, { query, statement, ...settings });
      return `${code} ${stderr}`;
    };
    const sound = `UPDATE ${table} SET due = NULL WHERE id = :payload.id + :payload.id`;
    assert.equal(await refusal({ then: sound }), '0 ');
    assert.match(
      await refusal({ then: [sound, `UPDATE ${table} SET usd = 0 WHERE id = :payload.id`] }),
      /^1 lapse: statement: then 2: .*usd/,
    );
    await shop.sql(dialect.addReader(`${table}_reader`, table));
    const url = shop.database.url.replace('//shop:', `//${table}_reader:`);
    assert.match(await refusal({ url }), /^1 lapse: statement: .*denied/);
    await shop.awaitNone(table, "status = 'closed'");
  });

  it('fails while its statement does, and runs no `then` before one that is misspelt', async (test) => {
    const { table, query, statement } = await shop.orders(test, [[1, Date.now()]]);
    await shop.sql(`CREATE TABLE ${table}_stock (units INT) ${dialect.isMysql ? 'ENGINE MyISAM' : ''};
      INSERT INTO ${table}_stock VALUES (0)`);
    const then = [`UPDATE ${table}_stock SET units = units + 1`, `UPDATE ${table} SET used = 0`];
    const lapse = await shop.serve(test, { query, statement, then, backoff: '10ms' });
    await awaitError(lapse, /^statement: then 2: .*used/);
    await shop.sql(`ALTER TABLE ${table} ADD used INT`);
    await shop.awaitNone(table);
    await awaitWatch(lapse, (watch) => watch.state === 'running');
    assert.deepEqual(await shop.column(`SELECT units FROM ${table}_stock`), ['1']);
  });

  it('lets no function in its query write', async (test) => {
    const { table, query } = await shop.orders(test, [[1, Date.now()]]);
    await shop.sql(dialect.addFunction(`wipe_${table}`, `DELETE FROM ${table}`));
    const other = await shop.orders(test, [[1, Date.now()]]);
    const { code, stderr } = await tryWatch(shop, test, {
      query: `${other.query} AND wipe_${table}() = 1`,
    });
    assert.equal(code, 1);
    assert.match(stderr, /read.only/i);
    assert.deepEqual(await awaitIds(await shop.serve(test, { query }), 1), [1]);
  });
}

export function watchScaleTests(shop) {
  backlogTests(shop, shop.dialect);
  shardTests(shop, shop.dialect);
  trialTests(shop, shop.dialect);
}
