import { compareRates } from '../lib/compare.mjs';
import * as lapseShop from '../lib/lapse-shop.mjs';
import { callForEach, readCounts, readSettledCounts, withLapse } from '../lib/lapse.mjs';
import { withNginx } from '../lib/nginx.mjs';
import { runRedisBenchmark } from '../lib/redis-benchmark.mjs';
import * as redisShop from '../lib/redis-shop.mjs';
import { query, queryForEach, readStatistic, withRedis } from '../lib/redis.mjs';
import { comparisonRow, formatCount } from '../lib/report.mjs';
import { checkEqual } from '../lib/scenario.mjs';
import { namedOrders } from '../lib/workload.mjs';
import { checkReplies, runWrk } from '../lib/wrk.mjs';

/** @import { Server } from '../lib/server.mjs' */

const OFFER = { units: 1000, sale: true };
const WINNERS = namedOrders('winner', OFFER.units);

/**
 * @param {Server} lapse
 * @param {number} seconds
 */
async function timeLapse(lapse, seconds) {
  await lapseShop.openOffer(lapse, OFFER);
  await lapseShop.placeOrders(lapse, WINNERS, (order) => lapseShop.orderBody(OFFER, order));
  await callForEach(lapse, WINNERS, 200, lapseShop.payCall);

  const before = await readCounts(lapse);
  const { timed, runs } = await runWrk(lapse, lapseShop.orderBody(OFFER), seconds);
  const after = await readSettledCounts(lapse);

  checkReplies(runs, { accepted: 0, refused: after.soldOut });
  checkEqual('lapse: orders accepted once sold out', after.created - before.created, 0);
  await lapseShop.checkUnits(lapse, OFFER, { held: 0, sold: OFFER.units });
  return { perSecond: timed.refused / timed.seconds, p99Ms: timed.p99Ms };
}

/**
 * redis-benchmark does not show its replies, so these three stand for them.
 * @param {Server} redis
 */
async function checkRedisRefusals(redis) {
  const [stranger] = namedOrders('stranger', 1);
  const cases = {
    sold_out: stranger,
    repeat: WINNERS[0],
    limit_reached: { id: stranger.id, buyer: WINNERS[0].buyer },
  };
  for (const [expected, order] of Object.entries(cases)) {
    checkEqual('Redis: refusal', await query(redis, redisShop.orderCommand(order)), expected);
  }
}

/**
 * @param {Server} redis
 * @param {number} seconds
 */
async function timeRedis(redis, seconds) {
  await redisShop.openOffer(redis, OFFER);
  await queryForEach(redis, WINNERS, redisShop.orderCommand);
  await redisShop.checkPending(redis, OFFER.units);
  await query(redis, ['HSET', redisShop.OFFER_KEY, 'unsold', 0, 'held', 0]); // All have paid.

  const logBytes = await readStatistic(redis, 'aof_current_size:');
  const { timed, sent } = await runRedisBenchmark(redis, redisShop.orderCommand(), seconds);

  const calls = await readStatistic(redis, 'cmdstat_evalsha:calls=');
  checkEqual('Redis: attempts', calls - WINNERS.length, sent);
  checkEqual('Redis: bytes in the log', await readStatistic(redis, 'aof_current_size:'), logBytes);
  await checkRedisRefusals(redis);
  return timed;
}

/**
 * What HTTP alone allows on this machine: the same requests, and a constant for a reply.
 * @param {number} seconds
 */
function timeNginx(seconds) {
  const reply = JSON.stringify({ status: 409, code: 'sold_out' });
  return withNginx(`return 409 '${reply}';`, async (nginx) => {
    const { timed } = await runWrk(nginx, lapseShop.orderBody(OFFER), seconds);
    checkEqual('nginx: replies that are no refusal', timed.accepted, 0);
    return timed.refused / timed.seconds;
  });
}

/** @type {import('../lib/scenario.mjs').Scenario} */
export const soldOut = {
  name: 'sold-out',
  summary: 'refusals a second once a sale has sold out',
  async run({ seconds, rounds }) {
    const rows = await compareRates('Refusals', rounds, {
      lapse: () => withLapse((lapse) => timeLapse(lapse, seconds)),
      peer: () => withRedis((redis) => timeRedis(redis, seconds)),
    });
    const ours = Number(rows[0].bars?.[0].value);
    const ceiling = await timeNginx(seconds);
    return [...rows, comparisonRow('The ceiling', formatCount, ours, ceiling, 'nginx')];
  },
};
