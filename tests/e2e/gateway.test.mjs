// What the shop reports from its own gateway: parts, one charge for several orders, and its time.
import assert from 'node:assert/strict';

import { assertChangesNothing } from './support/audit.mjs';
import { line } from './support/client.mjs';
import { assertOnSale, openPhoneShop, phoneSale, queueForPhone } from './support/goods.mjs';
import {
  MINUTE,
  SECOND,
  assertFields,
  assertRows,
  fromNow,
  ids,
  inParallel,
  iso,
  outcomes,
  tally,
  times,
} from './support/helpers.mjs';
import { STEPPED, scenario, suite } from './support/scenario.mjs';

const MAX = Number.MAX_SAFE_INTEGER;
const PAST = { expires_at: fromNow(-MINUTE) };
const IN_TIME = { paid_at: fromNow(-2 * MINUTE) };

const stockTea = (lapse, units) => lapse.addStock('tea', units, { price: 100 });

const orderTea = (lapse, id, fields) => lapse.order(id, [line('tea')], fields).gives(201);

const isRefunded = (reply, reason) => reply.isRefused('refund_due', { reason });

const charge = (lapse, orders, amount, fields) =>
  lapse.post('/v1/payments', { transaction_id: 'charge', amount, orders, ...fields });

/** The order "a", for the last tea, of whose 100 a gift card has paid 30. */
async function payDeposit(lapse, fields) {
  await stockTea(lapse, 1);
  await orderTea(lapse, 'a', fields);
  return lapse.payPart('a', 'gift', 30).gives(200, { state: 'pending', amount_paid: 30 });
}

suite('part payments', () => {
  scenario('they add up, each once, until the order is paid', async (lapse) => {
    const order = await payDeposit(lapse);
    assertFields(order.history.at(-1), { cause: 'part_payment', amount: 30 });
    await assertChangesNothing(lapse, async () => {
      await lapse.payPart('a', 'gift', 30).gives(200, order);
      await lapse.payPart('a', 'gift', 31).isRefused('id_conflict');
      await lapse.askForRefund('a', 'r', 30).isRefused('not_paid');
    });
    await lapse.payPart('a', 'points', 20).gives(200, { amount_paid: 50, amount_refundable: 0 });
    await lapse.assertStock('tea', { held: 1, sold: 0 });
    await lapse.payPart('a', 'card', 50).gives(200, { state: 'paid', amount_paid: 100 });
    assert.equal((await lapse.events({ type: 'order.part_paid' })).length, 2);
    await isRefunded(lapse.payPart('a', 'more', 1), 'second_payment');
  });

  scenario('after one, a payment is for what is still due', async (lapse) => {
    await payDeposit(lapse);
    await isRefunded(lapse.payPart('a', 'over', 71), 'amount_mismatch');
    await isRefunded(lapse.pay('a', 'whole', { amount: 100 }), 'amount_mismatch');
    await isRefunded(lapse.pay('a', 'short', { amount: 69 }), 'amount_mismatch');
    const { payments } = await lapse.pay('a', 'rest').gives(200, { amount_refundable: 100 });
    assertFields(payments.at(-1), { amount: 70, state: 'paid' });
  });

  scenario('of many at once, those that fit count', async (lapse) => {
    await payDeposit(lapse);
    const replies = await inParallel(10, (n) => lapse.payPart('a', `part-${n}`, 10));
    assert.deepEqual(outcomes(replies), { 200: 7, refund_due: 3 });
    await lapse.assertOrder('a', { state: 'paid', amount_paid: 100 });
  });

  scenario('if the rest never comes, exactly the part is owed', STEPPED, async (lapse) => {
    const { expires_at } = await payDeposit(lapse, { late_payment: 'reserve' });
    lapse.clock.stepTo(expires_at);
    await lapse.awaitEvents('refund.due', 1);
    await lapse.assertOrder('a', { state: 'expired', amount_paid: 0 });
    await isRefunded(lapse.payPart('a', 'gift', 30), 'lapsed');
    const owed = () => lapse.list('refunds', { owed: true });
    assertRows(await owed(), 'transaction_id amount reason', [['gift', 30, 'lapsed']]);

    // The part is on its way back, so the rest cannot pay the order, even if it was in time.
    await isRefunded(lapse.pay('a', 'card', IN_TIME), 'late');
    assertRows(await owed(), 'amount', [[70], [30]]);
    await lapse.assertStock('tea', { available: 1, sold: 0 });
  });

  scenario('a cancel refunds each, once', async (lapse) => {
    await payDeposit(lapse);
    await lapse.payPart('a', 'points', 20).gives(200);
    await lapse.cancel('a').gives(200);
    const { refunds } = await lapse.cancel('a').gives(200, { amount_paid: 0 });
    assertRows(refunds, 'transaction_id amount state', [
      ['gift', 30, 'due'],
      ['points', 20, 'due'],
    ]);
  });

  scenario('a refund goes back to the parts, and never more than each paid', async (lapse) => {
    await payDeposit(lapse);
    await lapse.pay('a', 'card').gives(200);
    const toGift = { transaction_id: 'gift' };
    await lapse.askForRefund('a', 'r', 31, toGift).isRefused('refund_too_large');
    await lapse.askForRefund('a', 'r', 1, { transaction_id: 'other' }).isInvalid('transaction_id');
    await lapse.askForRefund('a', 'first', 5, toGift).gives(200);
    const both = () => lapse.askForRefund('a', 'both', 80, { restock: [line('tea')] });
    await both().gives(200);
    const { refunds } = await both().gives(200, { amount_refundable: 15 });
    assertRows(refunds, 'transaction_id amount part_of', [
      ['gift', 5, null],
      ['card', 70, null],
      ['gift', 10, 'both'],
    ]);
    await lapse.assertStock('tea', { available: 1 });
    await lapse.askForRefund('a', 'r', 16).isRefused('refund_too_large');

    await lapse.post('/v1/refunds/both/resolve', { outcome: 'written_off' }).gives(200);
    await lapse.askForRefund('a', 'r', 16, toGift).isRefused('refund_too_large');
    await lapse.askForRefund('a', 'r', 85).gives(200, { amount_refundable: 0 });
  });

  scenario('a part needs an amount, and so does its order', async (lapse) => {
    await lapse.order('a').gives(201);
    await lapse.pay('a', 'gift', { part: true }).isInvalid('amount');
    await lapse.payPart('a', 'gift', 30).isRefused('amount_required');
  });

  scenario('an order takes 100 of them, and then only the rest', async (lapse) => {
    await lapse.order('a', [], { amount: MAX }).gives(201);
    const part = (n) => ({ transaction_id: `${n}`, amount: 1, part: true });
    const replies = await lapse.batch(times(101, (n) => ['POST', '/v1/orders/a/pay', part(n)]));
    assert.deepEqual(outcomes(replies), { 200: 100, order_full: 1 });
    await lapse.payPart('a', 'rest', MAX - 100).gives(200, { state: 'paid', amount_paid: MAX });
  });
});

suite('one charge for several orders', () => {
  scenario('one is paid, and the share of one that has expired is a refund', async (lapse) => {
    await stockTea(lapse, 2);
    await orderTea(lapse, 'a');
    await orderTea(lapse, 'b', { amount: 250, ...PAST });
    const { orders } = await charge(lapse, ['b', 'a'], 350).gives(200);
    assertRows(orders, 'id state amount_paid', [
      ['b', 'expired', 0],
      ['a', 'paid', 100],
    ]);
    assertRows(await lapse.list('refunds'), 'order transaction_id amount reason', [
      ['b', 'charge', 250, 'late'],
    ]);

    await lapse.crashAndRestart();
    await orderTea(lapse, 'c', { amount: 250 });
    await assertChangesNothing(lapse, async () => {
      await charge(lapse, ['b', 'a'], 350).gives(200, { orders });
      await charge(lapse, ['a', 'b'], 350).gives(200, { orders: orders.toReversed() });
      await charge(lapse, ['a', 'b'], 351).isRefused('id_conflict');
      await charge(lapse, ['a', 'c'], 350).isRefused('id_conflict');
      await charge(lapse, ['a'], 100).isRefused('id_conflict');
      await lapse.pay('c', 'charge').isRefused('id_conflict');
      await lapse.askForRefund('a', 'r', 101).isRefused('refund_too_large');
    });
    const found = await lapse.list('orders', { transaction_id: 'charge' });
    assert.deepEqual(ids(found).sort(), ['a', 'b']);
  });

  scenario('a share is what its order still needs, or would have', async (lapse) => {
    await payDeposit(lapse);
    await lapse.order('free', [], { amount: 0 }).gives(201);
    await lapse.order('paid', [], { amount: 5 }).gives(201);
    await lapse.pay('paid').gives(200);
    await inParallel(3, () => charge(lapse, ['a', 'free', 'paid'], 75).gives(200));
    await lapse.assertOrder('a', { state: 'paid', amount_paid: 100 });
    await lapse.assertOrder('free', { payments: [] });
    assertRows(await lapse.list('refunds'), 'order amount reason', [['paid', 5, 'second_payment']]);
  });

  scenario('a refusal names its order, and records nothing', async (lapse) => {
    await lapse.order('a', [], { amount: 100 }).gives(201);
    await lapse.order('huge', [], { amount: MAX }).gives(201);
    await lapse.order('yen', [], { amount: 100, currency: 'JPY' }).gives(201);
    await lapse.order('unpriced').gives(201);
    const withA = (order, amount = 200) => charge(lapse, ['a', order], amount);
    await assertChangesNothing(lapse, async () => {
      await charge(lapse, ['a'], 99).isRefused('amount_mismatch');
      const { detail } = await withA('huge', MAX).isRefused('amount_mismatch');
      assert.match(detail, /come to 9007199254741091,/);
      await withA('yen').isRefused('currency_mismatch', { order: 'yen' });
      await withA('unpriced').isRefused('amount_required', { order: 'unpriced' });
      await withA('unknown').gives(404, { order: 'unknown' });
      await withA('a').isInvalid('orders');
    });
  });

  scenario('of two that have expired, one takes the last unit again', async (lapse) => {
    await stockTea(lapse, 1);
    await inParallel(2, (n) => orderTea(lapse, `${n}`, PAST));
    const { orders } = await charge(lapse, ['0', '1'], 200, IN_TIME).gives(200);
    assertRows(orders, 'state', [['paid'], ['expired']]);
    assertRows(await lapse.list('refunds'), 'order amount', [['1', 100]]);
  });

  scenario('it may cover 100', async (lapse) => {
    const all = times(101, String);
    await lapse.batch(all.map((id) => ['POST', '/v1/orders', { id, amount: 3 }]));
    await charge(lapse, all, 303).isInvalid('orders');
    const { orders } = await charge(lapse, all.slice(1), 300).gives(200);
    assert.deepEqual(tally(orders.map(({ state }) => state)), { paid: 100 });
  });
});

suite("the gateway's time", () => {
  /** Moves to 5 s after the order's deadline. Gives a report of money taken so long before it. */
  async function passDeadlineOf(lapse, { id, expires_at }) {
    const deadline = Date.parse(expires_at);
    lapse.clock.stepTo(iso(deadline + 5 * SECOND));
    await lapse.assertOrder(id, { state: 'expired' });
    return (earlyMs) => ({ paid_at: iso(deadline - earlyMs) });
  }

  scenario('money taken before the deadline pays if the stock is there', STEPPED, async (lapse) => {
    await stockTea(lapse, 1);
    const early = await passDeadlineOf(lapse, await orderTea(lapse, 'a'));
    await isRefunded(lapse.pay('a', 'untimed'), 'late');
    await isRefunded(lapse.pay('a', 'at-the-deadline', early(0)), 'late');
    await isRefunded(lapse.pay('a', 'short', { ...early(1), amount: 99 }), 'amount_mismatch');

    const report = early(2 * SECOND);
    const order = await lapse.pay('a', 'in-time', report).gives(200, { state: 'paid' });
    assertFields(order.payments.at(-1), { state: 'paid', ...report });
    assertFields(order.history.at(-1), { cause: 'late_payment' });
    await lapse.assertStock('tea', { on_hand: 0, sold: 1 });
  });

  scenario('if the stock has gone it is one refund, for good', STEPPED, async (lapse) => {
    await stockTea(lapse, 1);
    const early = await passDeadlineOf(lapse, await orderTea(lapse, 'a'));
    const report = () => isRefunded(lapse.pay('a', 'in-time', early(2 * SECOND)), 'late');
    await orderTea(lapse, 'b');
    await inParallel(3, report);
    await lapse.cancel('b').gives(200);
    await assertChangesNothing(lapse, report);
    assertRows(await lapse.list('refunds'), 'amount state', [[100, 'due']]);
  });

  scenario('it does not undo a cancel', async (lapse) => {
    await lapse.order('cancelled').gives(201);
    await lapse.cancel('cancelled').gives(200);
    await lapse.order('expired', [], PAST).gives(201);
    await lapse.cancel('expired', { if_paid: 'refund' }).gives(200);
    for (const id of ['cancelled', 'expired']) {
      await isRefunded(lapse.pay(id, id, IN_TIME), 'late');
    }
  });

  scenario("it outlasts a sale's end, but not the buyer's limit", STEPPED, async (lapse) => {
    await openPhoneShop(lapse, phoneSale(3));
    await queueForPhone(lapse, 'ann').gives(201);
    await passDeadlineOf(lapse, await queueForPhone(lapse, 'bob').gives(201));
    await queueForPhone(lapse, 'ann', { id: 'again' }).gives(201);
    await isRefunded(lapse.pay('ann', 'ann', IN_TIME), 'late');

    await lapse.post('/v1/sales/flash/end').gives(200);
    await lapse.pay('bob', 'bob', IN_TIME).gives(200, { state: 'paid', amount: 26_800 });
    await assertOnSale(lapse, { held: 1, sold: 1 });
    await lapse.assertStock('phone', { available: 8, held: 1, sold: 1 });
  });
});
