// The lists of orders, payments and refunds between two times.
import assert from 'node:assert/strict';
import { it } from 'node:test';

import { HOUR, assertRows, fromNow, ids, iso, times, until } from './support/helpers.mjs';
import { openSandboxTrade } from './support/sandbox.mjs';
import { BRIEF, STEPPED, scenario, suite } from './support/scenario.mjs';
import { serve } from './support/server.mjs';

const EVER = { from: '2000-01-01T00:00:00Z' };

const shifted = (time, milliseconds) => iso(Date.parse(time) + milliseconds);

const place = (id, fields) => ['POST', '/v1/orders', { id, amount: 100, ...fields }];
const pay = (id, fields) => ['POST', `/v1/orders/${id}/pay`, { transaction_id: id, ...fields }];

suite('lists by time', () => {
  scenario('`from` is included and `to` is not, to the millisecond', STEPPED, async (lapse) => {
    for (const id of ['a', 'b', 'c']) {
      await lapse.batch([
        place(id),
        pay(id),
        ['POST', `/v1/orders/${id}/refunds`, { id, amount: 1 }],
      ]);
      lapse.clock.step(HOUR);
    }
    for (const [name, id, time] of [
      ['orders', 'id', 'created_at'],
      ['payments', 'order', 'at'],
      ['refunds', 'id', 'created_at'],
    ]) {
      const at = (await lapse.list(name))[1][time];
      const [before, after] = [shifted(at, -1), shifted(at, 1)];
      for (const [filters, expected] of [
        [{ from: at }, 'cb'],
        [{ from: after }, 'c'],
        [{ to: at }, 'a'],
        [{ to: after }, 'ba'],
        [{ from: at, to: after }, 'b'],
        [{ from: at, to: at }, ''],
        [{ from: after, to: before }, ''],
        [{ from: '1970-01-01T00:00:00Z', to: '9999-12-31T23:59:59Z' }, 'cba'],
      ]) {
        const found = await lapse.list(name, { limit: 1, ...filters });
        assert.equal(
          found.map((each) => each[id]).join(''),
          expected,
          JSON.stringify([name, filters]),
        );
      }
    }
  });

  scenario('those of one moment are paged each once, and filters combine', async (lapse) => {
    const all = times(150, String);
    const [odd, paid] = [all.filter((n) => n % 2 === 1), all.filter((n) => n % 3 === 0)];
    const placing = all.map((id) => place(id, { buyer: odd.includes(id) ? 'ann' : 'bob' }));
    await lapse.batch([...placing, ...paid.map((id) => pay(id))]);
    const listed = async (filters) =>
      ids(await lapse.list('orders', { ...EVER, ...filters })).reverse();
    for (const limit of [7, 64, 1000]) {
      assert.deepEqual(await listed({ limit }), all);
      assert.deepEqual(await listed({ limit, state: 'paid' }), paid);
      assert.deepEqual(await listed({ limit, buyer: 'ann' }), odd);
      const payments = await lapse.list('payments', { limit });
      assert.deepEqual(payments.map(({ order }) => order).sort(), paid.toSorted());
    }
    assert.deepEqual(await listed({ transaction_id: '3' }), ['3']);
    for (const filter of [{ buyer: 'ann' }, { transaction_id: '3' }, { state: 'paid' }]) {
      assert.deepEqual(await listed({ ...filter, from: fromNow(HOUR) }), []);
      assert.deepEqual(await listed({ ...filter, to: fromNow(-HOUR) }), []);
    }

    const { next } = await lapse.get(`/v1/orders?from=${EVER.from}&limit=147`).gives(200);
    await lapse.order('newer').gives(201);
    assert.deepEqual(await listed({ after: next }), ['0', '1', '2']);
  });

  const providers = { ...STEPPED, config: '[provider sandbox]\nkind = sandbox\n' };
  scenario('payments are all the money that came, and no open trade', providers, async (lapse) => {
    await lapse.batch(['a', 'b', 'c', 'unpaid'].map((id) => place(id, { expires_in: '1d' })));
    const paid_at = fromNow(-HOUR);
    await lapse.pay('a', 'gift', { amount: 30, part: true, paid_at }).gives(200);
    await lapse.pay('a', 'yen', { amount: 70, currency: 'JPY' }).gives(409);
    lapse.clock.step(HOUR);
    const { trade, pay: notice } = await openSandboxTrade(lapse, 'a');
    await lapse.post('/notify/sandbox', notice).gives(200);
    lapse.clock.step(HOUR);
    await lapse.post('/v1/payments', { transaction_id: 'both', amount: 200, orders: ['b', 'c'] });

    await openSandboxTrade(lapse, 'unpaid');

    const payments = await lapse.list('payments', { limit: 1 });
    assertRows(
      payments.slice(0, 2),
      'transaction_id amount',
      times(2, () => ['both', 100]),
    );
    assertRows(payments.slice(2), 'order provider trade_id amount currency state paid_at', [
      ['a', 'sandbox', trade.id, 70, 'CNY', 'paid', null],
      ['a', null, null, 70, 'JPY', 'refund_due', null],
      ['a', null, null, 30, 'CNY', 'paid', paid_at],
    ]);
    const taken = (filters) => lapse.list('payments', { provider: 'sandbox', ...filters });
    assert.deepEqual(await taken({ from: payments[2].at }), [payments[2]]);
    assert.deepEqual(await taken({ to: payments[2].at }), []);
    assert.deepEqual(await taken({ provider: 'sand' }), []);
  });

  it('what is pruned leaves them, and those placed with it stay', async (test) => {
    const lapse = await serve(test, BRIEF);
    let left = times(9, String);
    await lapse.batch(left.map((id) => place(id)));
    await lapse.payPart('7', 'gift', 30).gives(200);

    for (const pruned of [['0'], ['1', '2', '4', '8'], ['3', '5', '6']]) {
      await lapse.batch(pruned.map((id) => pay(id)));
      left = left.filter((id) => !pruned.includes(id));
      await until(
        'they are pruned',
        async () => (await lapse.list('orders')).length === left.length,
      );
      assert.deepEqual(ids(await lapse.list('orders', { ...EVER, limit: 2 })).reverse(), left);
      assertRows(await lapse.list('payments'), 'transaction_id', [['gift']]);
    }
  });
});
