import { followEvents } from '../lib/event-follower.mjs';
import { checkUnits, openOffer, orderBody, placeOrders } from '../lib/lapse-shop.mjs';
import { scanEvents, withLapse } from '../lib/lapse.mjs';
import { formatCount, formatMs, progress } from '../lib/report.mjs';
import { checkBetween, checkEqual } from '../lib/scenario.mjs';
import { median, percentile } from '../lib/stats.mjs';
import { wallClockOffsetMs } from '../lib/wall-clock.mjs';
import { UNITS_AMPLE, distinctOrders } from '../lib/workload.mjs';

/** @import { Page } from '../lib/event-follower.mjs' */
/** @import { Server } from '../lib/server.mjs' */

const OFFER = { units: UNITS_AMPLE, sale: false };
const DEADLINES_PER_SECOND = 1000;

/** Not timed, while Node compiles the client. They are still checked, and may not be early. */
const WARM_UP_DEADLINES = 1000;

/** Time to place the orders before the first is due. */
const LEAD_MS = 2000;
const LEAD_MS_PER_ORDER = 0.2;

const CLOCK_STEP_MS_MAX = 0.1;

/**
 * Places orders with evenly spaced deadlines, and gives each id's deadline.
 * @param {Server} lapse
 * @param {number} count
 */
async function scheduleOrders(lapse, count) {
  const firstAtMs = Date.now() + LEAD_MS + count * LEAD_MS_PER_ORDER;
  const schedule = Array.from(distinctOrders(count), (order, index) => ({
    order,
    atMs: Math.floor(firstAtMs + (index * 1000) / DEADLINES_PER_SECOND),
  }));
  await placeOrders(lapse, schedule, ({ order, atMs }) => ({
    ...orderBody(OFFER, order),
    expires_in: undefined,
    expires_at: new Date(atMs).toISOString(),
  }));
  return { firstAtMs, deadlines: new Map(schedule.map(({ order, atMs }) => [order.id, atMs])) };
}

/**
 * The lateness of each order's event, checking that there is exactly one.
 * @param {Page[]} pages
 * @param {Map<string, number>} deadlines
 * @param {number} offsetMs
 */
function latenessOf(pages, deadlines, offsetMs) {
  const awaited = new Map(deadlines);
  const samplesMs = [];
  for (const { arrivedAt, body } of pages) {
    for (const { type, subject } of JSON.parse(body.toString()).events) {
      const deadlineMs = awaited.get(subject);
      if (type !== 'order.expired' || deadlineMs === undefined) {
        throw new Error(`lapse: an unexpected or repeated ${type} for ${subject}`);
      }
      awaited.delete(subject);
      samplesMs.push(arrivedAt + offsetMs - deadlineMs);
    }
  }
  checkEqual('lapse: orders with no order.expired', awaited.size, 0);
  return samplesMs;
}

/**
 * @param {Server} lapse
 * @param {number} seconds
 */
async function timeDeadlines(lapse, seconds) {
  const count = WARM_UP_DEADLINES + seconds * DEADLINES_PER_SECOND;
  await openOffer(lapse, OFFER);
  const { firstAtMs, deadlines } = await scheduleOrders(lapse, count);
  const { last } = await scanEvents(lapse, 'order.created');

  const offsetMs = wallClockOffsetMs();
  checkBetween('ms left between set-up and first deadline', firstAtMs - Date.now(), 0, Infinity);
  const pages = await followEvents(lapse, last, last + count);
  const stepMs = Math.abs(wallClockOffsetMs() - offsetMs);
  checkBetween('ms that the wall clock stepped', stepMs, 0, CLOCK_STEP_MS_MAX);

  const samplesMs = latenessOf(pages, deadlines, offsetMs);
  checkEqual('lapse: early events', countEarly(samplesMs), 0);
  await checkUnits(lapse, OFFER, { held: 0, sold: 0 });
  return samplesMs.slice(WARM_UP_DEADLINES);
}

/** @param {number[]} samplesMs */
function countEarly(samplesMs) {
  return samplesMs.filter((ms) => ms < 0).length;
}

/** @type {import('../lib/scenario.mjs').Scenario} */
export const lateness = {
  name: 'lateness',
  summary: 'from a deadline to its event reaching a client, at 1,000 deadlines a second',
  async run({ seconds, rounds }) {
    /** @type {number[]} */
    let samplesMs = [];
    for (let round = 1; round <= rounds; round++) {
      const roundMs = await withLapse((lapse) => timeDeadlines(lapse, seconds));
      progress(`round ${round}: p99 ${formatMs(percentile(roundMs, 99))}`);
      samplesMs = samplesMs.concat(roundMs);
    }
    return [
      { measure: 'Deadline to client, median', lapse: formatMs(median(samplesMs)) },
      { measure: 'Deadline to client, p99', lapse: formatMs(percentile(samplesMs, 99)) },
      { measure: 'Deadline to client, worst', lapse: formatMs(percentile(samplesMs, 100)) },
      { measure: 'Early', lapse: `${countEarly(samplesMs)} of ${formatCount(samplesMs.length)}` },
    ];
  },
};
