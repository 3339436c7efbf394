import assert from 'node:assert/strict';
import { after, before, describe } from 'node:test';

import { FAILED, NOT_FOUND, USAGE, assertComplaints, session } from '../cli/support.mjs';
import { shownLine } from '../e2e/support/client.mjs';
import { assertFields } from '../e2e/support/helpers.mjs';
import { startMariaDb } from './support/mariadb.mjs';
import { startMySql } from './support/mysql.mjs';
import { startPostgres } from './support/postgres.mjs';
import { URL_PASSWORD } from './support/service.mjs';

const MYSQL_HANG_UP = `DELIMITER //
  CREATE FUNCTION hang_up() RETURNS INT BEGIN KILL CONNECTION CONNECTION_ID(); RETURN 0; END //`;

const DIALECTS = {
  MySQL: {
    start: () => startMySql(['--skip-log-bin']), // With one, it refuses such a function.
    time: 'DATETIME(3)',
    numbers: (count) => `JSON_TABLE(CONCAT('[0', REPEAT(',0', ${count - 1}), ']'), '$[*]'
      COLUMNS (n FOR ORDINALITY)) AS numbers`,
    dropAtLastRow: 'IF(n = 3000, hang_up(), n)',
    hangUp: MYSQL_HANG_UP,
  },
  MariaDB: {
    start: startMariaDb,
    time: 'DATETIME(3)',
    numbers: (count) => `(SELECT seq AS n FROM seq_1_to_${count}) AS numbers`,
    dropAtLastRow: 'IF(n = 3000, hang_up(), n)',
    hangUp: MYSQL_HANG_UP,
  },
  PostgreSQL: {
    start: () => startPostgres(["datestyle = 'SQL, DMY'"]),
    time: 'TIMESTAMP(3)',
    numbers: (count) => `generate_series(1, ${count}) AS n`,
    dropAtLastRow: 'CASE WHEN n = 3000 THEN hang_up() ELSE n END',
    hangUp: `CREATE FUNCTION hang_up() RETURNS INT LANGUAGE SQL
      AS 'SELECT pg_terminate_backend(pg_backend_pid())::int'`,
  },
};

const OPEN_ORDERS = `SELECT o.id, buyer, amount, create_time, sku, quantity
  FROM orders o LEFT JOIN order_items i ON i.order_id = o.id WHERE status = 0 ORDER BY o.id, sku DESC`;
const DEADLINE = "'2033-03-04T12:15:00Z' AS expires_at";

for (const [name, dialect] of Object.entries(DIALECTS)) {
  describe(`orders import from ${name}`, () => {
    let database;
    const from = (query, url = database.url) => ['--from', url, '--query', query];

    before(async () => {
      database = await dialect.start();
      await database.sql(`
        CREATE TABLE orders (
          id BIGINT, buyer TEXT, amount DECIMAL(12, 3), status INT, create_time ${dialect.time});
        CREATE TABLE order_items (order_id BIGINT, sku TEXT, quantity INT);
        INSERT INTO orders VALUES
          (9223372036854775807, '王芳🍵', 39.98, 0, '2033-03-04 17:15:00.250'),
          (9223372036854775806, NULL, NULL, 0, '2020-01-01 08:00:00'),
          (3, 'paid', 1, 1, '2033-03-04 17:15:00');
        INSERT INTO order_items VALUES
          (9223372036854775807, 'tea', 2), (9223372036854775807, 'cup', 1), (3, 'tea', 1)`);
      await database.sql(dialect.hangUp);
    });
    after(() => database?.stop());

    session('takes over the open orders of a join, once', async (shell, lapse) => {
      await lapse.addStock('tea', 5);
      await lapse.addStock('cup', 5);
      const command = 'orders import --expires-in 3h';
      await shell.fails(USAGE, /row 1: .* no time zone/, command, ...from(OPEN_ORDERS));

      const zoned = shell.with({ LAPSE_TIMEZONE: 'Asia/Shanghai', LAPSE_FROM: database.url });
      const run = () => zoned.record(command, '--query', OPEN_ORDERS);
      assertFields(await run(), { imported: 2, past_their_deadline: 1 });
      assertFields(await run(), { imported: 0, already_there: 2 });
      await lapse.assertOrder('9223372036854775807', {
        buyer: '王芳🍵',
        items: [shownLine('tea', 2), shownLine('cup')],
        amount: 3998,
        expires_at: '2033-03-04T12:15:00.250Z',
      });
      await lapse.assertOrder('9223372036854775806', {
        state: 'expired',
        buyer: null,
        amount: null,
      });
      await lapse.assertStock('tea', { held: 2 });
    });

    session(
      "tells the unpaid orders of a whole table by the table's own columns",
      async (shell, lapse) => {
        const command = 'orders import --expires-in 3h --timezone Asia/Shanghai';
        const table = 'SELECT id, create_time, status AS pay_status FROM orders';
        await shell.fails(USAGE, /2 "0", 1 "1"|1 "1", 2 "0"/, command, ...from(table));
        await shell.fails(NOT_FOUND, /3 skipped/, `${command} --state unpaid`, ...from(table));
        await shell.fails(NOT_FOUND, /no rows/, command, ...from(`${table} WHERE status = 9`));
        assert.deepEqual(await lapse.events(), []);

        await lapse.order('9223372036854775807', [], { expires_in: '1h' }).gives(201);
        const byTime = `SELECT id, create_time, CASE WHEN status = 1 THEN create_time END AS pay_time,
        status = 4 AS deleted FROM orders`;
        const counts = { imported: 1, already_there: 1, skipped: 1 };
        assertFields(await shell.record(command, ...from(byTime)), counts);
        await lapse.get('/v1/orders/3').isNotFound();
      },
    );

    session('takes many rows, or none if the last is bad or never comes', async (shell, lapse) => {
      const rows = (id) => from(`SELECT ${id} AS id, ${DEADLINE} FROM ${dialect.numbers(3000)}`);
      const stderr = await shell.fails(
        USAGE,
        /1 fault/,
        'orders import',
        ...rows('NULLIF(n, 3000)'),
      );
      assertComplaints(stderr, { 3000: /id is blank/ });
      await shell.fails(
        FAILED,
        /Nothing was changed/,
        'orders import',
        ...rows(dialect.dropAtLastRow),
      );
      assert.deepEqual(await lapse.events(), []);

      assertFields(await shell.record('orders import', ...rows('n')), { imported: 3000 });
      assert.equal((await lapse.list('orders')).length, 3000);
    });

    session("never changes the shop's tables", async (shell) => {
      const queries = [
        `DELETE FROM orders RETURNING id, ${DEADLINE}`,
        'DROP TABLE order_items',
        'COMMIT; DELETE FROM orders',
      ];
      for (const query of queries) {
        await shell.fails(USAGE, /cannot read from/, 'orders import', ...from(query));
      }
      assert.deepEqual(await database.sql('SELECT COUNT(*) FROM orders, order_items'), [['9']]);
    });

    session("gives the database's reason, and never the password", async (shell) => {
      await shell.fails(USAGE, /nowhere/, 'orders import', ...from('SELECT * FROM nowhere'));
      await shell.fails(USAGE, /no column holds id/, 'orders import', ...from('SELECT 1 AS one'));
      const wrong = from('SELECT 1', database.url.replace(URL_PASSWORD, 'hunter2'));
      const stderr = await shell.fails(FAILED, /denied|authentication/, 'orders import', ...wrong);
      assert.doesNotMatch(stderr, /hunter2/);
    });
  });
}
