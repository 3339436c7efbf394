// A statement and its `then`s.
import assert from 'node:assert/strict';
import { it } from 'node:test';

import { awaitCaughtUp, awaitCause } from '../../e2e/support/subscriptions.mjs';
import { until } from '../../e2e/support/helpers.mjs';
import { Tap } from '../../stores/support/tap.mjs';
import { freshName } from './service.mjs';
import { UNFORGIVING, openShop, ordersFrom, send } from './sql-shop.mjs';

async function deliverAgain(lapse, fields) {
  await lapse.post('/v1/subscriptions/shop/rewind', { sequence: 1 }).gives(200);
  await awaitCaughtUp(lapse, 'shop', fields);
}

function onceTests(dialect, subscribe, database) {
  const sql = (text) => database().sql(text);

  it('returns stock and coupon once, however often an event is delivered', async (test) => {
    const shop = await openShop(database(), 120);
    await sql(`UPDATE ${shop.orders} SET status = 'paid' WHERE id = 7`);
    const { lapse } = await subscribe(test, shop.settings);
    await send(lapse, [...ordersFrom(1, 3), ...ordersFrom(1, 119), { id: 120, coupon_id: null }]);
    await awaitCaughtUp(lapse, 'shop', { dead: 0, delivered: 123 });
    await deliverAgain(lapse, { dead: 0, delivered: 246, last_error: null });
    assert.deepEqual(await shop.returned(), [119, 119, 118]);
  });

  const mishaps = {
    'lapse is killed': (lapse) => lapse.crashAndRestart(),
    'the connection is cut': (_, cut) => cut(),
  };
  for (const [name, mishap] of Object.entries(mishaps)) {
    it(`returns stock once when ${name} between the commit and its reply`, async (test) => {
      const shop = await openShop(database(), 10);
      const tap = await new Tap(/COMMIT/).start(database());
      const { lapse } = await subscribe(test, {
        ...shop.settings,
        ...UNFORGIVING,
        url: tap.url,
        timeout: '10m',
      });
      test.after(() => tap.stop());
      const swallowed = tap.swallowReply();
      await send(lapse, ordersFrom(1, 10));
      const cut = await swallowed;
      await until('the commit is applied', async () => (await shop.returned())[0] > 0);
      await lapse.get('/v1/subscriptions/shop').gives(200, { delivered: 0 });
      await mishap(lapse, cut);
      await awaitCaughtUp(lapse, 'shop', { dead: 0, delivered: 10 });
      assert.deepEqual(await shop.returned(), [10, 10, 10]);
    });
  }

  it('skips the statement and its thens for an event in the dedupe table', async (test) => {
    const shop = await openShop(database(), 3);
    const dedupe_table = freshName();
    await sql(`CREATE TABLE ${dedupe_table} (id VARCHAR(64) PRIMARY KEY);
      UPDATE ${shop.orders} SET status = 'paid' WHERE id = 2`);
    const { lapse } = await subscribe(test, { ...shop.settings, dedupe_table });
    await send(lapse, ordersFrom(1, 3));
    await awaitCaughtUp(lapse, 'shop', { delivered: 3 });
    await sql(`UPDATE ${shop.orders} SET status = 'unpaid'`);
    await deliverAgain(lapse, { delivered: 6 });
    assert.deepEqual(await shop.returned(), [0, 2, 2]);
  });

  it('takes an INSERT that finds its row there already for no change', async (test) => {
    const shop = await openShop(database(), 1);
    const closed = freshName();
    await sql(`CREATE TABLE ${closed} (id BIGINT PRIMARY KEY)`);
    const statement = `INSERT INTO ${closed} VALUES (:payload.id) ${dialect.unlessThere}`;
    const { lapse } = await subscribe(test, { ...shop.settings, statement });
    await send(lapse, [...ordersFrom(1, 1), ...ordersFrom(1, 1)]);
    await awaitCaughtUp(lapse, 'shop', { dead: 0, delivered: 2 });
    assert.deepEqual(await shop.returned(), [0, 1, 1]);
  });

  it('goes on after a then that changes nothing, in values of several lines', async (test) => {
    const shop = await openShop(database(), 2);
    const { lapse } = await subscribe(test, {
      statement: `/* Close it, */ UPDATE ${shop.orders}
        SET status = 'closed'
        WHERE id = :payload.id
          AND status = 'unpaid'`,
      then: [
        `DELETE FROM ${shop.skus}
          WHERE sku = 2`,
        'SELECT 1',
        ...shop.settings.then,
      ],
    });
    await send(lapse, [...ordersFrom(1, 1), ...ordersFrom(1, 1)]);
    await awaitCaughtUp(lapse, 'shop', { dead: 0, delivered: 2 });
    assert.deepEqual(await shop.returned(), [1, 1, 1]);
  });
}

function wholeTests(dialect, subscribe, database) {
  const sql = (text) => database().sql(text);

  it('applies nothing of the one event whose last then fails, until it is replayed', async (test) => {
    const shop = await openShop(database(), 20);
    await sql(
      `ALTER TABLE ${shop.coupons} ADD CONSTRAINT ${shop.coupons}_7 CHECK (id <> 7 OR used = 1)`,
    );
    const { lapse } = await subscribe(test, { ...shop.settings, ...UNFORGIVING });
    await send(lapse, ordersFrom(1, 20));
    const { last_error } = await awaitCaughtUp(lapse, 'shop', { dead: 1, delivered: 19 });
    assert.match(last_error, new RegExp(`^then 2: .*${shop.coupons}_7`));
    assert.deepEqual(await shop.returned(), [19, 19, 19]);

    await sql(`ALTER TABLE ${shop.coupons} DROP CONSTRAINT ${shop.coupons}_7`);
    await lapse.post('/v1/subscriptions/shop/replay', {}).gives(200);
    await until('it is replayed', async () => `${await shop.returned()}` === '20,20,20');
  });

  /** Its first then is a procedure that returns the stock, and then runs `rest`. */
  async function subscribeWithCall(test, shop, rest, settings) {
    const name = freshName();
    const restock = `UPDATE ${shop.skus} SET stock = stock + 1`;
    await sql(dialect.procedure(`${name}(which BIGINT)`, `${restock}; ${rest}`));
    const then = shop.settings.then.with(0, `CALL ${name}(:payload.id)`);
    return (await subscribe(test, { ...shop.settings, then, ...settings })).lapse;
  }

  it('calls a procedure in a then, and undoes it with the rest', async (test) => {
    const shop = await openShop(database(), 20);
    const lapse = await subscribeWithCall(
      test,
      shop,
      `DELETE FROM ${shop.skus} WHERE sku = 2`,
      UNFORGIVING,
    );
    await send(lapse, [
      ...ordersFrom(1, 9),
      { id: 10 },
      ...ordersFrom(11, 20),
      ...ordersFrom(1, 2),
    ]);
    await awaitCaughtUp(lapse, 'shop', { dead: 1, delivered: 21 });
    assert.deepEqual(await shop.returned(), [19, 19, 19]);
  });

  for (const ending of ['COMMIT', 'ROLLBACK']) {
    it(`refuses a ${ending} in a then's procedure, and applies no part`, async (test) => {
      const shop = await openShop(database(), 3);
      const lapse = await subscribeWithCall(test, shop, `IF which = 3 THEN ${ending}; END IF`);
      await send(lapse, ordersFrom(1, 3));
      await awaitCause(lapse, 'shop', /^then 1: .*transaction/);
      await until('the others are applied', async () => (await shop.returned())[0] === 2);
      assert.deepEqual(await shop.returned(), [2, 2, 2]);
    });
  }
}

export function sqlThenTests(...context) {
  onceTests(...context);
  wholeTests(...context);
}
