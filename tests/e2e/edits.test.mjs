import assert from 'node:assert/strict';
import { it } from 'node:test';

import { assertChangesNothing } from './support/audit.mjs';
import { line, shownLine } from './support/client.mjs';
import {
  COUPON,
  SHIPPING,
  assertOnSale,
  openPhoneShop,
  phoneSale,
  queueForPhone,
  saleLine,
} from './support/goods.mjs';
import {
  HOUR,
  MINUTE,
  assertFields,
  assertRows,
  between,
  fromNow,
  ids,
  inParallel,
  iso,
  outcomes,
} from './support/helpers.mjs';
import { STEPPED, scenario, suite } from './support/scenario.mjs';
import { serve } from './support/server.mjs';
import { Connection } from './support/wire.mjs';

const cases = (quantity) => ({ items: [line('case', quantity)] });
const phones = (quantity) => ({ items: [line('phone', quantity)] });

/** The order "a", of ann's, for two cases. */
async function orderCases(lapse, fields) {
  await openPhoneShop(lapse);
  return lapse.order('a', cases(2).items, { buyer: 'ann', ...fields }).gives(201, { version: 1 });
}

suite('editing an order', () => {
  scenario('each edit is a version, a step and an event', async (lapse) => {
    const { expires_at } = await orderCases(lapse);
    await lapse.edit('a', 1, cases(3)).gives(200, { version: 2, amount: 4500 });
    await lapse.edit('a', 2, { charges: [SHIPPING] }).gives(200, { amount: 5300, expires_at });
    await lapse.edit('a', 3, { amount: 5000 }).gives(200, { charges: [SHIPPING] });
    await lapse.edit('a', 4, { data: { floor: 3 } }).gives(200, { amount: 5000 });
    const order = await lapse.edit('a', 5, { charges: [] }).gives(200, { data: { floor: 3 } });

    assertRows(order.history.slice(1), 'cause version changed previous_amount amount', [
      ['edited', 2, ['items', 'amount'], 3000, 4500],
      ['edited', 3, ['charges', 'amount'], 4500, 5300],
      ['edited', 4, ['amount'], 5300, 5000],
      ['edited', 5, ['data'], undefined, undefined],
      ['edited', 6, ['charges', 'amount'], 5000, 4500],
    ]);
    const events = await lapse.events({ type: 'order.changed' });
    assert.deepEqual([events.length, events.at(-1).data], [5, order]);
    await lapse.assertStock('case', { available: 7, held: 3 });
  });

  scenario('of several edits to one version, one applies', async (lapse) => {
    await orderCases(lapse);
    const replies = await inParallel(8, (n) => lapse.edit('a', 1, cases(n + 3)));
    assert.deepEqual(outcomes(replies), { 200: 1, order_changed: 7 });
    await lapse.edit('a', 3, cases(1)).isRefused('order_changed', { version: 2 });
  });

  scenario('a repeat changes nothing, whatever has happened since', async (lapse) => {
    await orderCases(lapse);
    await lapse.edit('a', 1, cases(3)).gives(200);
    await lapse.edit('a', 2, cases(4)).gives(200);
    await lapse.pay('a', 'txn', { amount: 6000 }).gives(200);
    await lapse.crashAndRestart();
    await assertChangesNothing(lapse, async () => {
      await lapse.edit('a', 1, cases(3)).gives(200, { version: 3, state: 'paid', amount: 6000 });
      await lapse.order('a', cases(2).items, { buyer: 'ann' }).gives(200, { version: 3 });
      await lapse.edit('a', 3, cases(5)).isRefused('not_pending');
    });
  });

  scenario('only a pending order can be edited', async (lapse) => {
    await openPhoneShop(lapse, phoneSale(1));
    await queueForPhone(lapse, 'ann').gives(201);
    await queueForPhone(lapse, 'queued').gives(202);
    await lapse.order('expired', [], { expires_at: fromNow(-MINUTE) }).gives(201);
    await lapse.order('closing', [], { expires_at: fromNow(-MINUTE), grace: '1h' }).gives(201);
    for (const id of ['queued', 'expired', 'closing']) {
      await lapse.edit(id, 1, { amount: 5 }).isRefused('not_pending');
    }
    await lapse.edit('unknown', 1, { amount: 5 }).isNotFound();
    await lapse.edit('ann', 1, { reason: 'none' }).isInvalid('body');
  });

  scenario('a line that stays keeps its price, and a new one has the latest', async (lapse) => {
    const { items } = await orderCases(lapse);
    await lapse.put('/v1/stock/case', { price: 9999 }).gives(200);
    await lapse.put('/v1/stock/phone', { price: 31_000 }).gives(200);
    await lapse.edit('a', 1, { items: [...items, line('phone')] }).gives(200, {
      items: [shownLine('case', 2, 1500), shownLine('phone', 1, 31_000)],
      amount: 34_000,
    });
  });

  scenario('an amount that the shop gave is not lost to prices that fall short', async (lapse) => {
    await lapse.addStock('tea', 5);
    await lapse.order('a', [line('tea')], { amount: 500 }).gives(201);
    await lapse.order('fee', [], { amount: 500 }).gives(201);
    await lapse.addStock('case', 5, { price: 0 });
    await lapse.order('zero', cases(1).items, { amount: 500 }).gives(201);
    await lapse.edit('zero', 1, cases(2)).isInvalid('amount');
    await lapse.edit('a', 1, { items: [line('tea', 2)] }).isInvalid('amount');
    await lapse.edit('fee', 1, { charges: [COUPON] }).isInvalid('amount');
    await lapse.edit('a', 1, { items: [line('tea', 2)], amount: 900 }).gives(200, { amount: 900 });
  });

  scenario('one that leaves nothing to pay pays it, and none goes below that', async (lapse) => {
    await orderCases(lapse);
    await lapse.payPart('a', 'gift-card', 1000).gives(200);
    await lapse.edit('a', 1, { amount: 999 }).isRefused('below_paid');
    await lapse.edit('a', 1, { charges: [COUPON] }).gives(200, { state: 'paid', amount: 1000 });

    await lapse.order('b', cases(1).items).gives(201);
    await lapse.edit('b', 1, { charges: [COUPON] }).gives(200, { state: 'paid', amount: 0 });
    await lapse.assertStock('case', { held: 0, sold: 3 });
  });

  scenario('money for the old amount is a refund', async (lapse) => {
    await orderCases(lapse);
    await lapse.edit('a', 1, cases(3)).gives(200);
    await lapse
      .pay('a', 'old', { amount: 3000 })
      .isRefused('refund_due', { reason: 'amount_mismatch' });
    await lapse.pay('a', 'new', { amount: 4500 }).gives(200, { state: 'paid' });
  });

  it('an order takes 1,000 edits and extensions, and can then still be paid', async (test) => {
    const lapse = await serve(test);
    const start = Date.parse((await lapse.order('a').gives(201)).expires_at);
    const extension = (n) => ({ expires_at: iso(start + n * MINUTE) });
    const wire = await Connection.open(lapse);
    for (let n = 1; n <= 999; n++) {
      assert.equal((await wire.call('POST', '/v1/orders/a/extend', extension(n))).status, 200);
    }
    wire.close();
    await lapse.edit('a', 1, { amount: 5 }).gives(200);

    await lapse.edit('a', 2, { amount: 6 }).isRefused('order_full');
    await lapse.post('/v1/orders/a/extend', extension(1000)).isRefused('order_full');
    await lapse.edit('a', 1, { amount: 5 }).gives(200);
    await lapse.pay('a', 'txn', { amount: 5 }).gives(200, { state: 'paid' });
  });
});

suite('editing an order in a sale', () => {
  scenario('the last unit is never let go, and a refusal changes nothing', async (lapse) => {
    await openPhoneShop(lapse, phoneSale(1));
    await lapse.addStock('strap', 0, { price: 200 });
    await queueForPhone(lapse, 'ann').gives(201);
    await queueForPhone(lapse, 'bob').gives(202);
    const add = (...skus) =>
      lapse.edit('ann', 1, { items: ['phone', ...skus].map((sku) => line(sku)) });
    await assertChangesNothing(lapse, async () => {
      await add('case', 'strap').isRefused('sold_out', { sku: 'strap' });
      await add('case', 'pot').isRefused('unknown_sku', { sku: 'pot' });
      await add('phone').isRefused('limit_reached', { sku: 'phone' });
    });

    await add('case').gives(200, {
      items: [shownLine('phone', 1, 26_800, 'flash'), shownLine('case', 1, 1500)],
      amount: 28_300,
      sale: 'flash',
    });
    await lapse.assertOrder('bob', { state: 'queued', position: 1 });
  });

  scenario('a line that names no sale stays in the one that it is in', async (lapse) => {
    await openPhoneShop(lapse);
    await lapse.order('a', [saleLine('phone')], { buyer: 'ann' }).gives(201);
    await lapse
      .edit('a', 1, { items: [line('phone'), line('case')] })
      .gives(200, { amount: 28_300 });
    await lapse.edit('a', 2, { items: [saleLine('phone'), line('phone')] }).gives(200, {
      items: [shownLine('phone', 1, 26_800, 'flash'), shownLine('phone', 1, 30_000)],
    });
  });

  scenario('a lower quantity serves the queue in the same commit', async (lapse) => {
    await openPhoneShop(lapse, phoneSale(3, { limit_per_buyer: 3 }));
    await queueForPhone(lapse, 'ann', phones(3)).gives(201);
    await queueForPhone(lapse, 'bob').gives(202);
    await queueForPhone(lapse, 'cat', phones(2)).gives(202);
    await lapse.edit('ann', 1, phones(1)).gives(200, { amount: 26_800 });
    const [changed, served] = (await lapse.events()).slice(-2);
    assertFields(served, { type: 'order.created', subject: 'bob', time: changed.time });

    await assertOnSale(lapse, { available: 1, held: 2 });
    await lapse.edit('ann', 2, phones(2)).isRefused('all_held'); // That one is for cat.
  });

  scenario('a sale that has stopped gives no more, and takes units back', async (lapse) => {
    await openPhoneShop(lapse, phoneSale(4, { limit_per_buyer: 4, max_open_per_buyer: 1 }));
    await queueForPhone(lapse, 'ann', phones(2)).gives(201);
    await lapse.edit('ann', 1, phones(3)).gives(200);
    await lapse.post('/v1/sales/flash/pause').gives(200);
    await lapse.edit('ann', 2, phones(4)).isRefused('sale_paused');
    await lapse.edit('ann', 2, phones(2)).gives(200);
    await lapse.post('/v1/sales/flash/end').gives(200);
    await lapse.edit('ann', 3, phones(3)).isRefused('sale_ended');
    await lapse.edit('ann', 3, phones(1)).gives(200, { amount: 26_800 });
    await lapse.assertStock('phone', { available: 9, allotted: 0, held: 1 });
  });

  scenario(
    "joining one takes its deadline, and leaving frees the buyer's limit",
    STEPPED,
    async (lapse) => {
      await orderCases(lapse, { expires_at: fromNow(HOUR) });
      const inSale = async () => ids(await lapse.list('orders', { buyer: 'ann', sale: 'flash' }));
      const { history, expires_at } = await lapse
        .edit('a', 1, { items: [saleLine('phone')] })
        .gives(200);
      assert.equal(between(history[1].at, expires_at), 10 * MINUTE);
      assert.deepEqual(await inSale(), ['a']);
      await queueForPhone(lapse, 'ann').isRefused('limit_reached', { order: 'a' });

      await lapse.edit('a', 2, cases(1)).gives(200, { expires_at });
      assert.deepEqual(await inSale(), []);
      lapse.clock.stepTo(expires_at);
      await lapse.awaitEvents('order.expired', 1);
      await queueForPhone(lapse, 'ann').gives(201);
      await lapse.edit('ann', 1, cases(1)).gives(200, { sale: null });
      await assertOnSale(lapse, { available: 2, held: 0 });
    },
  );
});
