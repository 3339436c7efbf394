// Runs a real outside server for the tests: on loopback, in a folder of its own.
import assert from 'node:assert/strict';
import { execFile, spawn } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import net from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

import { until } from '../../e2e/support/helpers.mjs';

export const PASSWORD = 'p@ss/word-of-the-tests';
export const URL_PASSWORD = encodeURIComponent(PASSWORD);

export const projectPath = (path) => fileURLToPath(new URL(`../../../${path}`, import.meta.url));

/** Starts a JVM sooner, at the cost of its top speed. */
export const JAVA_FLAGS = ['-XX:TieredStopAtLevel=1', '-XX:+UseSerialGC', '-Xmx512m'];

export async function run(command, args, options = {}) {
  return (await promisify(execFile)(command, args, { maxBuffer: 2 ** 28, ...options })).stdout;
}

const isBound = (socket) =>
  once(socket, 'listening').then(
    () => true,
    () => false,
  );

/**
 * Below the kernel's own range, so that no client takes it while its server restarts. This process
 * keeps the UDP port of the same number, so that no other test file is given it meanwhile.
 */
export async function freePort() {
  for (;;) {
    const port = randomInt(10_000, 32_000);
    const claim = createSocket('udp4').bind(port, '127.0.0.1').unref();
    const probe = (await isBound(claim)) && net.createServer().listen(port, '127.0.0.1');
    if (probe && (await isBound(probe))) {
      await once(probe.close(), 'close');
      return port;
    }
  }
}

export const accepts = (port) => () =>
  new Promise((resolve) => {
    const socket = net.connect(port, '127.0.0.1', () => resolve(socket.destroy()));
    socket.on('error', () => resolve(false));
  });

let names = 0;
export const freshName = () => `test_${++names}`;

function childrenOf(pid) {
  try {
    return readdirSync(`/proc/${pid}/task`)
      .flatMap((task) => readFileSync(`/proc/${pid}/task/${task}/children`, 'utf8').split(' '))
      .filter(Boolean)
      .map(Number);
  } catch {
    return []; // It has just ended.
  }
}

function send(pid, signal) {
  try {
    process.kill(pid, signal);
  } catch (error) {
    assert.equal(error.code, 'ESRCH');
  }
}

/** Signals a process and all that descend from it. Each is stopped first, so that none escapes. */
function signalTree(pid, signal) {
  send(pid, 'SIGSTOP');
  childrenOf(pid).forEach((child) => signalTree(child, signal));
  send(pid, signal);
}

export class Service {
  #child = null;
  #ended;
  #launch;
  folder = mkdtempSync(join(tmpdir(), 'lapse-service-'));
  output = '';
  /** Whatever else has to be stopped with it. */
  companions = [];

  path(name) {
    return join(this.folder, name);
  }

  write(name, lines) {
    writeFileSync(this.path(name), `${lines.join('\n')}\n`);
    return this.path(name);
  }

  /** `ready()` is polled until it gives something truthy. The other options are `spawn`'s. */
  async launch(command, args, { ready, ...options }) {
    this.#launch = { command, args, ready, options };
    try {
      await this.start();
    } catch (error) {
      await this.stop();
      throw error;
    }
    return this;
  }

  async start() {
    const { command, args, ready, options } = this.#launch;
    const child = spawn(command, args, { cwd: this.folder, ...options });
    this.#child = child;
    this.output = '';
    this.#ended = new Promise((resolve) => child.on('close', resolve));
    child.on('error', (error) => (this.output += error.message));
    child.stdout.on('data', (text) => (this.output += text));
    child.stderr.on('data', (text) => (this.output += text));
    await until(`${command} is ready`, async () => {
      assert.equal(child.exitCode, null, `${command} did not start:\n${this.output}`);
      return (async () => ready())().catch(() => false);
    });
  }

  async kill() {
    if (this.#child?.pid && this.#child.exitCode === null) {
      signalTree(this.#child.pid, 'SIGKILL');
    }
    this.#child = null;
    await this.#ended;
  }

  async restart() {
    await this.kill();
    await this.start();
  }

  stall() {
    signalTree(this.#child.pid, 'SIGSTOP');
  }

  unstall() {
    signalTree(this.#child.pid, 'SIGCONT');
  }

  async stop() {
    await this.kill();
    await Promise.all(this.companions.map((companion) => companion.stop()));
    rmSync(this.folder, { recursive: true, force: true });
  }
}

/**
 * Runs a Java source file that reads a broker with the broker's own client. Given a name on a line,
 * it prints a line for each message, with its fields in Base64 between commas, and then `END`.
 */
export function javaReader(source, classPath, args) {
  const child = spawn('java', [...JAVA_FLAGS, '-cp', classPath, projectPath(source), ...args]);
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  let errors = '';
  child.stderr.on('data', (text) => (errors += text));
  return {
    async read(name) {
      const messages = [];
      child.stdin.write(`${name}\n`);
      for (let line; (line = (await lines.next()).value) !== 'END';) {
        assert.ok(line !== undefined, errors);
        messages.push(line.split(',').map((field) => Buffer.from(field, 'base64').toString()));
      }
      return messages;
    },
    stop: () => child.kill('SIGKILL'),
  };
}
