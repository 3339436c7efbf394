// A shop whose orders end paid or closed, with its stock right, whatever fails meanwhile.
import assert from 'node:assert/strict';
import { randomInt } from 'node:crypto';
import { it } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';

import { SECOND, assertFields, ids, inParallel, times, until } from '../../e2e/support/helpers.mjs';
import { awaitCaughtUp } from '../../e2e/support/subscriptions.mjs';
import { freshStore } from '../../stores/support/databases.mjs';
import { assertNoPassword } from '../../stores/support/nodes.mjs';
import { UNFORGIVING } from './sql-shop.mjs';
import { awaitError, awaitFired, awaitPass, awaitWatch } from './watch-shop.mjs';

/** Orders that each hold a unit of one of five SKUs. A lease on a delivery follows `timeout`. */
async function openTill(shop, test) {
  const { table, query, statement } = await shop.orders(test);
  await shop.sql(`ALTER TABLE ${table} ADD payments INT DEFAULT 0;
    CREATE TABLE ${table}_skus (sku INT PRIMARY KEY, returned INT DEFAULT 0);
    INSERT INTO ${table}_skus (sku) VALUES (0), (1), (2), (3), (4)`);
  let placed = 0;
  return {
    table,
    settings: {
      ...{ query: query.replace('id,', 'id, id % 5 AS sku,'), statement, ...UNFORGIVING },
      then: `UPDATE ${table}_skus SET returned = returned + 1 WHERE sku = :payload.sku`,
      timeout: '2s',
    },

    /** Places orders that fall due evenly over the coming span. Gives them as `[id, at]`. */
    async place(count, spanMs) {
      const start = Date.now();
      const rows = times(count, (n) => [++placed, start + Math.floor((n * spanMs) / count)]);
      await shop.sql(shop.insert(table, rows));
      return rows;
    },

    pay: (id) => `UPDATE ${table} SET status = 'paid', payments = payments + 1
      WHERE id = ${id} AND status = 'unpaid'`,

    /** Waits until no order is open, and checks the books. Gives how many are closed. */
    async audit(lapse) {
      await shop.awaitNone(table);
      await awaitCaughtUp(lapse, 'shop', { dead: 0 });
      const wrong = `SELECT id FROM ${table} WHERE closed_at < due OR
        payments + CASE WHEN closed_at IS NULL THEN 0 ELSE 1 END <> 1`;
      assert.deepEqual(await shop.column(wrong), []);
      const counts = await shop.sql(`SELECT returned,
        (SELECT COUNT(*) FROM ${table} WHERE id % 5 = sku AND status = 'closed') FROM ${table}_skus`);
      counts.forEach(([returned, closed]) => assert.equal(returned, closed));
      const fired = (await awaitFired(lapse, 1)).map((task) => task.data);
      assert.equal(new Set(ids(fired)).size, fired.length);
      return counts.reduce((sum, [, closed]) => sum + Number(closed), 0);
    },
  };
}

function raceTests(shop) {
  it('lets a payment that is under way win if it commits, and lose if not', async (test) => {
    const till = await openTill(shop, test);
    await till.place(2, 0);
    const [winner, loser] = [shop.session(test), shop.session(test)];
    await winner(`BEGIN; ${till.pay(1)}`);
    await loser(`BEGIN; ${till.pay(2)}`);
    const lapse = await shop.serve(test, till.settings);
    await awaitFired(lapse, 2);
    await awaitPass(lapse);
    await winner('COMMIT');
    await loser('ROLLBACK');
    await till.audit(lapse);
    const statuses = await shop.column(`SELECT status FROM ${till.table} ORDER BY id`);
    assert.deepEqual(statuses, ['paid', 'closed']);
  });

  it('leaves each order paid or closed when payments come at the deadline', async (test) => {
    const till = await openTill(shop, test);
    const lapse = await shop.serve(test, till.settings);
    const buyer = shop.session(test);
    for (const [id, at] of await till.place(60, 3 * SECOND)) {
      await sleep(at + (id % 30) - 10 - Date.now());
      await buyer(till.pay(id));
    }
    await shop.sql(shop.insert(till.table, [[0, Date.now()]]));
    test.diagnostic(`${(await till.audit(lapse)) - 1} of 60 lost the race`);
  });

  it('waits out a deadlock with the shop', async (test) => {
    const till = await openTill(shop, test);
    await till.place(1, 0);
    const clerk = shop.session(test);
    // MySQL ends the transaction that has done less, and PostgreSQL the first to look.
    await clerk(`${shop.dialect.bePatient}; BEGIN; UPDATE ${till.table}_skus SET returned = 9;
      UPDATE ${till.table}_skus SET returned = 0`);
    const lapse = await shop.serve(test, { ...till.settings, timeout: '30s' });
    await until('it waits for the stock', async () => {
      return `${await shop.sql(shop.dialect.waiting(`${till.table}_skus`))}` === '1';
    });
    await clerk(`UPDATE ${till.table} SET payments = 0; COMMIT`);
    assert.equal(await till.audit(lapse), 1);
  });
}

function failureTests(shop) {
  it('closes each order once, though it is killed again and again', async (test) => {
    const till = await openTill(shop, test);
    const lapse = await shop.serve(test, till.settings);
    for (let round = 0; round < 8; round++) {
      await till.place(50, 400);
      await sleep(randomInt(400));
      await lapse.crashAndRestart();
    }
    assert.equal(await till.audit(lapse), 400);
  });

  it('closes each order once, though its connections are dropped', async (test) => {
    const till = await openTill(shop, test);
    const lapse = await shop.serve(test, till.settings);
    for (let round = 0; round < 6; round++) {
      await till.place(50, 400);
      await sleep(randomInt(300));
      await shop.dropConnections();
    }
    assert.equal(await till.audit(lapse), 300);
  });

  it('takes a connection that was closed as idle for no error', async (test) => {
    const { table, query } = await shop.orders(test, [[1, Date.now()]]);
    await shop.set(test, ...shop.dialect.idleTimeout);
    const lapse = await shop.serve(test, { query, every: '2s' });
    await awaitFired(lapse, 1);
    await until('it has hung up', async () => (await shop.sessions()).length === 0);
    await shop.sql(shop.insert(table, [[2, Date.now()]]));
    assertFields(await awaitWatch(lapse, (watch) => watch.fired === 2), { last_error: null });
  });

  it('closes each order once, though the database stalls and then dies', async (test) => {
    const till = await openTill(shop, test);
    const lapse = await shop.serve(test, till.settings);
    await till.place(300, 6 * SECOND);
    await awaitFired(lapse, 10);
    shop.database.stall();
    await awaitError(lapse, /./);
    shop.database.unstall();
    await awaitWatch(lapse, (watch) => watch.state === 'running');
    await till.place(100, 2 * SECOND);
    await shop.database.kill();
    await awaitError(lapse, /connect/);
    await shop.restart();
    assert.equal(await till.audit(lapse), 400);
    await awaitWatch(lapse, (watch) => watch.state === 'running');
    assertNoPassword(lapse.log);
  });

  it('closes each order once on three nodes, whose reader is killed', async (test) => {
    const till = await openTill(shop, test);
    const store = freshStore(shop.database);
    const start = () => shop.serve(test, till.settings, { store });
    const reader = await start();
    const others = await inParallel(2, start);
    await till.place(300, 3 * SECOND);
    await awaitFired(reader, randomInt(1, 200));
    await reader.kill();
    assert.equal(await till.audit(others[0]), 300);
    await others[0].stop();
    await till.place(100, SECOND);
    assert.equal(await till.audit(others[1]), 400);
  });
}

export function watchFaultTests(shop) {
  raceTests(shop);
  failureTests(shop);
}
