// The defences of cmake/hardening.cmake, as they show in the binary that is shipped.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { describe, it } from 'node:test';

import { RELEASE_BINARY, serve } from './support/server.mjs';

const inspect = (flag) =>
  execFileSync('readelf', [flag, '--wide', RELEASE_BINARY], { encoding: 'utf8' });

describe('the release binary', () => {
  const defences = [
    ['can be loaded at any address', '--dynamic', /FLAGS_1.*\bPIE\b/],
    ['binds every symbol at the start', '--dynamic', /\bBIND_NOW\b/],
    ['then makes its relocations read-only', '--segments', /\bGNU_RELRO\b/],
    ['has a stack that cannot be run', '--segments', /GNU_STACK.* RW +0/],
    ['guards its stack frames', '--dyn-syms', /\b__stack_chk_fail\b/],
    ["calls the C library's checked functions", '--dyn-syms', /\b__v?snprintf_chk\b/],
  ];
  for (const [name, flag, pattern] of defences) {
    it(name, () => assert.match(inspect(flag), pattern));
  }

  it('has no memory that can be both written and run', async (test) => {
    const lapse = await serve(test, { command: [RELEASE_BINARY] });
    const maps = readFileSync(`/proc/${lapse.pid}/maps`, 'utf8');
    assert.match(maps, / r-xp /);
    assert.doesNotMatch(maps, / .wx. /);
  });
});
