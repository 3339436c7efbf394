// The usual ways to fire a deadline, each with the best set-up that we know for it.

import { activeMq } from './activemq.mjs';
import { beanstalkd } from './beanstalkd.mjs';
import { lapseTasks } from './lapse.mjs';
import { pollTable, scheduledProcedure } from './mariadb.mjs';
import { oneQueue, queueForEachDelay } from './rabbitmq.mjs';
import { bullMq, keyExpiry, pollSortedSet } from './redis.mjs';
import { rocketMq } from './rocketmq.mjs';

/** How long a trial waits after its last job is due. */
export const PATIENCE_MS = 15_000;

/** @typedef {{ id: string, delayMs: number, dueAtMs: number }} Job */

/**
 * What a scheme is given, once its server is up.
 * @typedef {object} Trial
 * @property {(id: string, atMs?: number) => void} fire Call it as each job reaches its consumer.
 * @property {(schedule: (jobs: Job[]) => Promise<unknown>) => Promise<void>} run `schedule`
 *   resolves when the server has confirmed the jobs.
 * @property {() => boolean} isOver
 */

/** @typedef {(trial: Trial) => Promise<unknown>} Scheme */

/** @type {Record<string, Scheme>} */
export const SCHEMES = {
  lapse: lapseTasks,
  'MariaDB, polled': pollTable,
  'MariaDB, scheduled procedure': scheduledProcedure,
  'Redis, key expiry': keyExpiry,
  'Redis, sorted set': pollSortedSet,
  BullMQ: bullMq,
  'RabbitMQ, a queue for each delay': queueForEachDelay,
  'RabbitMQ, one queue': oneQueue,
  ActiveMQ: activeMq,
  RocketMQ: rocketMq,
  beanstalkd,
};
