import { once } from 'node:events';
import { createInterface } from 'node:readline';

import { fromTests, startService, withService } from '../lib/fixtures.mjs';
import { start } from '../lib/sandbox.mjs';

/** @import { Scheme } from './all.mjs' */

/** The finest that its timer wheel can be. */
const SETTINGS = ['timerPrecisionMs=100', 'sendThreadPoolQueueCapacity=100000'];

/** @type {Scheme} Through its own Java client. */
export const rocketMq = ({ fire, run }) =>
  withService(startService('RocketMq', SETTINGS), async ({ address, url }) => {
    const { JARS } = await fromTests('services/support/rocketmq');
    const { username, password } = new URL(url);
    const login = [address, username, decodeURIComponent(password)];
    const { child, ended } = start('java', [
      '-cp',
      JARS,
      'bench/schemes/RocketTimers.java',
      ...login,
    ]);

    /** @type {Map<string, (value?: unknown) => void>} */
    const awaited = new Map();
    const lines = createInterface(child.stdout).on('line', (line) => {
      const [word, id, atMs] = line.split(' ');
      if (word === 'fired') {
        fire(id, Number(atMs));
      } else if (word === 'sent') {
        awaited.get(id)?.();
      } else if (word === 'ready') {
        lines.emit('ready');
      }
    });
    const failed = ended.then(({ failure }) => Promise.reject(new Error(failure?.slice(-2000))));
    const running = once(lines, 'ready').then(() =>
      run((jobs) => {
        child.stdin.write(jobs.map(({ id, dueAtMs }) => `${id} ${dueAtMs}\n`).join(''));
        return Promise.all(
          jobs.map(({ id }) => new Promise((resolve) => awaited.set(id, resolve))),
        );
      }),
    );
    await Promise.race([running, failed]).finally(() => child.kill('SIGKILL'));
  });
