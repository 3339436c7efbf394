// Reloading a server that a test has started with a `config`.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';

import { until } from './helpers.mjs';

export const fileOf = (lapse) => join(lapse.folder, 'lapse.ini');

/** Writes the file, if there is a text, and sends SIGHUP. */
export function hangUp(lapse, config) {
  if (config !== undefined) {
    writeFileSync(fileOf(lapse), config);
  }
  process.kill(lapse.pid, 'SIGHUP');
}

/** The same. Gives what was logged, once it is over. */
export async function tryReload(lapse, config) {
  const start = lapse.log.length;
  hangUp(lapse, config);
  await until('the reload is over', () => /reloaded.*\n/.test(lapse.log.slice(start)));
  return lapse.log.slice(start);
}

export async function reload(lapse, config) {
  const log = await tryReload(lapse, config);
  assert.match(log, /reloaded the configuration/);
  return log;
}

export async function assertRefusesReload(lapse, config, cause) {
  const log = await tryReload(lapse, config);
  assert.match(log, /error the configuration was not reloaded, and nothing has changed/);
  assert.match(log, cause);
  assert.deepEqual(changesIn(log), []);
}

/** The lines of a log that say what became of a section, sorted. */
export const changesIn = (log) => (log.match(/\[[^\]]+\] (\w+ )?was .*/g) ?? []).sort();

/** A promise, with `open()` to resolve it. */
export function gate() {
  let open;
  const promise = new Promise((resolve) => (open = resolve));
  return Object.assign(promise, { open });
}
