import assert from 'node:assert/strict';
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

import { until } from '../e2e/support/helpers.mjs';
import { launchLapse } from '../e2e/support/server.mjs';

/** Runs `lapse demo`, and gives the addresses that it prints. `options` are `launchLapse`'s. */
export async function startDemo(test, flags, options) {
  const folder = mkdtempSync(join(tmpdir(), 'lapse-test-'));
  const demo = launchLapse(['demo', ...flags.split(' ')], { env: { TMPDIR: folder }, ...options });
  test.after(() => demo.end('SIGTERM').finally(() => rmSync(folder, { recursive: true })));

  const [, watch, buy] = await until('the demo is live', () => {
    const found = /Watch it: +(\S+)\n +Buy one: +(\S+)\n/.exec(demo.stdout);
    assert.ok(found || !demo.ended, demo.stderr);
    return found;
  });
  return {
    console: watch,
    storefront: buy,
    end: (signal) => demo.end(signal),
    leftovers: () => readdirSync(folder),
  };
}
