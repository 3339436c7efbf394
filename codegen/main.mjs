// Generates the Go and Java clients' types and calls, and the console's types, from the OpenAPI file.
//
// usage: node codegen/main.mjs [--check] [ROOT]
//
// With --check it writes nothing, and fails if a file is stale. ROOT is this checkout by default.

import { existsSync, readFileSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { goFiles } from './go.mjs';
import { javaFiles } from './java.mjs';
import { HEADER } from './text.mjs';
import { typescriptFiles } from './typescript.mjs';

/** @param {string} root @param {boolean} check @returns {string[]} the files that were stale */
function generate(root, check) {
  const read = (/** @type {string} */ path) =>
    existsSync(join(root, path)) ? readFileSync(join(root, path), 'utf8') : undefined;
  const isGenerated = (/** @type {string} */ path) => read(path)?.split('\n')[0].includes(HEADER);

  const api = JSON.parse(readFileSync(join(root, 'src/api/openapi.json'), 'utf8'));
  const files = { ...goFiles(api), ...javaFiles(api), ...typescriptFiles(api) };
  const changed = Object.keys(files).filter((path) => read(path) !== files[path]);
  const byHand = changed.find((path) => read(path) && !isGenerated(path));
  if (byHand) throw new Error(`${byHand} is written by hand: give the schema another name`);

  const obsolete = [...new Set(Object.keys(files).map(dirname))]
    .flatMap((folder) =>
      readdirSync(join(root, folder), { withFileTypes: true })
        .filter((entry) => entry.isFile())
        .map((entry) => `${folder}/${entry.name}`),
    )
    .filter((path) => !(path in files) && isGenerated(path));

  if (!check) {
    for (const path of changed) writeFileSync(join(root, path), files[path]);
    for (const path of obsolete) rmSync(join(root, path));
  }
  return [...changed, ...obsolete];
}

try {
  const { values, positionals } = parseArgs({
    options: { check: { type: 'boolean' } },
    allowPositionals: true,
  });
  const root = positionals[0] ?? fileURLToPath(new URL('..', import.meta.url));
  const stale = generate(root, values.check ?? false);
  if (values.check && stale.length > 0) {
    throw new Error(`these are stale, so run scripts/generate:\n  ${stale.join('\n  ')}`);
  }
} catch (error) {
  // A plain Error is this generator's own refusal. Anything else keeps its stack.
  console.error('error:', error instanceof Error && error.name === 'Error' ? error.message : error);
  process.exitCode = 1;
}
