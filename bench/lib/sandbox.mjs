// Child processes and temporary folders, none of which outlives the run, however it ends.

import { spawn } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { constants } from 'node:os';
import { join } from 'node:path';

/** /tmp is often held in memory, where a sync costs nothing. */
export const DATA_ROOT = process.env.TMPDIR || '/var/tmp';

/** The caller's own LAPSE_* settings must not reach the server under test. */
const CHILD_ENV = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !name.startsWith('LAPSE_')),
);

/** @type {Set<import('node:child_process').ChildProcess>} */
const children = new Set();
/** @type {Set<string>} */
const folders = new Set();

/** @param {string} folder */
function removeFolder(folder) {
  rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  folders.delete(folder);
}

process.on('exit', () => {
  children.forEach((child) => child.kill('SIGKILL'));
  folders.forEach(removeFolder);
});
for (const signal of /** @type {const} */ (['SIGHUP', 'SIGINT', 'SIGTERM'])) {
  process.on(signal, () => process.exit(128 + constants.signals[signal]));
}

/**
 * @template T
 * @param {(folder: string) => Promise<T>} use
 */
export async function withFolder(use) {
  const folder = mkdtempSync(join(DATA_ROOT, 'lapse-bench-'));
  folders.add(folder);
  try {
    return await use(folder);
  } finally {
    removeFolder(folder);
  }
}

/**
 * Starts a program. `ended` never rejects: it gives what the program wrote and, unless it
 * exited with 0, a `failure` that says what happened.
 * @param {string} command
 * @param {(string | number)[]} args
 */
export function start(command, args) {
  const child = spawn(command, args.map(String), { env: CHILD_ENV });
  children.add(child);

  let output = '';
  child.stdout.on('data', (chunk) => (output += chunk));
  child.stderr.on('data', (chunk) => (output += chunk));

  /** @type {Promise<{ output: string, failure?: string }>} */
  const ended = new Promise((resolve) => {
    child.on('error', (error) => {
      resolve({ output, failure: `cannot run ${command}: ${error.message}` });
    });
    child.on('close', (status, signal) => {
      children.delete(child);
      const failure = `${command} ended with ${signal ?? `status ${status}`}\n${output}`.trim();
      resolve(status === 0 ? { output } : { output, failure });
    });
  });
  return { child, ended };
}

/**
 * Waits for a started program to succeed, and gives its output.
 * @param {ReturnType<typeof start>} program
 */
export async function outputOf(program) {
  const { output, failure } = await program.ended;
  if (failure) {
    throw new Error(failure);
  }
  return output.trim();
}

/**
 * @param {string} command
 * @param {(string | number)[]} args
 */
export function run(command, args) {
  return outputOf(start(command, args));
}
