// Waiting for a server, and timing calls to it meanwhile.

import { setTimeout as sleep } from 'node:timers/promises';

const WAIT_MS_MAX = 600_000;
const PROBE_PAUSE_MS = 5;

/**
 * @param {string} what
 * @param {() => Promise<boolean> | boolean} isDone
 */
export async function until(what, isDone, pauseMs = 20) {
  for (const deadline = Date.now() + WAIT_MS_MAX; !(await isDone()); await sleep(pauseMs)) {
    if (Date.now() > deadline) {
      throw new Error(`gave up waiting until ${what}`);
    }
  }
}

/**
 * The seconds that some work takes.
 * @param {() => Promise<unknown>} work
 */
export async function secondsOf(work) {
  const startedAt = performance.now();
  await work();
  return (performance.now() - startedAt) / 1000;
}

/**
 * Gives a function that says whether the promise has settled yet.
 * @param {Promise<unknown>} promise
 */
export function watchSettled(promise) {
  let settled = false;
  void Promise.allSettled([promise]).then(() => (settled = true));
  return () => settled;
}

/**
 * Makes one call at a time until `during` settles, and gives each one's latency in milliseconds.
 * @param {Promise<unknown>} during
 * @param {(index: number) => Promise<unknown>} probe
 */
export async function timeCallsDuring(during, probe, pauseMs = PROBE_PAUSE_MS) {
  const isOver = watchSettled(during);
  /** @type {number[]} */
  const samplesMs = [];
  while (!isOver()) {
    samplesMs.push(1000 * (await secondsOf(() => probe(samplesMs.length))));
    await sleep(pauseMs);
  }
  await during;
  return samplesMs;
}

/**
 * @template T
 * @param {Iterable<T>} items
 * @param {number} concurrency
 * @param {(item: T) => Promise<unknown>} work
 */
export async function forEachAtOnce(items, concurrency, work) {
  const shared = [...items].values();
  const loop = async () => {
    for (const item of shared) {
      await work(item);
    }
  };
  await Promise.all(Array.from({ length: concurrency }, loop));
}
