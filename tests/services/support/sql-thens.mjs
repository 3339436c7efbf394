// A statement and its `then`s.
import assert from 'node:assert/strict';
import { it } from 'node:test';

import { awaitCaughtUp } from '../../e2e/support/subscriptions.mjs';
import { openShop, ordersFrom, send } from './sql-shop.mjs';

export function sqlThenTests(dialect, subscribe, database) {
  it('returns stock and coupon once, however often an event is delivered', async (test) => {
    const shop = await openShop(database(), 120);
    await database().sql(`UPDATE ${shop.orders} SET status = 'paid' WHERE id = 7`);
    const { lapse } = await subscribe(test, shop.settings);
    await send(lapse, [...ordersFrom(1, 3), ...ordersFrom(1, 119), { id: 120, coupon_id: null }]);
    await awaitCaughtUp(lapse, 'shop', { dead: 0, delivered: 123 });
    await lapse.post('/v1/subscriptions/shop/rewind', { sequence: 1 }).gives(200);
    await awaitCaughtUp(lapse, 'shop', { dead: 0, delivered: 246, last_error: null });
    assert.deepEqual(await shop.returned(), [119, 119, 118]);
  });
}
