import { writeFileSync } from 'node:fs';

import { iso } from '../e2e/support/helpers.mjs';

/** It never replaces a sample, which stands for the stores that people already have. */
export function saveSample(name, backup, answers) {
  const save = (type, text) =>
    writeFileSync(new URL(`${name}.${type}`, import.meta.url), text, { flag: 'wx' });
  save('backup', backup);
  save('json', `${JSON.stringify({ madeAt: iso(Date.now()), answers })}\n`);
}
