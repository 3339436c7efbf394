// Sends a command to Redis with redis-benchmark.

import { addressOf } from './redis.mjs';
import { run } from './sandbox.mjs';
import { CONNECTIONS, ID_RANGE, RANDOM_ID } from './workload.mjs';

/** @import { Command } from './redis.mjs' */
/** @import { Server } from './server.mjs' */
/** @import { Load } from './wrk.mjs' */

const WARM_UP_REQUESTS_A_CONNECTION = 120;
const WARM_UP_REQUESTS_MIN = 2000;

/**
 * @param {Server} redis
 * @param {Command} command
 * @param {number} requests
 * @param {Load} load
 */
export async function sendMany(redis, command, requests, { connections = CONNECTIONS, depth = 1 }) {
  const output = await run('redis-benchmark', [
    ...addressOf(redis),
    ...['-c', connections, '-P', depth, '-n', requests, '-r', ID_RANGE, '--csv'],
    ...command,
  ]);
  const [names, figures] = output
    .split('\n')
    .slice(-2)
    .map((line) => line.replaceAll('"', '').split(','));
  const perSecond = Number(figures?.[names.indexOf('rps')]);
  const medianMs = Number(figures?.[names.indexOf('p50_latency_ms')]);
  const p99Ms = Number(figures?.[names.indexOf('p99_latency_ms')]);
  if (!Number.isFinite(perSecond + p99Ms)) {
    throw new Error(`redis-benchmark gave no rate or p99\n${output}`);
  }
  return { perSecond, medianMs, p99Ms };
}

/**
 * A warm-up, then the timed run. redis-benchmark takes a count and no duration, so the warm-up's
 * rate sets the count.
 * @param {Server} redis
 * @param {Command} command
 * @param {number} seconds
 * @param {Load} [load]
 */
export async function runRedisBenchmark(redis, command, seconds, load = {}) {
  const { connections = CONNECTIONS, depth = 1 } = load;
  const few = Math.max(
    connections * Math.max(WARM_UP_REQUESTS_A_CONNECTION, 4 * depth),
    WARM_UP_REQUESTS_MIN,
  );
  // Its seed is the time XOR its process id, so two runs can draw the very same ids.
  const apart = command.map((word) => (word === RANDOM_ID ? `w${word}` : word));
  const warmUp = await sendMany(redis, apart, few, load);
  const requests = Math.ceil((warmUp.perSecond * seconds) / depth) * depth;
  return { timed: await sendMany(redis, command, requests, load), sent: few + requests };
}
