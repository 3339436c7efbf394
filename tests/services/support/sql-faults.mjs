// What a database target does when its statement or its server fails.
import assert from 'node:assert/strict';
import { it } from 'node:test';

import { until } from '../../e2e/support/helpers.mjs';
import { awaitCaughtUp, awaitCause, makeEvents } from '../../e2e/support/subscriptions.mjs';
import { UNFORGIVING } from './sql-shop.mjs';

function wholeOrNothingTests(dialect, subscribe, database) {
  const sql = (text) => database().sql(text);

  it('applies a procedure whole or not at all, and gives its real error', async (test) => {
    await sql(`CREATE TABLE sales (id VARCHAR(16), status VARCHAR(16));
      CREATE TABLE shelf (units INT, CONSTRAINT shelf_is_full CHECK (units <= 1));
      INSERT INTO sales VALUES ('sale-0', 'unpaid'); INSERT INTO shelf VALUES (1)`);
    await sql(dialect.closeSale);
    const state = () => sql('SELECT status, units FROM sales, shelf');
    const { lapse } = await subscribe(test, {
      ...{ statement: 'CALL close_sale(:subject)', max_attempts: 2, backoff: '1ms' },
    });
    await makeEvents(lapse, 'sale', 1);
    await awaitCaughtUp(lapse, 'shop', { dead: 1, delivered: 0 });
    await makeEvents(lapse, 'unknown', 1);
    const { last_error } = await awaitCaughtUp(lapse, 'shop', { dead: 1, delivered: 1 });
    assert.match(last_error, /shelf_is_full/);
    assert.deepEqual(await state(), [['unpaid', '1']]);

    await sql('UPDATE shelf SET units = 0');
    await lapse.post('/v1/subscriptions/shop/replay', {}).gives(200);
    await until('it is replayed', async () => `${await state()}` === 'closed,1');
  });

  it("lets no procedure's own ROLLBACK undo other events", async (test) => {
    await sql('CREATE TABLE kept (id VARCHAR(16))');
    await sql(dialect.keepAllButOne);
    const { lapse } = await subscribe(test, { statement: 'CALL keep(:subject)' });
    await makeEvents(lapse, 'order', 20);
    await awaitCaughtUp(lapse, 'shop', { dead: 0, delivered: 20 });
    assert.deepEqual(await sql('SELECT COUNT(*), COUNT(DISTINCT id) FROM kept'), [['19', '19']]);
  });
}

function blameTests(dialect, subscribe, database) {
  const sql = (text) => database().sql(text);

  it('blames no event for a server that is read-only', async (test) => {
    await sql('CREATE TABLE written (id VARCHAR(16))');
    await sql(dialect.write);
    const { lapse } = await subscribe(test, { statement: 'CALL put(:subject)', ...UNFORGIVING });
    await dialect.set(database(), dialect.readOnly, 'on');
    test.after(() => dialect.set(database(), dialect.readOnly, 'off'));
    await makeEvents(lapse, 'order', 1);
    await awaitCause(lapse, 'shop', /read.only/i);
    await dialect.set(database(), dialect.readOnly, 'off');
    await awaitCaughtUp(lapse, 'shop', { dead: 0, delivered: 1 });
  });

  it('fails no attempt on a connection that was closed as idle', async (test) => {
    const [name, brief, usual] = dialect.idleTimeout;
    await dialect.set(database(), name, brief);
    test.after(() => dialect.set(database(), name, usual));
    const { lapse } = await subscribe(test, UNFORGIVING);
    await makeEvents(lapse, 'before', 1);
    await awaitCaughtUp(lapse, 'shop');
    await until('it has hung up', async () => (await sql(dialect.shopsSessions)).length === 0);
    await makeEvents(lapse, 'after', 1);
    await awaitCaughtUp(lapse, 'shop', { dead: 0, delivered: 2, last_error: null });
  });

  // Most of these cannot be brought about in a test, so a procedure raises them.
  it("tells the server's other errors from the event's", async (test) => {
    await sql('CREATE TABLE trouble (state CHAR(5), code INT)');
    await sql(dialect.raise);
    const { lapse } = await subscribe(test, { statement: 'CALL make_trouble()', ...UNFORGIVING });
    const meet = async ([state, code = 0]) => {
      await sql(`INSERT INTO trouble VALUES ('${state}', ${code})`);
      await makeEvents(lapse, `${state}-${code}`, 1);
      await awaitCause(lapse, 'shop', new RegExp(`trouble ${state} ${code}$`));
      await sql('DELETE FROM trouble');
    };
    for (const error of dialect.serversErrors) {
      await meet(error);
      await awaitCaughtUp(lapse, 'shop', { dead: 0 });
    }
    await meet(dialect.eventsError);
    await awaitCaughtUp(lapse, 'shop', { dead: 1, delivered: dialect.serversErrors.length });
  });
}

export function sqlFaultTests(...context) {
  wholeOrNothingTests(...context);
  blameTests(...context);
}
