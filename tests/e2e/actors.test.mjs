// Who did what: `by` in histories and events, and the header Lapse-Actor.
import assert from 'node:assert/strict';

import { assertChangesNothing } from './support/audit.mjs';
import { line } from './support/client.mjs';
import { openPhoneShop, phoneSale, queueForPhone } from './support/goods.mjs';
import { HOUR, MINUTE, assertFields, assertRows, fromNow, times } from './support/helpers.mjs';
import { openSandboxTrade } from './support/sandbox.mjs';
import { STEPPED, scenario, suite } from './support/scenario.mjs';

const SECRET = 'the-secret-key-of-the-desk';
const DESK = {
  key: SECRET,
  config: `[key desk]\nsecret = ${SECRET}\nrole = admin\n[provider sandbox]\nkind = sandbox\n`,
};

const stepsOf = async (lapse, id) => (await lapse.assertOrder(id, {})).history;

suite('who did it', () => {
  scenario('an order says who changed it, when and why', DESK, async (lapse) => {
    const expires_at = fromNow(2 * HOUR);
    await lapse.order('a', [], { amount: 100 }).gives(201);
    await lapse
      .withActor('ann')
      .post('/v1/orders/a/extend', { expires_at, reason: 'bank is slow' });
    await lapse.withActor('bob').edit('a', 1, { amount: 90, reason: 'scratched' }).gives(200);
    await lapse.withActor('till-3').payPart('a', 'gift', 30).gives(200);
    await lapse.withActor('cat').cancel('a', { reason: 'fraud' }).gives(200);
    await lapse.withActor('dan').cancel('a', { reason: 'again' }).gives(200);

    const history = await stepsOf(lapse, 'a');
    assertRows(history, 'cause by reason', [
      ['placed', 'desk', undefined],
      ['extended', 'desk/ann', 'bank is slow'],
      ['edited', 'desk/bob', 'scratched'],
      ['part_payment', 'desk/till-3', undefined],
      ['cancelled', 'desk/cat', 'fraud'],
    ]);
    assertFields(history[1], { expires_at });
    const steps = history.map(({ at, by }) => [at, by]);
    assertRows(await lapse.events(), 'time by', [...steps, steps.at(-1)]); // And the part's refund.
  });

  scenario(
    'a refund keeps who asked and restocked, and each failed attempt',
    DESK,
    async (lapse) => {
      const act = (actor, verb, body) => lapse.withActor(actor).post(`/v1/refunds/r/${verb}`, body);
      await lapse.addStock('tea', 1, { price: 100 });
      await lapse.order('a', [line('tea')]).gives(201);
      await lapse.pay('a').gives(200);
      const request = { note: 'Stale', restock: [line('tea')] };
      await lapse.withActor('ann').askForRefund('a', 'r', 100, request).gives(200);
      await lapse.get('/v1/refunds/r').gives(200, { note: 'Stale' });
      await act('bob', 'resolve', { outcome: 'failed', note: 'Card closed' }).gives(200);
      await act('cat', 'retry').gives(200, { error: null });
      await act('dan', 'resolve', { outcome: 'succeeded' }).gives(200);
      await act('eve', 'resolve', { outcome: 'succeeded' }).isRefused('already_resolved', {
        resolved_by: 'desk/dan',
      });

      const { refunds } = await lapse.assertOrder('a', { amount_refunded: 100 });
      assertRows(refunds[0].history, 'state by note error', [
        ['due', 'desk/ann', 'Stale', null],
        ['failed', 'desk/bob', 'Card closed', 'Card closed'],
        ['due', 'desk/cat', null, null],
        ['succeeded', 'desk/dan', null, null],
      ]);
    },
  );

  scenario('each change to a sale is an event, and a repeat is none', DESK, async (lapse) => {
    await openPhoneShop(lapse.withActor('ann'));
    const calls = [
      ['PUT', '/v1/sales/flash', phoneSale(3)],
      ['POST', '/v1/sales/flash/pause'],
      ['POST', '/v1/sales/flash/resume'],
      ['POST', '/v1/sales/flash/end'],
    ];
    await lapse.withActor('bob').batch(calls.flatMap((call) => [call, call]));
    assertRows(await lapse.events({ after: 1 }), 'type by', [
      ['stock.changed', 'desk/ann'],
      ['sale.started', 'desk/ann'],
      ['sale.changed', 'desk/bob'],
      ['sale.paused', 'desk/bob'],
      ['sale.resumed', 'desk/bob'],
      ['sale.ended', 'desk/bob'],
    ]);
  });

  scenario(
    'nobody did what a deadline, a queue or a provider brought about',
    DESK,
    async (lapse) => {
      const clerk = lapse.withActor('clerk');
      await openPhoneShop(lapse, phoneSale(1));
      await queueForPhone(lapse, 'ann').gives(201);
      await queueForPhone(lapse, 'bob').gives(202);
      await queueForPhone(lapse, 'cat').gives(202);
      await clerk.cancel('ann').gives(200);
      await clerk.batch([
        ['POST', '/v1/orders/bob/pay', { transaction_id: 'txn' }],
        ['POST', '/v1/orders/cat/cancel'],
      ]);
      assertRows(await stepsOf(lapse, 'bob'), 'by', [['desk'], [null], ['desk/clerk']]);
      assertFields((await stepsOf(lapse, 'cat')).at(-1), { cause: 'sold_out', by: null });

      await clerk.order('past', [], { expires_at: fromNow(-MINUTE) }).gives(201);
      assertRows(await stepsOf(lapse, 'past'), 'by', [['desk/clerk'], [null]]);

      await lapse.order('online', [], { amount: 5 }).gives(201);
      const { pay } = await openSandboxTrade(clerk, 'online');
      await clerk.post('/notify/sandbox', pay).gives(200);
      assertFields((await stepsOf(lapse, 'online')).at(-1), { cause: 'payment', by: null });
    },
  );

  scenario('nor an expiry that a call comes upon', { ...DESK, ...STEPPED }, async (lapse) => {
    // More fall due than one sweep takes, so that the call comes before the sweep reaches "a".
    const backlog = times(400, (n) => ({ id: `${n}`.padEnd(128, '.'), expires_in: '50m' }));
    const expires_at = fromNow(HOUR);
    await lapse.batch(backlog.map((body) => ['POST', '/v1/orders', body]));
    await lapse.order('a', [], { amount: 100, expires_at }).gives(201);
    await lapse.payPart('a', 'gift', 30).gives(200);
    lapse.clock.stepTo(expires_at);
    const { history, refunds } = await lapse.withActor('clerk').cancel('a').gives(200);
    assertFields(history.at(-1), { state: 'expired', by: null });
    assertRows(refunds[0].history, 'by', [[null]]);
    await lapse.awaitEvents('order.expired', backlog.length + 1);
  });
});

suite('the header Lapse-Actor', () => {
  /** With a body of bytes, Node sends each character of a header as one byte. */
  const EMPTY = Buffer.from('{}');

  scenario('it is UTF-8, percent-encoded or not, and needs no key', async (lapse) => {
    const longest = `${'茶'.repeat(42)}ab`;
    const names = [
      [encodeURIComponent('客服 小王'), '客服 小王'],
      [Buffer.from('小李').toString('latin1'), '小李'],
      ['ann+night@shop.example', 'ann+night@shop.example'],
      ['100%25 "sure"', '100% "sure"'],
      [encodeURIComponent(longest), longest],
      ['', null],
    ];
    for (const [sent, by] of names) {
      const { history } = await lapse.withActor(sent).post('/v1/orders', EMPTY).gives(201);
      assertRows(history, 'by', [[by]]);
    }
  });

  scenario('a bad one refuses every change, in a batch too', async (lapse) => {
    await assertChangesNothing(lapse, async () => {
      for (const bad of ['100%', '%zz', '%FF', '%E8%8C', '\xff', 'a%0Ab', '%00', 'x'.repeat(129)]) {
        await lapse.withActor(bad).post('/v1/orders', EMPTY).isInvalid('Lapse-Actor');
      }
      const [{ body }] = await lapse.withActor('100%').batch([['POST', '/v1/orders', {}]]);
      assert.equal(body.field, 'Lapse-Actor');
    });
  });
});
