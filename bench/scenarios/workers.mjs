import { setTimeout as sleep } from 'node:timers/promises';

import { Queue, Worker } from 'bullmq';

import { compareRates } from '../lib/compare.mjs';
import { call, callForEach, withLapse } from '../lib/lapse.mjs';
import { withRedis } from '../lib/redis.mjs';
import { checkBetween, checkEqual } from '../lib/scenario.mjs';
import { HOST } from '../lib/server.mjs';
import { secondsOf, until } from '../lib/waiting.mjs';
import { chunksOf } from '../lib/workload.mjs';

/** @import { Server } from '../lib/server.mjs' */

const TASKS = Array.from({ length: 50_000 }, (_, index) => `task-${index}`);
const PATH = '/v1/subscriptions/workers';

/** Each side has this many workers, each with this many tasks in hand. */
const WORKERS = 4;
const TASKS_AT_ONCE = 100;

/** Time to schedule the tasks before they are due. */
const LEAD_MS = 8000;

/**
 * @param {number} dueAtMs
 * @param {string[]} handled Filled by the workers, once each task is acknowledged.
 */
async function timeHandling(dueAtMs, handled) {
  checkBetween('ms left between set-up and deadline', dueAtMs - Date.now(), 0, Infinity);
  await sleep(dueAtMs - Date.now());
  const seconds = await secondsOf(() =>
    until('all are done', () => handled.length >= TASKS.length, 5),
  );
  checkEqual('different tasks handled', new Set(handled).size, TASKS.length);
  return { perSecond: TASKS.length / seconds };
}

/**
 * @param {Server} lapse
 * @param {string[]} handled
 */
async function work(lapse, handled) {
  while (handled.length < TASKS.length) {
    /** @type {{ deliveries: { receipt: string, event: { subject: string } }[] }} */
    const { deliveries } = await call(lapse, 'POST', `${PATH}/pull`, {
      limit: TASKS_AT_ONCE,
      wait: '1s',
    });
    await call(lapse, 'POST', `${PATH}/ack`, {
      receipts: deliveries.map(({ receipt }) => receipt),
    });
    handled.push(...deliveries.map(({ event }) => event.subject));
  }
}

/** @param {Server} lapse */
async function timeLapse(lapse) {
  const dueAt = new Date(Date.now() + LEAD_MS);
  await call(lapse, 'PUT', PATH, { types: ['task.due'] });
  await callForEach(lapse, TASKS, 201, (id) => ({
    method: 'PUT',
    path: `/v1/tasks/${id}`,
    body: { due_at: dueAt, data: { id } },
  }));
  /** @type {string[]} */
  const handled = [];
  const working = Array.from({ length: WORKERS }, () => work(lapse, handled));
  const [rate] = await Promise.all([timeHandling(dueAt.getTime(), handled), ...working]);
  checkEqual('lapse: tasks acknowledged', (await call(lapse, 'GET', PATH)).delivered, TASKS.length);
  return rate;
}

/** @param {Server} redis */
async function timeBullMq({ port }) {
  const connection = { host: HOST, port };
  const queue = new Queue('tasks', { connection });
  const timestamp = Date.now();
  for (const ids of chunksOf(TASKS, 1000)) {
    const opts = { timestamp, delay: LEAD_MS, removeOnComplete: true };
    await queue.addBulk(
      ids.map((id) => ({ name: 'task', data: { id }, opts: { ...opts, jobId: id } })),
    );
  }
  /** @type {string[]} */
  const handled = [];
  const crew = Array.from({ length: WORKERS }, () =>
    new Worker('tasks', async () => {}, { connection, concurrency: TASKS_AT_ONCE }).on(
      'completed',
      (job) => handled.push(job.data.id),
    ),
  );
  return timeHandling(timestamp + LEAD_MS, handled).finally(() =>
    Promise.all([queue, ...crew].map((it) => it.close())),
  );
}

/** @type {import('../lib/scenario.mjs').Scenario} */
export const workers = {
  name: 'workers',
  summary: 'delayed tasks pulled and acknowledged a second',
  run: ({ rounds }) =>
    compareRates(
      'Tasks',
      rounds,
      { lapse: () => withLapse(timeLapse), peer: () => withRedis(timeBullMq) },
      'BullMQ',
    ),
};
