// Sends a command to Redis with redis-benchmark.

import { addressOf } from './redis.mjs';
import { run } from './sandbox.mjs';
import { CONNECTIONS, ID_RANGE } from './workload.mjs';

/** @import { Command } from './redis.mjs' */
/** @import { Server } from './server.mjs' */

const WARM_UP_REQUESTS = 30_000;

/**
 * @param {Server} redis
 * @param {Command} command
 * @param {number} requests
 */
async function send(redis, command, requests) {
  const output = await run('redis-benchmark', [
    ...addressOf(redis),
    ...['-c', CONNECTIONS, '-n', requests, '-r', ID_RANGE, '--csv'],
    ...command,
  ]);
  const [names, figures] = output
    .split('\n')
    .slice(-2)
    .map((line) => line.replaceAll('"', '').split(','));
  const perSecond = Number(figures?.[names.indexOf('rps')]);
  const p99Ms = Number(figures?.[names.indexOf('p99_latency_ms')]);
  if (!Number.isFinite(perSecond + p99Ms)) {
    throw new Error(`redis-benchmark gave no rate or p99\n${output}`);
  }
  return { perSecond, p99Ms };
}

/**
 * A warm-up, then the timed run. redis-benchmark takes a count and no duration, so the warm-up's
 * rate sets the count. It waits for every reply, so `sent` (by both runs) is exact.
 * @param {Server} redis
 * @param {Command} command
 * @param {number} seconds
 */
export async function runRedisBenchmark(redis, command, seconds) {
  const warmUp = await send(redis, command, WARM_UP_REQUESTS);
  const requests = Math.ceil(warmUp.perSecond * seconds);
  return { timed: await send(redis, command, requests), sent: WARM_UP_REQUESTS + requests };
}
