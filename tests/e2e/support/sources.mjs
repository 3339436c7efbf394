// Watches and outboxes for the tests that have no database.
import { once } from 'node:events';
import net from 'node:net';

/** The URL of a listener that hangs up on everyone, until the test ends. */
export async function brokenDatabase(test) {
  const listener = net.createServer((socket) => socket.destroy()).listen(0, '127.0.0.1');
  await once(listener, 'listening');
  test.after(() => listener.close());
  return `mysql://shop@127.0.0.1:${listener.address().port}/shop`;
}

export const watchSection = (name, url) =>
  `[watch ${name}]\nurl = ${url}\nquery = SELECT id, created_at AS at FROM orders\n`;

export const outboxSection = (name, url) => `[outbox ${name}]\nurl = ${url}\n`;
