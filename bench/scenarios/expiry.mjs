import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

import { compareRates } from '../lib/compare.mjs';
import * as lapseShop from '../lib/lapse-shop.mjs';
import { call, readMetrics, scanEvents, withLapse } from '../lib/lapse.mjs';
import * as redisShop from '../lib/redis-shop.mjs';
import { connectTo, queryForEach, withRedis } from '../lib/redis.mjs';
import { checkBetween, checkEqual } from '../lib/scenario.mjs';
import { percentile } from '../lib/stats.mjs';
import { secondsOf, timeCallsDuring, until } from '../lib/waiting.mjs';
import { UNITS_AMPLE, distinctOrders } from '../lib/workload.mjs';

/** @import { Server } from '../lib/server.mjs' */

const ORDERS = 1_000_000;
const OFFER = { units: UNITS_AMPLE, sale: false };
const SCRIPT = readFileSync(new URL('../lua/redis-expire.lua', import.meta.url), 'utf8');

/** Time to place the orders before they are due. */
const LEAD_MS = 45_000;

/** @param {number} index */
const newOrder = (index) => ({ id: `new-${index}`, buyer: `new-buyer-${index}` });

/**
 * @param {() => Promise<unknown>} drain
 * @param {(index: number) => Promise<unknown>} order
 */
async function timeDrain(drain, order) {
  const draining = secondsOf(drain);
  const samplesMs = await timeCallsDuring(draining, order);
  const rate = { perSecond: ORDERS / (await draining), p99Ms: percentile(samplesMs, 99) };
  return { rate, newOrders: samplesMs.length };
}

/** @param {Server} lapse */
async function timeLapse(lapse) {
  const dueAt = new Date(Date.now() + LEAD_MS);
  await lapseShop.openOffer(lapse, OFFER);
  await lapseShop.placeOrders(lapse, distinctOrders(ORDERS), (order) => ({
    ...lapseShop.orderBody(OFFER, order),
    expires_in: undefined,
    expires_at: dueAt,
  }));
  checkBetween('ms left between set-up and deadline', dueAt.getTime() - Date.now(), 0, Infinity);
  await sleep(dueAt.getTime() - Date.now());

  const fired = async () => (await readMetrics(lapse))('lapse_deadline_lateness_seconds_count', '');
  const { rate, newOrders } = await timeDrain(
    () => until('all have expired', async () => (await fired()) >= ORDERS, 50),
    (index) => call(lapse, 'POST', '/v1/orders', lapseShop.orderBody(OFFER, newOrder(index))),
  );
  await lapseShop.checkUnits(lapse, OFFER, { held: newOrders, sold: 0 });
  checkEqual(
    'lapse: order.expired events',
    (await scanEvents(lapse, 'order.expired')).count,
    ORDERS,
  );
  return rate;
}

/** @param {Server} redis */
async function timeRedis(redis) {
  const [poller, shop] = [connectTo(redis), connectTo(redis)];
  await redisShop.openOffer(redis, OFFER);
  await shop.hset(redisShop.OFFER_KEY, 'hold_ms', 0); // Nothing happens until it is polled.
  await queryForEach(redis, distinctOrders(ORDERS), redisShop.orderCommand);
  await redisShop.openOffer(redis, OFFER);
  await shop.hset(redisShop.OFFER_KEY, 'held', ORDERS);

  const script = String(await poller.script('LOAD', SCRIPT));
  const { rate, newOrders } = await timeDrain(
    async () => {
      while ((await poller.evalsha(script, 0)) !== 0);
    },
    (index) => shop.call('EVALSHA', ...redisShop.orderCommand(newOrder(index)).slice(1)),
  );
  checkEqual('Redis: units held', Number(await shop.hget(redisShop.OFFER_KEY, 'held')), newOrders);
  checkEqual('Redis: events', await shop.xlen('events'), 2 * ORDERS + newOrders);
  return rate;
}

/** @type {import('../lib/scenario.mjs').Scenario} */
export const expiry = {
  name: 'expiry',
  summary: 'one million orders due at one instant, while new ones arrive',
  charted: true,
  run: ({ rounds }) =>
    compareRates('Expiries', rounds, {
      lapse: () => withLapse(timeLapse),
      peer: () => withRedis(timeRedis),
    }),
};
