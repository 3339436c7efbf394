import { setTimeout as sleep } from 'node:timers/promises';

import { checkUnits, openOffer, orderBody, payCall, placeOrders } from '../lib/lapse-shop.mjs';
import { call, readCounts, readSettledCounts, withLapse } from '../lib/lapse.mjs';
import { formatBytes, formatCount, formatMs } from '../lib/report.mjs';
import { checkBetween, checkEqual } from '../lib/scenario.mjs';
import { residentBytes } from '../lib/server.mjs';
import { percentile } from '../lib/stats.mjs';
import { timeCallsDuring, watchSettled } from '../lib/waiting.mjs';
import { HOLD_MS, namedOrders } from '../lib/workload.mjs';
import { checkReplies, startWrk } from '../lib/wrk.mjs';

/** @import { Row } from '../lib/scenario.mjs' */
/** @import { Server } from '../lib/server.mjs' */
/** @import { Order } from '../lib/workload.mjs' */

const OFFER = { units: 1000, sale: true };
const ATTEMPTS = 1_000_000;
const FLOOD_SECONDS_MAX = 300;
const PAY_PAUSE_MS = 10;
const WATCH_PAUSE_MS = 100;

/** Resident memory is read when the attempts first reach each of these. */
const MILESTONES = [0, 0.1, 0.25, 0.5, 0.75, 1].map((share) => share * ATTEMPTS);

/**
 * Pays orders one at a time until `until` settles, and gives each payment's latency.
 * @param {Server} lapse
 * @param {Order[]} unpaid Loses the orders that are paid.
 * @param {Promise<unknown>} until
 */
function timePayments(lapse, unpaid, until) {
  const payOne = async () => {
    const order = unpaid.pop();
    if (!order) {
      throw new Error('no orders are left to pay');
    }
    const { method, path, body } = payCall(order);
    checkEqual(
      `lapse: state of ${order.id}`,
      (await call(lapse, method, path, body)).state,
      'paid',
    );
  };
  return timeCallsDuring(until, payOne, PAY_PAUSE_MS);
}

/**
 * Floods the sale until the last milestone. wrk takes no count, so it is stopped from outside.
 * @param {Server} lapse
 */
async function floodSale(lapse) {
  const before = await readCounts(lapse);
  const answers = (/** @type {typeof before} */ counts) => ({
    accepted: counts.created - before.created,
    refused: counts.allHeld + counts.collided,
  });

  const bytesAtMilestones = [residentBytes(lapse, 'VmRSS')];
  const wrk = startWrk(lapse, orderBody(OFFER), FLOOD_SECONDS_MAX);
  const isOver = watchSettled(wrk.finished);
  try {
    while (!isOver() && bytesAtMilestones.length < MILESTONES.length) {
      await sleep(WATCH_PAUSE_MS);
      const { accepted, refused } = answers(await readCounts(lapse));
      if (accepted + refused >= MILESTONES[bytesAtMilestones.length]) {
        bytesAtMilestones.push(residentBytes(lapse, 'VmRSS'));
      }
    }
  } finally {
    wrk.stop();
  }

  const run = await wrk.finished;
  return { run, bytesAtMilestones, answers };
}

/**
 * @param {Server} lapse
 * @param {number} idleSeconds
 * @returns {Promise<Row[]>}
 */
async function measure(lapse, idleSeconds) {
  await openOffer(lapse, OFFER);
  const unpaid = namedOrders('other', ((idleSeconds + FLOOD_SECONDS_MAX) * 1000) / PAY_PAUSE_MS);
  await placeOrders(lapse, unpaid, (order) => ({ ...order, expires_in: `${HOLD_MS}ms` }));

  const idleMs = await timePayments(lapse, unpaid, sleep(idleSeconds * 1000));
  const flooding = floodSale(lapse);
  const [{ run, bytesAtMilestones, answers }, floodMs] = await Promise.all([
    flooding,
    timePayments(lapse, unpaid, flooding),
  ]);

  const server = answers(await readSettledCounts(lapse));
  const attempts = server.accepted + server.refused;
  checkReplies([run], server);
  checkBetween('lapse: attempts answered', attempts, ATTEMPTS, Infinity);
  checkEqual('lapse: orders accepted', server.accepted, OFFER.units);
  await checkUnits(lapse, OFFER, { held: OFFER.units, sold: 0 });

  return [
    { measure: 'Attempts', lapse: `${formatCount(attempts)} in ${run.seconds.toFixed(1)} s` },
    { measure: 'Orders accepted and held', lapse: formatCount(server.accepted) },
    { measure: '`pay` when idle, p99', lapse: formatMs(percentile(idleMs, 99)) },
    { measure: '`pay` during the flood, p99', lapse: formatMs(percentile(floodMs, 99)) },
    ...bytesAtMilestones.map((bytes, index) => ({
      measure: `Resident memory at ${formatCount(MILESTONES[index])} attempts`,
      lapse: formatBytes(bytes),
    })),
  ];
}

/** @type {import('../lib/scenario.mjs').Scenario} */
export const flood = {
  name: 'flood',
  summary: 'one million attempts on 1,000 units, while other orders are paid',
  run: ({ seconds }) => withLapse((lapse) => measure(lapse, seconds)),
};
