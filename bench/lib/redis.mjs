// Starts Redis and sends it commands.

import { pipeline } from 'node:stream/promises';

import { Redis } from 'ioredis';

import { outputOf, run, start } from './sandbox.mjs';
import { HOST, withServer } from './server.mjs';
import { chunksOf } from './workload.mjs';

/** @import { Server } from './server.mjs' */

/** @typedef {(string | number)[]} Command */

/** A sync before every reply, as lapse has, and nothing that forks or measures meanwhile. */
const SETTINGS = {
  appendonly: 'yes',
  appendfsync: 'always',
  save: '',
  'auto-aof-rewrite-percentage': 0,
  'slowlog-log-slower-than': -1,
  'latency-tracking': 'no',
};

/** The options that point redis-cli or redis-benchmark at a server. */
export function addressOf(/** @type {{ port: number }} */ redis) {
  return ['-h', HOST, '-p', redis.port];
}

/**
 * A connection that ends with its server.
 * @param {{ port: number }} redis
 */
export function connectTo({ port }) {
  return new Redis({ host: HOST, port, retryStrategy: null, maxRetriesPerRequest: null });
}

/**
 * @template T
 * @param {(redis: Server) => Promise<T>} use
 */
export function withRedis(use) {
  return withServer(
    {
      command: 'redis-server',
      args: (port, dir) =>
        Object.entries({ bind: HOST, port, dir, ...SETTINGS }).flatMap(([name, value]) => [
          `--${name}`,
          value,
        ]),
      probe: (port) => run('redis-cli', [...addressOf({ port }), '-e', 'DBSIZE']),
    },
    use,
  );
}

/**
 * Gives the reply as text, and rejects if it is an error.
 * @param {Server} redis
 * @param {Command} command
 */
export function query(redis, command) {
  return run('redis-cli', [...addressOf(redis), '-e', '--raw', ...command]);
}

/**
 * @param {Server} redis
 * @param {Command} command
 */
export async function queryNumber(redis, command) {
  return Number(await query(redis, command));
}

/**
 * The number that follows `prefix` in the server's statistics.
 * @param {Server} redis
 * @param {string} prefix
 */
export async function readStatistic(redis, prefix) {
  const lines = (await query(redis, ['INFO', 'ALL'])).split('\n');
  const line = lines.find((candidate) => candidate.startsWith(prefix));
  if (!line) {
    throw new Error(`Redis's INFO has no line that starts with ${prefix}`);
  }
  return parseInt(line.slice(prefix.length), 10);
}

/** @param {Command} command */
function encode(command) {
  const words = command.map((word) => `$${Buffer.byteLength(String(word))}\r\n${word}\r\n`);
  return `*${command.length}\r\n${words.join('')}`;
}

/**
 * Sends one command for each item, pipelined, and rejects if any reply is an error.
 * @template T
 * @param {Server} redis
 * @param {Iterable<T>} items
 * @param {(item: T) => Command} toCommand
 */
export async function queryForEach(redis, items, toCommand) {
  function* encoded() {
    for (const chunk of chunksOf(items, 1000)) {
      yield chunk.map((item) => encode(toCommand(item))).join('');
    }
  }
  const program = start('redis-cli', [...addressOf(redis), '--pipe']);
  await Promise.all([outputOf(program), pipeline(encoded, program.child.stdin)]);
}
