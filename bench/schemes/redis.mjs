import { setTimeout as sleep } from 'node:timers/promises';

import { Queue, Worker } from 'bullmq';

import { connectTo, withRedis } from '../lib/redis.mjs';
import { HOST } from '../lib/server.mjs';

/** @import { Scheme } from './all.mjs' */

const POLL_MS = 1;

/** @type {Scheme} Redis is told to look for expired keys as often and as hard as it can. */
export const keyExpiry = ({ fire, run }) =>
  withRedis(async (redis) => {
    const [shop, listener] = [connectTo(redis), connectTo(redis)];
    await shop.config('SET', 'notify-keyspace-events', 'Ex', 'hz', 500, 'active-expire-effort', 10);
    await listener.on('message', (_, key) => fire(key)).subscribe('__keyevent@0__:expired');
    await run((jobs) =>
      shop.pipeline(jobs.map(({ id, dueAtMs }) => ['set', id, '', 'PXAT', dueAtMs])).exec(),
    );
  });

/** @type {Scheme} One poller, which removes a job only once it has handled it. */
export const pollSortedSet = ({ fire, run, isOver }) =>
  withRedis(async (redis) => {
    const [shop, poller] = [connectTo(redis), connectTo(redis)];
    async function poll() {
      for (; !isOver(); await sleep(POLL_MS)) {
        const ids = await poller.zrangebyscore('due', '-inf', Date.now());
        ids.forEach((id) => fire(id));
        if (ids.length > 0) {
          await poller.zrem('due', ids);
        }
      }
    }
    await Promise.all([
      poll(),
      run((jobs) => shop.zadd('due', ...jobs.flatMap(({ id, dueAtMs }) => [dueAtMs, id]))),
    ]);
  });

/** @type {Scheme} */
export const bullMq = ({ fire, run }) =>
  withRedis(async ({ port }) => {
    const connection = { host: HOST, port };
    const queue = new Queue('jobs', { connection });
    const worker = new Worker('jobs', async ({ name }) => fire(name), {
      connection,
      concurrency: 100,
    });
    await run((jobs) =>
      queue.addBulk(
        jobs.map(({ id, delayMs, dueAtMs }) => ({
          name: id,
          data: {},
          opts: { timestamp: dueAtMs - delayMs, delay: delayMs, removeOnComplete: true },
        })),
      ),
    ).finally(() => Promise.all([worker.close(), queue.close()]));
  });
