// SIGHUP adds, changes and removes watches and outboxes, on a real database.
import assert from 'node:assert/strict';
import { describe, it } from 'node:test';

import { ids, times, until } from '../e2e/support/helpers.mjs';
import { changesIn, reload } from '../e2e/support/reload.mjs';
import { runLapse, serve } from '../e2e/support/server.mjs';
import { awaitCaughtUp } from '../e2e/support/subscriptions.mjs';
import { useDatabase } from '../stores/support/databases.mjs';
import { assertNoPassword } from '../stores/support/nodes.mjs';
import { startMariaDb } from './support/mariadb.mjs';
import { freshName } from './support/service.mjs';

const NONE = '[server]\n';

describe('a reload, with sources in MariaDB', () => {
  const database = useDatabase(startMariaDb);
  const column = async (query) => (await database().sql(query)).flat();
  const connections = () =>
    column("SELECT id FROM information_schema.processlist WHERE user = 'shop' ORDER BY id");
  const awaitNoConnection = () =>
    until('lapse has no connection', async () => (await connections()).length === 0);

  /** Orders that a watch closes. It counts each close in `returned`. */
  async function createOrders() {
    const table = freshName();
    await database().sql(`CREATE TABLE ${table} (id INT PRIMARY KEY, at DATETIME(3),
      state VARCHAR(10) DEFAULT 'unpaid', returned INT DEFAULT 0)`);
    return {
      add: (...rows) =>
        database().sql(
          `INSERT INTO ${table} (id, at) VALUES ${rows.map((id) => `(${id}, NOW(3))`)}`,
        ),
      watch: (state, more = '') => `[watch w]
url = ${database().url}
every = 100ms
query = SELECT id, at FROM ${table} WHERE state = 'unpaid'
statement = UPDATE ${table} SET state = '${state}' WHERE id = :payload.id AND state = 'unpaid'
then = UPDATE ${table} SET returned = returned + 1 WHERE id = :payload.id
${more}\n`,
      states: () => column(`SELECT CONCAT(state, ' ', returned) FROM ${table} ORDER BY id`),
      awaitClosed: () =>
        until('no order is unpaid', async () => {
          return (await column(`SELECT id FROM ${table} WHERE state = 'unpaid'`)).length === 0;
        }),
    };
  }

  it('a watch is added, changed, removed and put back', async (test) => {
    const orders = await createOrders();
    const lapse = await serve(test, { config: NONE });
    const step = async (config, change, row) => {
      assert.deepEqual(changesIn(await reload(lapse, config)), [
        `[subscription w] was ${change}`,
        `[watch w] was ${change}`,
      ]);
      await orders.add(row);
    };
    await orders.add(1);
    await step(orders.watch('closed'), 'added', 2);
    await orders.awaitClosed();
    await step(orders.watch('expired'), 'changed: statement', 3);
    await orders.awaitClosed();
    await step(NONE, 'removed', 4);
    await awaitNoConnection();
    await lapse.get('/v1/watches/w').gives(200, { fired: 3 });
    await step(orders.watch('late'), 'added', 5);
    await orders.awaitClosed();

    const expected = ['closed 1', 'closed 1', 'expired 1', 'late 1', 'late 1'];
    assert.deepEqual(await orders.states(), expected);
    assertNoPassword(lapse.log);
  });

  it('a watch that is unchanged keeps its connections', async (test) => {
    await awaitNoConnection();
    const orders = await createOrders();
    const lapse = await serve(test, { config: orders.watch('closed') });
    await orders.add(1);
    await orders.awaitClosed();
    const before = await connections();

    await reload(lapse, `[namespace a]\n[server]\nretention = 9d\n${orders.watch('closed')}`);
    await orders.add(2);
    await orders.awaitClosed();
    assert.deepEqual(await connections(), before);
  });

  it('a watch that changes again and again closes each row once', async (test) => {
    const orders = await createOrders();
    const config = (round) => orders.watch('closed', `rate = ${1000 + round}\nbackoff = ${round}s`);
    const lapse = await serve(test, { config: config(1) });
    for (let round = 0; round < 10; round++) {
      await orders.add(...times(200, (n) => 200 * round + n));
      await reload(lapse, config(round + 2));
    }
    await orders.awaitClosed();
    await awaitCaughtUp(lapse, 'w', { delivered: 2000, dead: 0 });
    assert.deepEqual([...new Set(await orders.states())], ['closed 1']);
  });

  it('an outbox is added, moved to a new namespace, and removed', async (test) => {
    const table = freshName();
    await database().sql((await runLapse('outbox', 'schema', 'mysql', '--table', table)).stdout);
    const outbox = `[outbox o]\nurl = ${database().url}\ntable = ${table}\n`;
    const lapse = await serve(test, { config: NONE });
    const place = async (id) => {
      await database().sql(
        `INSERT INTO ${table} (method, path, body) VALUES ('POST', '/v1/orders', '{"id": "${id}"}')`,
      );
      await until('it is made', async () => (await column(`SELECT id FROM ${table}`)).length === 0);
    };
    await reload(lapse, outbox);
    await place('first');
    await reload(lapse, `${outbox}namespace = outlet\n[namespace outlet]\n`);
    await place('second');
    assert.deepEqual(ids(await lapse.list('orders')), ['first']);
    assert.deepEqual(ids(await lapse.inNamespace('outlet').list('orders')), ['second']);
    await reload(lapse, NONE);
    await awaitNoConnection();
  });
});
