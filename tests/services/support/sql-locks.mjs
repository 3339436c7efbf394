// What a database target does about the locks of the shop's own transactions.
import assert from 'node:assert/strict';
import { it } from 'node:test';

import {
  awaitCaughtUp,
  awaitCause,
  awaitFailures,
  awaitDelivered,
} from '../../e2e/support/subscriptions.mjs';
import { freshName } from './service.mjs';
import { awaitLockWaits, begin } from './sql-session.mjs';
import { UNFORGIVING, openShop, ordersFrom, send } from './sql-shop.mjs';

const LOCK_TIMEOUT = /lock (wait )?timeout/i;

export function sqlLockTests(dialect, subscribe, database) {
  const sql = (text) => database().sql(text);
  const lockRows = (test, table, where) =>
    begin(test, database(), `SELECT 1 FROM ${table} WHERE ${where} FOR UPDATE`);

  it('closes other orders while one is locked, and that one afterwards', async (test) => {
    const shop = await openShop(database(), 30);
    const { lapse } = await subscribe(test, { ...shop.settings, ...UNFORGIVING });
    const other = await lockRows(test, shop.orders, 'id = 5');
    await send(lapse, ordersFrom(1, 20));
    await awaitDelivered(lapse, 'shop', 19);
    const sessions = await sql(dialect.shopsSessions);

    // A failure that follows another event's success would count, if it were not a lock.
    await send(lapse, ordersFrom(21, 30));
    await awaitDelivered(lapse, 'shop', 29);
    assert.match((await awaitFailures(lapse, 'shop', 1)).last_error, LOCK_TIMEOUT);
    assert.deepEqual(await shop.returned(), [29, 29, 29]);
    await other.commit();
    await awaitCaughtUp(lapse, 'shop', { dead: 0, delivered: 30 });
    assert.deepEqual(await shop.returned(), [30, 30, 30]);
    assert.deepEqual(await sql(dialect.shopsSessions), sessions);
  });

  it('undoes the statement when a then meets a locked table', async (test) => {
    const shop = await openShop(database(), 1);
    const { lapse } = await subscribe(test, { ...shop.settings, ...UNFORGIVING });
    const other = await begin(test, database(), dialect.lockTable(shop.coupons));
    await send(lapse, ordersFrom(1, 1));
    assert.match((await awaitCause(lapse, 'shop', LOCK_TIMEOUT)).last_error, /^then 2: /);
    assert.deepEqual(await sql(`SELECT status FROM ${shop.orders}`), [['unpaid']]);
    await other.commit();
    await awaitCaughtUp(lapse, 'shop', { dead: 0, delivered: 1 });
    assert.deepEqual(await shop.returned(), [1, 1, 1]);
  });

  it('returns nothing for an order that is paid while the statement waits', async (test) => {
    const shop = await openShop(database(), 1);
    const { lapse } = await subscribe(test, { ...shop.settings, timeout: '10m' });
    const payment = await begin(test, database(), `UPDATE ${shop.orders} SET status = 'paid'`);
    await send(lapse, ordersFrom(1, 1));
    await awaitLockWaits(dialect, database(), 1);
    await payment.commit();
    await awaitCaughtUp(lapse, 'shop', { dead: 0, delivered: 1 });
    assert.deepEqual(await shop.returned(), [0, 0, 0]);
  });

  it('starts no other transaction after a pause that came during a wait', async (test) => {
    const shop = await openShop(database(), 2);
    const apart = { then: "SELECT '{shard}'", shards: '0..1', shard_by: ':payload.id' };
    const { lapse } = await subscribe(test, { ...shop.settings, ...apart, timeout: '10m' });
    const other = await lockRows(test, shop.orders, 'id = 1');
    await send(lapse, ordersFrom(1, 2));
    await awaitLockWaits(dialect, database(), 1);
    await lapse.post('/v1/subscriptions/shop/pause', {}).gives(200);
    await other.commit();
    await awaitDelivered(lapse, 'shop', 1);
    await lapse.stop();
    assert.deepEqual(await shop.returned(), [1, 0, 0]);
  });

  // lapse holds the order and waits for the SKU. The rival holds the coupon and waits for the order.
  // Once the SKU is free, lapse asks for the coupon, which closes the circle.
  for (const calls of [false, true]) {
    it(`tries again as the victim of a deadlock${calls ? ' in a procedure' : ''}`, async (test) => {
      const shop = await openShop(database(), 50);
      const name = freshName();
      await sql(
        dialect.procedure(`${name}()`, `UPDATE ${shop.coupons} SET used = used - 1 WHERE id = 1`),
      );
      const then = calls ? shop.settings.then.with(1, `CALL ${name}()`) : shop.settings.then;
      const { lapse } = await subscribe(test, {
        ...shop.settings,
        ...UNFORGIVING,
        then,
        timeout: '10m',
      });
      const gate = await lockRows(test, shop.skus, 'sku = 1');
      const rival = await lockRows(test, shop.coupons, 'id = 1');
      await rival.sql(dialect.outlastDeadlock(shop.coupons));
      await send(lapse, ordersFrom(1, 1));
      await awaitLockWaits(dialect, database(), 1);
      const sessions = await sql(dialect.shopsSessions);
      const seen = rival.sql(`SELECT status FROM ${shop.orders} WHERE id = 1 FOR UPDATE`);
      await awaitLockWaits(dialect, database(), 2);
      await gate.commit();
      assert.deepEqual(await seen, [['unpaid']]);
      await rival.commit();

      const { last_error } = await awaitCaughtUp(lapse, 'shop', { dead: 0, delivered: 1 });
      assert.match(last_error, /deadlock/i);
      assert.deepEqual(await shop.returned(), [1, 1, 1]);
      assert.deepEqual(await sql(dialect.shopsSessions), sessions);
    });
  }
}
