import assert from 'node:assert/strict';

import { audit } from './support/audit.mjs';
import { line, liveSale } from './support/client.mjs';
import {
  DAY,
  HOUR,
  MINUTE,
  assertFields,
  fromNow,
  inParallel,
  iso,
  tally,
  times,
  until,
} from './support/helpers.mjs';
import { STEPPED, scenario, suite } from './support/scenario.mjs';
import { startPolls } from './support/wire.mjs';

const CONNECTION_LOST = ['ECONNRESET', 'ECONNREFUSED', 'EPIPE'];

const tea = [line('tea')];

const byId = (records) => new Map(records.map((record) => [record.id, record]));

/**
 * Has 24 clients repeat `step(id, client)`, ends the server once `steps` of them are done, and
 * starts it again. Returns the ids of the steps that were cut off.
 */
async function interrupt(lapse, { name, steps, end = () => lapse.kill() }, step) {
  const cutOff = [];
  let [started, done, ending] = [0, 0, false];
  const work = async (client) => {
    while (!ending) {
      const id = `${name}-${started++}`;
      try {
        await step(id, client);
        done++;
      } catch (error) {
        if (!ending || !CONNECTION_LOST.includes(error.code)) {
          throw error;
        }
        cutOff.push(id);
      }
    }
  };
  const endMidway = async () => {
    await until(`${steps} steps are done`, () => done >= steps);
    ending = true;
    await end();
  };
  await Promise.all([inParallel(24, work), endMidway()]).finally(() => (ending = true));
  await lapse.start();
  return cutOff;
}

suite('kill -9', () => {
  scenario('under load, it loses no order, payment or event that was reported', async (lapse) => {
    const [placed, paid, seen] = [[], [], []];
    await lapse.addStock('tea', 1_000_000, { price: 100 });

    const shop = async (id, client) => {
      if (client === 0) {
        const page = await lapse.get(`/v1/events?after=${seen.length}&limit=1000`).gives(200);
        seen.push(...page.events);
        return;
      }
      const fields = client % 3 === 0 ? { expires_in: '5ms' } : { buyer: `buyer-${client}` };
      placed.push(await lapse.order(id, tea, fields).gives(201));
      if (client % 3 === 1) {
        paid.push(await lapse.pay(id).gives(200));
      }
    };
    for (const name of ['first', 'second', 'third']) {
      await interrupt(lapse, { name, steps: 250 }, shop);
    }
    await until('the short holds have lapsed', async () => {
      const pending = await lapse.list('orders', { state: 'pending' });
      return pending.every((order) => order.buyer !== null);
    });

    const state = await audit(lapse);
    const orders = byId(state.orders);
    for (const { id, created_at, expires_at } of placed) {
      assertFields(orders.get(id), { created_at, expires_at });
    }
    for (const order of paid) {
      assert.deepEqual(orders.get(order.id), order);
    }
    assert.deepEqual(state.events.slice(0, seen.length), seen);
  });

  scenario('a request that it cut off can be repeated, and counts once', async (lapse) => {
    const sent = new Set();
    const checkOut = async (id) => {
      sent.add(id);
      assert.ok([200, 201].includes((await lapse.order(id, tea)).status));
      await lapse.pay(id).gives(200);
    };
    await lapse.addStock('tea', 1_000_000);
    await Promise.all((await interrupt(lapse, { name: 'a', steps: 100 }, checkOut)).map(checkOut));
    await lapse.assertStock('tea', { held: 0, sold: sent.size });
  });

  scenario('in the middle of a rush, it oversells nothing and keeps the queue', async (lapse) => {
    const accepted = [];
    await lapse.addStock('tea', 200);
    await lapse.put('/v1/sales/flash', liveSale([line('tea', 150)])).gives(201);

    let clicks = 0;
    const click = async (id, client) => {
      const buyer = `buyer-${Math.floor(clicks++ / 2)}`;
      const reply = await lapse.order(id, tea, { sale: 'flash', buyer, queue: true });
      if (reply.status >= 400) {
        assert.equal(reply.body.code, 'limit_reached');
        return;
      }
      accepted.push(reply.body);
      if (reply.status === 201 && client % 4 === 0) {
        await lapse.pay(id).gives(200);
      }
    };
    for (const name of ['first', 'second', 'third']) {
      await interrupt(lapse, { name, steps: 200 }, click);
    }

    const { orders, sales } = await audit(lapse);
    const states = tally(orders.map((order) => order.state));
    assert.equal(states.pending + states.paid, 150);
    assertFields(sales[0].items[0], { available: 0, sold: states.paid, queued: states.queued });
    assert.equal(new Set(orders.map((order) => order.buyer)).size, orders.length);

    const stored = byId(orders);
    for (const { id, position, expires_at } of accepted) {
      assertFields(stored.get(id), { position, expires_at });
    }
  });

  scenario('during a reschedule, it leaves one deadline, old or new', STEPPED, async (lapse) => {
    const first = fromNow(HOUR);
    const tasks = times(24, () => ({ reported: first, asked: first }));
    await lapse.batch(tasks.map((_, n) => ['PUT', `/v1/tasks/${n}`, { due_at: first }]));

    await interrupt(lapse, { name: 'move', steps: 200 }, async (_, n) => {
      tasks[n].asked = iso(Date.parse(tasks[n].reported) + MINUTE);
      await lapse.post(`/v1/tasks/${n}/reschedule`, { due_at: tasks[n].asked }).gives(200);
      tasks[n].reported = tasks[n].asked;
    });

    lapse.clock.step(30 * DAY);
    for (const { subject, data } of await lapse.awaitEvents('task.due', tasks.length)) {
      assert.ok(Object.values(tasks[subject]).includes(data.due_at));
    }
  });

  scenario(
    'deadlines that pass while the server is down all fire, unasked',
    STEPPED,
    async (lapse) => {
      const sale = liveSale([line('tea', 5)], {
        starts_at: fromNow(HOUR),
        ends_at: fromNow(2 * HOUR),
      });
      await lapse.addStock('tea', 55);
      await lapse.put('/v1/sales/flash', sale).gives(201);
      await lapse.batch(
        times(50, (n) => ['POST', '/v1/orders', { id: n, items: tea, grace: '1m' }]),
      );
      await lapse.batch(times(50, (n) => ['PUT', `/v1/tasks/${n}`, { due_in: `${n + 10}m` }]));

      await lapse.kill();
      lapse.clock.step(DAY);
      await lapse.start();
      // Metrics are read outside the engine, so asking for them cannot be what wakes it.
      await until('the deadlines have fired', async () => {
        const metrics = await lapse.metrics();
        return metrics.get('lapse_events_total{namespace="default"}') >= 152;
      });

      assertFields(tally((await lapse.events()).map(({ type }) => type)), {
        'order.expired': 50,
        'task.due': 50,
        'sale.started': 1,
        'sale.ended': 1,
      });
      await lapse.assertStock('tea', { available: 55 });
    },
  );
});

suite('a clean stop', () => {
  scenario('under load, it keeps all that was reported', async (lapse) => {
    const placed = [];
    await interrupt(lapse, { name: 'a', steps: 100, end: () => lapse.stop() }, async (id) => {
      const reply = await lapse.order(id);
      assert.ok([201, 503].includes(reply.status), reply.text);
      placed.push(...(reply.status === 201 ? [reply.body] : []));
    });
    const orders = byId(await lapse.list('orders'));
    for (const order of placed) {
      assert.deepEqual(orders.get(order.id), order);
    }
  });

  for (const signal of ['SIGTERM', 'SIGINT']) {
    scenario(`on ${signal}, it answers those who wait`, async (lapse) => {
      await lapse.order('a').gives(201);
      const paths = ['/v1/orders/a?wait=60s&while=pending', '/v1/events?after=1&wait=60s'];
      const [order, events] = await startPolls(lapse, paths);
      await lapse.stop(signal);
      assert.equal((await order.read()).body.state, 'pending');
      assert.deepEqual((await events.read()).body, { events: [], next: 1 });
      await lapse.start();
    });
  }
});
