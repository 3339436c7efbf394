import assert from 'node:assert/strict';

import { assertChangesNothing } from './support/audit.mjs';
import { line, liveSale } from './support/client.mjs';
import {
  DAY,
  HOUR,
  MINUTE,
  assertFields,
  assertNotBefore,
  between,
  fromNow,
  ids,
  inParallel,
  iso,
  outcomes,
  tally,
  times,
} from './support/helpers.mjs';
import { STEPPED, scenario, suite } from './support/scenario.mjs';
import { startPolls } from './support/wire.mjs';

/** Stocks 10 of each SKU and puts the lines on the sale `flash`. Returns the sale's body. */
async function openSale(lapse, lines, fields) {
  const body = liveSale(lines, { expires_in: '10m', ...fields });
  for (const { sku } of lines) {
    await lapse.addStock(sku, 10, { price: 999 });
  }
  await lapse.put('/v1/sales/flash', body).gives(201);
  return body;
}

/** An order for one tea. The id is the buyer's name, with an optional `-suffix`. */
const purchase = (id, fields) => ({
  id,
  buyer: id.split('-')[0],
  sale: 'flash',
  items: [line('tea')],
  ...fields,
});

const buy = (lapse, id, fields) => lapse.post('/v1/orders', purchase(id, fields));

const enqueue = (lapse, id, fields) => buy(lapse, id, { queue: true, ...fields });

const control = (lapse, action) => lapse.post(`/v1/sales/flash/${action}`);

async function assertTea(lapse, figures) {
  const { items } = await lapse.get('/v1/sales/flash').gives(200);
  assertFields(
    items.find(({ sku }) => sku === 'tea'),
    figures,
  );
}

suite('setting up a sale', () => {
  scenario('the same PUT many times sets its quantity aside once', async (lapse) => {
    await lapse.addStock('tea', 10);
    const body = liveSale([line('tea', 4)], { name: 'Noon', data: { banner: 'noon.png' } });
    const replies = await inParallel(8, () => lapse.put('/v1/sales/flash', body));
    assert.deepEqual(outcomes(replies), { 201: 1, 200: 7 });
    await lapse.crashAndRestart();
    await lapse
      .put('/v1/sales/flash', body)
      .gives(200, { state: 'live', name: 'Noon', data: body.data });
    await lapse.assertStock('tea', { on_hand: 10, available: 6, allotted: 4 });
    assert.equal((await lapse.events({ type: 'sale.started' })).length, 1);
  });

  scenario('what it sets aside is out of reach of other orders and of a recount', async (lapse) => {
    await openSale(lapse, [line('tea', 8)]);
    await lapse.order('a', [line('tea', 3)]).gives(409, { sku: 'tea' });
    await lapse.put('/v1/stock/tea', { on_hand: 7 }).isRefused('below_held', { allotted: 8 });
    await lapse.order('a', [line('tea', 2)]).gives(201, { amount: 1998 });
  });

  scenario(
    'a later PUT raises the quantity, or lowers it as far as held and sold',
    async (lapse) => {
      const body = await openSale(lapse, [line('tea', 4)]);
      const resize = (quantity) =>
        lapse.put('/v1/sales/flash', { ...body, items: [{ ...body.items[0], quantity }] });
      await buy(lapse, 'ann').gives(201);
      await buy(lapse, 'bob').gives(201);
      await lapse.pay('bob').gives(200);

      await resize(10).gives(200);
      await assertTea(lapse, { quantity: 10, available: 8, held: 1, sold: 1 });
      await resize(2).gives(200);
      await lapse.assertStock('tea', { available: 8, allotted: 0 });
      await assertChangesNothing(lapse, () => resize(1).isRefused('below_held', { sku: 'tea' }));
    },
  );

  scenario('a PUT that cannot be met leaves the sale and the stock as they were', async (lapse) => {
    const body = await openSale(lapse, [line('tea', 4), line('cup', 4)]);
    await buy(lapse, 'ann').gives(201);
    await assertChangesNothing(lapse, async () => {
      for (const id of ['flash', 'other']) {
        const put = (...lines) =>
          lapse.put(`/v1/sales/${id}`, { ...body, items: liveSale(lines).items });
        await put(line('tea', 5), line('cup', 11)).gives(409, { sku: 'cup' });
        await put(line('tea', 5), line('pot')).isRefused('unknown_sku', { sku: 'pot' });
      }
      await lapse
        .put('/v1/sales/flash', { ...body, items: body.items.slice(1) })
        .isRefused('below_held', { sku: 'tea' });
    });
  });

  scenario('sales are listed earliest first, and by the period they overlap', async (lapse) => {
    const start = Date.now() + DAY;
    const hour = (n) => iso(start + n * HOUR);
    await lapse.addStock('tea', 10);
    for (const n of [4, 0, 2]) {
      const slot = liveSale([line('tea')], { starts_at: hour(n), ends_at: hour(n + 2) });
      await lapse.put(`/v1/sales/at-${n}`, slot).gives(201, { state: 'upcoming' });
    }
    const listed = async (filters) => ids(await lapse.list('sales', filters));
    assert.deepEqual(await listed({ limit: 1 }), ['at-0', 'at-2', 'at-4']);
    assert.deepEqual(await listed({ from: hour(2) }), ['at-2', 'at-4']);
    assert.deepEqual(await listed({ from: hour(1), to: hour(3) }), ['at-0', 'at-2']);
    assert.deepEqual(await listed({ from: hour(6) }), []);
  });

  scenario('an unknown one is not found', async (lapse) => {
    await lapse.addStock('tea', 1);
    await lapse.get('/v1/sales/flash').isNotFound();
    await buy(lapse, 'ann').isNotFound();
    for (const action of ['pause', 'resume', 'end']) {
      await control(lapse, action).isNotFound();
    }
  });
});

suite('the life of a sale', () => {
  for (const TZ of ['UTC0', 'CST-8', 'PST8']) {
    const options = { ...STEPPED, env: { TZ } };
    scenario(`it opens at midnight in Beijing on a server in ${TZ}`, options, async (lapse) => {
      const year = new Date().getUTCFullYear() + 1;
      const opening = `${year}-11-10T16:00:00.000Z`;
      await openSale(lapse, [line('tea')], {
        starts_at: `${year}-11-11T00:00:00+08:00`,
        ends_at: `${year}-11-12T00:00:00+08:00`,
      });
      lapse.clock.stepTo(iso(Date.parse(opening) - 5 * MINUTE));
      await buy(lapse, 'ann').isRefused('sale_not_started');
      lapse.clock.stepTo(opening);
      await buy(lapse, 'ann').gives(201);
      const sale = await lapse
        .get('/v1/sales/flash')
        .gives(200, { state: 'live', starts_at: opening });
      assertNotBefore(sale.now, opening);
    });
  }

  scenario('1,000 requests before the start use no stock or allowance', STEPPED, async (lapse) => {
    await openSale(lapse, [line('tea', 2)], { starts_at: fromNow(HOUR) });
    await assertChangesNothing(lapse, async () => {
      const clicks = times(1000, (n) => [
        'POST',
        '/v1/orders',
        purchase(`ann-${n}`, { queue: n % 2 === 0 }),
      ]);
      assert.deepEqual(outcomes(await lapse.batch(clicks)), { sale_not_started: 1000 });
    });
    lapse.clock.step(HOUR);
    await buy(lapse, 'ann-1').gives(201);
  });

  scenario('it starts and ends by itself, and returns what is unsold', async (lapse) => {
    const period = { starts_at: fromNow(300), ends_at: fromNow(600), topic: 'seckill' };
    await lapse.addStock('tea', 10);
    await lapse.put('/v1/sales/flash', liveSale([line('tea', 4)], period)).gives(201);
    const [ended] = await lapse.awaitEvents('sale.ended', 1);
    const [started] = await lapse.events({ type: 'sale.started' });
    assertNotBefore(started.time, period.starts_at);
    assertNotBefore(ended.time, period.ends_at);
    assertFields(ended, { subject: 'flash', topic: 'seckill' });
    await lapse.assertStock('tea', { available: 10, allotted: 0 });
    await buy(lapse, 'ann').isRefused('sale_ended');
  });

  scenario('after an early end, holds can be paid or lapse to the SKU', STEPPED, async (lapse) => {
    await openSale(lapse, [line('tea', 4)]);
    await buy(lapse, 'ann').gives(201);
    await buy(lapse, 'bob').gives(201);
    await inParallel(2, () => control(lapse, 'end').gives(200, { state: 'ended' }));
    await lapse.assertStock('tea', { available: 8, held: 2, allotted: 0 });
    await control(lapse, 'resume').isRefused('sale_ended');
    await buy(lapse, 'bob').gives(200, { state: 'pending' });

    await lapse.pay('ann').gives(200);
    lapse.clock.step(DAY);
    await lapse.assertStock('tea', { available: 9, held: 0, allotted: 0, sold: 1 });
    assert.equal((await lapse.events({ type: 'sale.ended' })).length, 1);
  });

  scenario('a pause refuses buyers until the sale resumes', async (lapse) => {
    await openSale(lapse, [line('tea', 2)]);
    await buy(lapse, 'ann').gives(201);
    await control(lapse, 'pause').gives(200, { state: 'paused' });
    await lapse.crashAndRestart();
    await buy(lapse, 'bob').isRefused('sale_paused');
    await lapse.pay('ann').gives(200);
    await control(lapse, 'resume').gives(200, { state: 'live' });
    await buy(lapse, 'bob').gives(201);
  });
});

suite('buying in a sale', () => {
  scenario('the price, the deadline and the topic are those of the sale', async (lapse) => {
    await openSale(lapse, [line('tea', 5)], { topic: 'seckill', limit_per_buyer: 2 });
    const order = await buy(lapse, 'ann', { items: [line('tea', 2)] }).gives(201);
    assertFields(order, { sale: 'flash', amount: 200, topic: 'seckill' });
    assert.equal(between(order.created_at, order.expires_at), 10 * MINUTE);
    await assertTea(lapse, { available: 3, held: 2, sold: 0, queued: 0 });

    await lapse.addStock('cup', 1);
    await buy(lapse, 'bob', { items: [line('cup')] }).isRefused('unknown_sku', { sku: 'cup' });
  });

  scenario('200 clicks of one buyer, each with a new id, make one order', async (lapse) => {
    await openSale(lapse, [line('tea', 5)]);
    const replies = await inParallel(200, (n) => buy(lapse, `ann-${n}`));
    assert.deepEqual(outcomes(replies), { 201: 1, limit_reached: 199 });
    const [winner] = ids(await lapse.list('orders'));
    assert.deepEqual(tally(replies.map(({ body }) => body.order ?? body.id)), { [winner]: 200 });
    await assertTea(lapse, { held: 1 });
  });

  scenario('paid and held units both count, until the hold lapses', STEPPED, async (lapse) => {
    await openSale(lapse, [line('tea', 5)], { limit_per_buyer: 2 });
    await buy(lapse, 'ann-1').gives(201);
    await lapse.pay('ann-1').gives(200);
    await buy(lapse, 'ann-2').gives(201);
    await buy(lapse, 'ann-3').isRefused('limit_reached');

    lapse.clock.step(11 * MINUTE);
    await buy(lapse, 'ann-2').gives(200, { state: 'expired' });
    await buy(lapse, 'ann-3').gives(201);
    const { orders } = await lapse.get('/v1/sales/flash/buyers/ann').gives(200);
    assert.deepEqual(
      orders.map(({ id, state }) => `${id} ${state}`),
      ['ann-3 pending', 'ann-2 expired', 'ann-1 paid'],
    );
    await lapse.get('/v1/sales/flash/buyers/bob').gives(200, { orders: [] });
  });

  scenario('limits are per item and never span sales', async (lapse) => {
    const body = await openSale(lapse, [line('tea', 3), { ...line('cup', 3), limit_per_buyer: 2 }]);
    await lapse.put('/v1/sales/other', body).gives(201);
    await buy(lapse, 'ann-1').gives(201);
    await buy(lapse, 'ann-2', { items: [line('cup', 3)] }).isRefused('limit_reached');
    await buy(lapse, 'ann-2', { items: [line('cup', 2)] }).gives(201);
    await buy(lapse, 'ann-3', { sale: 'other' }).gives(201);
    const { orders } = await lapse.get('/v1/sales/other/buyers/ann').gives(200);
    assert.deepEqual(ids(orders), ['ann-3']);
    assert.deepEqual(ids(await lapse.list('orders', { sale: 'flash' })), ['ann-2', 'ann-1']);
  });

  scenario('max_open_per_buyer bounds the unpaid orders', async (lapse) => {
    await openSale(lapse, [line('tea', 5)], { limit_per_buyer: 5, max_open_per_buyer: 1 });
    await buy(lapse, 'ann-1').gives(201);
    await buy(lapse, 'ann-2').isRefused('limit_reached', { order: 'ann-1' });
    await lapse.pay('ann-1').gives(200);
    await buy(lapse, 'ann-2').gives(201);
  });

  scenario('a buyer refused as sold out can buy another item at once', async (lapse) => {
    await openSale(lapse, [line('tea'), line('cup')], { max_open_per_buyer: 1 });
    await buy(lapse, 'ann').gives(201);
    await lapse.pay('ann').gives(200);
    await enqueue(lapse, 'bob').isRefused('sold_out', { sku: 'tea' });
    await buy(lapse, 'bob', { items: [line('cup')] }).gives(201);
  });

  scenario(
    'a unit that lapses after the sale ran out is sold again, once',
    STEPPED,
    async (lapse) => {
      await openSale(lapse, [line('tea')]);
      await buy(lapse, 'ann').gives(201);
      await buy(lapse, 'bob').isRefused('all_held');
      lapse.clock.step(11 * MINUTE);
      const replies = await inParallel(30, (n) => buy(lapse, `buyer${n}`));
      assert.deepEqual(outcomes(replies), { 201: 1, all_held: 29 });
    },
  );

  scenario('a late payment cannot take a buyer over the limit', STEPPED, async (lapse) => {
    await openSale(lapse, [line('tea', 5)]);
    await buy(lapse, 'ann-1', { late_payment: 'reserve' }).gives(201);
    await buy(lapse, 'bob', { late_payment: 'reserve' }).gives(201);
    lapse.clock.step(11 * MINUTE);
    await buy(lapse, 'ann-2').gives(201);
    await lapse.pay('ann-1').isRefused('refund_due', { reason: 'late' });
    await lapse.pay('bob').gives(200);
    await buy(lapse, 'bob-2').isRefused('limit_reached');
  });

  scenario('a restock goes to the live sale, else the SKU, and frees no limit', async (lapse) => {
    const restock = (id) =>
      lapse.post('/v1/orders/ann/refunds', { id, amount: 100, restock: [line('tea')] }).gives(200);
    await openSale(lapse, [line('tea', 2)], { limit_per_buyer: 2 });
    await buy(lapse, 'ann', { items: [line('tea', 2)] }).gives(201);
    await lapse.pay('ann').gives(200);

    await restock('r1');
    await lapse.assertStock('tea', { available: 8, allotted: 1 });
    await buy(lapse, 'ann-2').isRefused('limit_reached');
    await control(lapse, 'end').gives(200);
    await restock('r2');
    await lapse.assertStock('tea', { available: 10, allotted: 0 });
  });
});

suite('the queue', () => {
  /** Ann holds the only unit, and the others wait in the order given. */
  async function queueUp(lapse, buyers, fields) {
    const body = await openSale(lapse, [line('tea')], fields);
    await enqueue(lapse, 'ann').gives(201, { state: 'pending', position: null });
    for (const [index, buyer] of buyers.entries()) {
      await enqueue(lapse, buyer).gives(202, {
        state: 'queued',
        position: index + 1,
        expires_at: null,
      });
    }
    return body;
  }

  scenario(
    'a lapsed unit goes to the first in line, whose deadline starts then',
    STEPPED,
    async (lapse) => {
      await queueUp(lapse, ['bob', 'cat']);
      await lapse.crashAndRestart();
      const [poll] = await startPolls(lapse, ['/v1/orders/bob?wait=60s&while=queued']);
      lapse.clock.step(11 * MINUTE);
      await buy(lapse, 'newcomer').isRefused('all_held');

      const { body: bob } = await poll.read();
      assertFields(bob, { state: 'pending', position: null });
      assert.equal(between(bob.history.at(-1).at, bob.expires_at), 10 * MINUTE);
      await lapse.assertOrder('cat', { state: 'queued', position: 1 });
      const [expired, created] = (await lapse.events()).slice(-2);
      assertFields(expired, { type: 'order.expired', subject: 'ann' });
      assertFields(created, { type: 'order.created', subject: 'bob', time: expired.time });
    },
  );

  scenario("a buyer's status can be waited on", async (lapse) => {
    await queueUp(lapse, ['bob']);
    const [poll] = await startPolls(lapse, ['/v1/sales/flash/buyers/bob?wait=60s&while=queued']);
    await lapse.cancel('ann').gives(200);
    assertFields((await poll.read()).body.orders[0], { id: 'bob', state: 'pending' });
  });

  scenario('a buyer waits in it once, and may leave and join again at the back', async (lapse) => {
    await queueUp(lapse, ['bob', 'cat']);
    await enqueue(lapse, 'bob').gives(200, { state: 'queued', position: 1 });
    await enqueue(lapse, 'bob-2').isRefused('limit_reached', { order: 'bob' });
    await lapse.cancel('bob').gives(200, { state: 'cancelled' });
    await enqueue(lapse, 'bob-2').gives(202);
    await assertTea(lapse, { queued: 2 });

    await lapse.cancel('ann').gives(200);
    await lapse.assertOrder('cat', { state: 'pending' });
    await lapse.pay('bob-2').isRefused('refund_due', { reason: 'late' });
  });

  scenario('a small order never overtakes a larger one ahead of it', async (lapse) => {
    await openSale(lapse, [line('tea', 2)], { limit_per_buyer: 2 });
    await buy(lapse, 'ann').gives(201);
    await enqueue(lapse, 'bob', { items: [line('tea', 2)] }).gives(202);
    await buy(lapse, 'cat').isRefused('all_held');
    await enqueue(lapse, 'cat').gives(202, { position: 2 });
    await lapse.cancel('ann').gives(200);
    await lapse.assertOrder('bob', { state: 'pending' });
  });

  scenario('it is no longer than queue_limit', async (lapse) => {
    await queueUp(lapse, ['bob', 'cat'], { queue_limit: 2 });
    await enqueue(lapse, 'dan').isRefused('queue_full');
    await lapse.cancel('bob').gives(200);
    await enqueue(lapse, 'dan').gives(202);
  });

  scenario('a pause holds it still, and a resume or a top-up moves it', async (lapse) => {
    const body = await queueUp(lapse, ['bob', 'cat']);
    await control(lapse, 'pause').gives(200);
    await lapse.cancel('ann').gives(200);
    await lapse.assertOrder('bob', { state: 'queued' });
    await control(lapse, 'resume').gives(200);
    await lapse.assertOrder('bob', { state: 'pending' });

    await lapse
      .put('/v1/sales/flash', { ...body, items: liveSale([line('tea', 2)]).items })
      .gives(200);
    await lapse.assertOrder('cat', { state: 'pending' });
  });

  scenario('when the last unit is paid, all 500 who wait learn it', async (lapse) => {
    await queueUp(lapse, []);
    const crowd = times(500, (n) => ['POST', '/v1/orders', purchase(`buyer${n}`, { queue: true })]);
    assert.deepEqual(outcomes(await lapse.batch(crowd)), { 202: 500 });
    const polls = await startPolls(
      lapse,
      times(500, (n) => `/v1/orders/buyer${n}?wait=60s&while=queued`),
    );
    await lapse.pay('ann').gives(200);
    for (const poll of polls) {
      assertFields((await poll.read()).body, { state: 'failed', close_reason: 'sold_out' });
    }
    await assertTea(lapse, { sold: 1, queued: 0 });
  });

  scenario('the end of the sale fails those who still wait', async (lapse) => {
    await queueUp(lapse, ['bob', 'cat']);
    await control(lapse, 'end').gives(200);
    for (const { data } of await lapse.awaitEvents('order.failed', 2)) {
      assertFields(data, { state: 'failed', close_reason: 'sale_ended' });
    }
    await lapse.assertOrder('ann', { state: 'pending' });
  });
});
