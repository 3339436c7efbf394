// Backup files, and the commands that work on a server's store.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';

const sha256 = (data) => createHash('sha256').update(data).digest('hex');

export const readSample = (name) =>
  readFileSync(new URL(`../../samples/${name}`, import.meta.url), 'utf8');

/** Gives `{ name, token, head, rows }` for each namespace. A row is `{ key, value }`, as buffers. */
export function parseBackup(text) {
  const spaces = [];
  for (const words of text
    .split('\n')
    .slice(1, -2)
    .map((line) => line.split(' '))) {
    const [key, value, , head] = words.map((word) => Buffer.from(word, 'hex'));
    if (words[0] === 'namespace') {
      spaces.push({ name: words[1], token: words[2], head, rows: [] });
    } else {
      spaces.at(-1).rows.push({ key, value });
    }
  }
  return spaces;
}

/** A restore marks the head, and copies all else. */
export const rowsOf = (backup) => parseBackup(backup).map(({ name, rows }) => ({ name, rows }));

export function writeBackup(spaces) {
  const lines = spaces.flatMap(({ name, token, head, rows }) => [
    `namespace ${name} ${token} ${head.toString('hex')}\n`,
    ...rows.map(({ key, value }) => `${key.toString('hex')} ${value.toString('hex')}\n`),
  ]);
  const body = `lapse backup 1\n${lines.join('')}`;
  return `${body}sha256 ${sha256(body)}\n`;
}

/** The letter that starts a row's key, and tells its kind. */
export const letterOf = ({ key }) => String.fromCharCode(key[0]);

/** The digest of each file in a folder, by name. */
export const fingerprints = (folder) =>
  Object.fromEntries(
    readdirSync(folder).map((name) => [name, sha256(readFileSync(join(folder, name)))]),
  );

export async function succeeds(running) {
  const ended = await running;
  assert.equal(ended.code, 0, ended.stdout.slice(0, 2000) + ended.stderr);
  return ended;
}

export async function fails(running, cause, code = 1) {
  const ended = await running;
  assert.equal(ended.code, code, ended.stderr);
  assert.match(ended.stderr, cause);
  return ended;
}

export const verify = (lapse, options) => lapse.run(['verify', '--store', 'store'], options);

export const restore = (lapse, input, options) =>
  lapse.run(['restore', '-', '--store', 'store'], { input, ...options });

export function backUp(lapse, file, options) {
  const listen = `127.0.0.1:${lapse.endpoint.port ?? 0}`;
  return lapse.run(['backup', file, '--store', 'store', '--listen', listen], options);
}
