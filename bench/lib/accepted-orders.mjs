// How fast each side accepts orders while there is stock, in or out of a sale.

import { compareRates } from './compare.mjs';
import * as lapseShop from './lapse-shop.mjs';
import { readCounts, readSettledCounts, withLapse } from './lapse.mjs';
import { runRedisBenchmark } from './redis-benchmark.mjs';
import * as redisShop from './redis-shop.mjs';
import { queryNumber, withRedis } from './redis.mjs';
import { checkBetween } from './scenario.mjs';
import { checkReplies, runWrk } from './wrk.mjs';
import { ID_RANGE } from './workload.mjs';

/** @import { Options } from './scenario.mjs' */
/** @import { Server } from './server.mjs' */
/** @import { Offer } from './workload.mjs' */

/**
 * Random ids and buyers sometimes repeat, and those orders are refused. Many more than chance
 * explains would mean that the generator is not random, and that refusals are being timed.
 * @param {string} side
 * @param {number} collided
 * @param {number} sent
 */
function checkCollisions(side, collided, sent) {
  const expected = sent ** 2 / ID_RANGE; // Half of them by id, half by buyer.
  checkBetween(`${side}: repeated ids and buyers`, collided, 0, Math.ceil(2 * expected) + 20);
}

/**
 * @param {Server} lapse
 * @param {Offer} offer
 * @param {number} seconds
 */
async function timeLapse(lapse, offer, seconds) {
  await lapseShop.openOffer(lapse, offer);
  const before = await readCounts(lapse);
  const { timed, runs } = await runWrk(lapse, lapseShop.orderBody(offer), seconds);

  const { created, collided } = await readSettledCounts(lapse);
  const accepted = created - before.created;
  checkReplies(runs, { accepted, refused: collided });
  checkCollisions('lapse', collided, accepted + collided);
  await lapseShop.checkPending(lapse, offer, accepted);
  return { perSecond: timed.accepted / timed.seconds, p99Ms: timed.p99Ms };
}

/**
 * @param {Server} redis
 * @param {Offer} offer
 * @param {number} seconds
 */
async function timeRedis(redis, offer, seconds) {
  await redisShop.openOffer(redis, offer);
  const { timed, sent } = await runRedisBenchmark(redis, redisShop.orderCommand(), seconds);

  const collided = await queryNumber(redis, ['GET', 'collided']);
  checkCollisions('Redis', collided, sent);
  await redisShop.checkPending(redis, sent - collided);
  return { perSecond: timed.perSecond * (1 - collided / sent), p99Ms: timed.p99Ms };
}

/**
 * @param {Offer} offer
 * @param {Options} options
 */
export function compareAcceptedOrders(offer, { seconds, rounds }) {
  return compareRates('Orders', rounds, {
    lapse: () => withLapse((lapse) => timeLapse(lapse, offer, seconds)),
    redis: () => withRedis((redis) => timeRedis(redis, offer, seconds)),
  });
}
