// How fast each side accepts orders while there is stock, in or out of a sale.

import { compareRates } from './compare.mjs';
import * as lapseShop from './lapse-shop.mjs';
import { readCounts, readSettledCounts, withLapse } from './lapse.mjs';
import { runRedisBenchmark } from './redis-benchmark.mjs';
import * as redisShop from './redis-shop.mjs';
import { queryNumber, withRedis } from './redis.mjs';
import { checkBetween, checkEqual } from './scenario.mjs';
import { checkReplies, runWrk } from './wrk.mjs';
import { ID_RANGE } from './workload.mjs';

/** @import { Options } from './scenario.mjs' */
/** @import { Server } from './server.mjs' */
/** @import { Offer } from './workload.mjs' */
/** @import { Load } from './wrk.mjs' */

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
 * @param {Load} [load]
 */
export async function timeLapse(lapse, offer, seconds, load = {}) {
  const { depth = 1 } = load;
  await lapseShop.openOffer(lapse, offer);
  const before = await readCounts(lapse);
  const { timed, runs } = await runWrk(lapse, lapseShop.orderBody(offer), seconds, load);

  const { created, collided, overloaded } = await readSettledCounts(lapse);
  const accepted = created - before.created;
  const sent = accepted + collided;
  checkEqual('lapse: orders turned away', overloaded, 0);
  checkReplies(
    runs,
    depth > 1 ? { accepted: sent / depth, refused: 0 } : { accepted, refused: collided },
  );
  checkCollisions('lapse', collided, sent);
  await lapseShop.checkPending(lapse, offer, accepted);
  const answered = (timed.accepted + timed.refused) * depth;
  return { ...timed, perSecond: (answered * (accepted / sent)) / timed.seconds };
}

/**
 * @param {Server} redis
 * @param {Offer} offer
 * @param {number} seconds
 * @param {Load} [load]
 */
export async function timeRedis(redis, offer, seconds, load) {
  await redisShop.openOffer(redis, offer);
  const { timed, sent } = await runRedisBenchmark(redis, redisShop.orderCommand(), seconds, load);

  const collided = await queryNumber(redis, ['GET', 'collided']);
  checkCollisions('Redis', collided, sent);
  await redisShop.checkPending(redis, sent - collided);
  return { ...timed, perSecond: timed.perSecond * (1 - collided / sent) };
}

/**
 * @param {Offer} offer
 * @param {Options} options
 * @param {Load} [load]
 */
export function compareAcceptedOrders(offer, { seconds, rounds }, load) {
  return compareRates('Orders', rounds, {
    lapse: () => withLapse((lapse) => timeLapse(lapse, offer, seconds, load)),
    peer: () => withRedis((redis) => timeRedis(redis, offer, seconds, load)),
  });
}
