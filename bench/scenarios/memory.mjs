import * as lapseShop from '../lib/lapse-shop.mjs';
import { withLapse } from '../lib/lapse.mjs';
import * as redisShop from '../lib/redis-shop.mjs';
import { queryForEach, withRedis } from '../lib/redis.mjs';
import { comparisonRow, formatBytes, formatCount, progress } from '../lib/report.mjs';
import { residentBytes } from '../lib/server.mjs';
import { UNITS_AMPLE, distinctOrders } from '../lib/workload.mjs';

/** @import { Server } from '../lib/server.mjs' */

const ORDERS = 1_000_000;
const OFFER = { units: UNITS_AMPLE, sale: false };

/** @param {Server} lapse */
async function fillLapse(lapse) {
  await lapseShop.openOffer(lapse, OFFER);
  await lapseShop.placeOrders(lapse, distinctOrders(ORDERS), (order) =>
    lapseShop.orderBody(OFFER, order),
  );
  await lapseShop.checkPending(lapse, OFFER, ORDERS);
  return residentBytes(lapse, 'VmHWM');
}

/** @param {Server} redis */
async function fillRedis(redis) {
  await redisShop.openOffer(redis, OFFER);
  await queryForEach(redis, distinctOrders(ORDERS), redisShop.orderCommand);
  await redisShop.checkPending(redis, ORDERS);
  return residentBytes(redis, 'VmHWM');
}

/** @type {import('../lib/scenario.mjs').Scenario} */
export const memory = {
  name: 'memory',
  summary: 'peak resident memory with one million pending orders',
  async run() {
    const redisBytes = await withRedis(fillRedis);
    progress(`redis: ${formatBytes(redisBytes)}`);
    const lapseBytes = await withLapse(fillLapse);
    progress(`lapse: ${formatBytes(lapseBytes)}`);

    const measure = `Peak resident memory, ${formatCount(ORDERS)} pending`;
    return [comparisonRow(measure, formatBytes, lapseBytes, redisBytes)];
  },
};
