// Runs the real binary for one test, in a folder of its own.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { Agent } from 'node:http';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

import { Client } from './client.mjs';
import { SteppedClock } from './clock.mjs';
import { until } from './helpers.mjs';

export const BINARY = resolve(
  process.env.LAPSE_BIN ?? fileURLToPath(new URL('../../../build/lapse', import.meta.url)),
);

/** Built as it is shipped, for the tests that a sanitizer would falsify. */
export const RELEASE_BINARY = resolve(
  process.env.LAPSE_RELEASE_BIN ??
    fileURLToPath(new URL('../../../build/werror/lapse', import.meta.url)),
);

/**
 * With a database's URL in LAPSE_TEST_STORE, each server has its store there, under a prefix of its
 * own. The URL must have a query already.
 */
function usualStore() {
  const url = process.env.LAPSE_TEST_STORE;
  return url ? `${url}&prefix=t${randomBytes(8).toString('hex')}_` : 'store';
}

const SANITIZER_REPORT = /Sanitizer|runtime error:/;
const SANITIZER_ENV = {
  // For libfaketime: it is loaded ahead of ASan, and deadlocks if the allocator reads the clock.
  ASAN_OPTIONS: 'verify_asan_link_order=0:allocator_release_to_os_interval_ms=-1',
  UBSAN_OPTIONS: 'print_stacktrace=1',
  TSAN_OPTIONS: `suppressions='${fileURLToPath(new URL('tsan.supp', import.meta.url))}'`,
};

/** One run of the binary. It inherits no variables, so no `LAPSE_*` setting leaks in. */
class Process {
  #child;
  stdout = '';
  stderr = '';
  ended = null;

  constructor(args, { cwd, env, input, command: [program, ...first] = [BINARY] }) {
    this.#child = spawn(program, [...first, ...args], { cwd, env: { ...SANITIZER_ENV, ...env } });

    this.#child.stdin.on('error', () => {}).end(input); // It need not read it all.
    this.#child.stdout.setEncoding('utf8').on('data', (text) => (this.stdout += text));
    this.#child.stderr.setEncoding('utf8').on('data', (text) => (this.stderr += text));
    this.#child.on('error', (error) => (this.stderr += `${error.message}; set LAPSE_BIN\n`));
    this.#child.on('close', (code, signal) => (this.ended = { code, signal }));
  }

  get pid() {
    return this.#child.pid;
  }

  /** Sends the signal, if one is given, and waits for the end. A sanitizer's report fails. */
  async end(signal) {
    if (signal) {
      this.#child.kill(signal);
    }
    try {
      await until('lapse exits', () => this.ended);
    } finally {
      this.#child.kill('SIGKILL');
    }
    assert.ok(!SANITIZER_REPORT.test(this.stderr), this.stderr);
    return { ...this.ended, stdout: this.stdout, stderr: this.stderr };
  }
}

/** A client of the server that also controls its process. */
export class Server extends Client {
  #options;
  #process = null;
  store = usualStore();

  /**
   * The test's end stops the server, and fails unless the stop is clean. Options:
   * - `args`: more flags. `listen` and `store` replace the usual two; `null` leaves one out.
   * - `command`: what to run in place of `[BINARY]`.
   * - `env`: environment variables.
   * - `config`: the text of an INI file.
   * - `key`: the API key that this client sends.
   * - `steppedClock`: whether the server follows `this.clock`.
   */
  constructor(test, options = {}) {
    super({}, options.key ? { authorization: `Bearer ${options.key}` } : {});
    this.#options = options;
    this.folder = mkdtempSync(join(tmpdir(), 'lapse-test-'));
    this.clock = options.steppedClock ? new SteppedClock(this.folder) : null;
    test.after(async () => {
      try {
        if (this.#process) {
          await this.stop();
        }
      } catch (error) {
        test.diagnostic(error.message); // The runner drops it if the test has failed already.
        throw error;
      } finally {
        rmSync(this.folder, { recursive: true, force: true });
      }
    });
  }

  get log() {
    return this.#process.stderr;
  }

  get pid() {
    return this.#process.pid;
  }

  #launch(overrides) {
    const options = { listen: '127.0.0.1:0', store: this.store, ...this.#options, ...overrides };
    const flags = { listen: options.listen, store: options.store };
    if (options.config) {
      flags.config = 'lapse.ini';
      writeFileSync(join(this.folder, flags.config), options.config);
    }
    const args = Object.entries(flags).flatMap(([name, value]) =>
      value ? [`--${name}`, value] : [],
    );
    const env = { ...this.clock?.env, ...options.env };
    return new Process(['serve', ...args, ...(options.args ?? [])], {
      cwd: this.folder,
      env,
      command: options.command,
    });
  }

  async start(overrides) {
    const started = this.#launch(overrides);
    this.#process = started;
    const [, host, port] = await until('lapse listens', () => {
      assert.ok(!started.ended, `lapse did not start:\n${started.stderr}`);
      return /listening on http:\/\/\[?([\w.:]+)\]?:(\d+)\D/.exec(started.stderr);
    });
    const agent = new Agent({ keepAlive: true });
    Object.assign(this.endpoint, { host, port: Number(port), agent });
    return this;
  }

  /** Runs another `lapse serve` in this folder, which must refuse to start. Gives its message. */
  async failToStart(overrides) {
    const { code, stderr } = await this.#launch(overrides).end();
    assert.ok(code === 1 || code === 2, `lapse exited with ${code}:\n${stderr}`);
    return stderr;
  }

  /** Runs another command to its end in this folder. Options: `env`, and `input` for stdin. */
  run(args, options) {
    return new Process(args, { cwd: this.folder, ...options }).end();
  }

  async #end(signal, expected) {
    const ending = this.#process;
    this.#process = null;
    const ended = await ending.end(signal).finally(() => this.endpoint.agent?.destroy());
    this.clock?.cleanUpAfter(ending.pid);
    assert.equal(ended.code ?? ended.signal, expected, `lapse ended badly:\n${ended.stderr}`);
    return ended;
  }

  stop(signal = 'SIGTERM') {
    return this.#end(signal, 0);
  }

  kill() {
    return this.#end('SIGKILL', 'SIGKILL');
  }

  async crashAndRestart() {
    await this.kill();
    await this.start();
  }
}

export const serve = (test, options) => new Server(test, options).start();

/** Starts the binary, for a test that reads its output as it comes. Options: `env`, `command`. */
export const launchLapse = (args, options) => new Process(args, { cwd: tmpdir(), ...options });

/** Runs the binary to its end. */
export const runLapse = (...args) => new Process(args, { cwd: tmpdir() }).end();
