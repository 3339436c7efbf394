// node trial.mjs SCHEME SECONDS: measures one scheme's lateness, and prints a verdict in JSON.

import { setTimeout as sleep } from 'node:timers/promises';

import { percentile } from '../lib/stats.mjs';
import { forEachAtOnce, until } from '../lib/waiting.mjs';
import { wallClockOffsetMs } from '../lib/wall-clock.mjs';
import { chunksOf } from '../lib/workload.mjs';
import { PATIENCE_MS, SCHEMES } from './all.mjs';

/** @import { Job, Trial } from './all.mjs' */

/**
 * A lateness is null if that share of the jobs did not come in time.
 * @typedef {Record<'medianMs' | 'p99Ms' | 'worstMs', number | null> &
 *   Record<'early' | 'missing' | 'repeated', number>} Verdict
 */

const BACKLOG = 100_000;
const BACKLOG_DELAY_MS = 3_600_000;
const DELAYS_MS = [5000, 2000, 3000];
const TICK_MS = 10;
const JOBS_A_TICK = 10;
const WARM_UP_JOBS = 1000;

const [name, seconds] = process.argv.slice(2);
const offsetMs = wallClockOffsetMs();

/** @type {Map<string, { dueAtMs: number, latenessMs: number }>} */
const timed = new Map();
let arrived = 0;
let repeated = 0;
let over = false;

/**
 * @param {string} id
 * @param {number} delayMs
 * @returns {Job}
 */
const jobOf = (id, delayMs) => ({ id, delayMs, dueAtMs: Date.now() + delayMs });

/** @type {Trial['fire']} */
function fire(id, atMs = performance.now() + offsetMs) {
  const job = timed.get(id);
  if (!job) {
    throw new Error(`${name} fired ${id}, which is not due for an hour`);
  }
  if (job.latenessMs === Infinity) {
    job.latenessMs = atMs - job.dueAtMs;
    arrived++;
  } else {
    repeated++;
  }
}

/** @type {Trial['run']} */
async function run(schedule) {
  const standing = Array.from({ length: BACKLOG }, (_, index) => `standing-${index}`);
  await forEachAtOnce(chunksOf(standing, 500), 2, (ids) =>
    schedule(ids.map((id) => jobOf(id, BACKLOG_DELAY_MS))),
  );

  const count = WARM_UP_JOBS + (Number(seconds) * 1000 * JOBS_A_TICK) / TICK_MS;
  const confirmations = [];
  for (let tickAt = performance.now(); timed.size < count; tickAt += TICK_MS) {
    await sleep(Math.max(tickAt - performance.now(), 0));
    const jobs = Array.from({ length: JOBS_A_TICK }, (_, index) => timed.size + index).map(
      (number) => jobOf(`job-${number}`, DELAYS_MS[number % DELAYS_MS.length]),
    );
    jobs.forEach(({ id, dueAtMs }) => timed.set(id, { dueAtMs, latenessMs: Infinity }));
    confirmations.push(schedule(jobs));
  }
  const endMs = Date.now() + Math.max(...DELAYS_MS) + PATIENCE_MS;
  await Promise.all(confirmations);
  await until('all have fired', () => arrived === count || Date.now() > endMs);
  over = true;
}

await SCHEMES[name]({ fire, run, isOver: () => over });

const samplesMs = [...timed.values()].slice(WARM_UP_JOBS).map(({ latenessMs }) => latenessMs);
/** @type {Verdict} */
const verdict = {
  medianMs: percentile(samplesMs, 50), // JSON writes Infinity as null.
  p99Ms: percentile(samplesMs, 99),
  worstMs: percentile(samplesMs, 100),
  early: samplesMs.filter((ms) => ms < 0).length,
  missing: samplesMs.filter((ms) => ms === Infinity).length,
  repeated,
};
console.log(JSON.stringify(verdict));
