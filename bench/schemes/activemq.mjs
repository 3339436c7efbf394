import { connect } from 'node:net';

import { startService, withService } from '../lib/fixtures.mjs';

/** @import { Scheme } from './all.mjs' */

/** Each of them waits for one sync at a time. */
const PRODUCERS = 8;

/**
 * @param {string} address
 * @param {(headers: Record<string, string>, body: string) => void} onFrame
 */
function stompClient(address, onFrame) {
  const { hostname, port, username, password } = new URL(address);
  const socket = connect({ host: hostname, port: Number(port), noDelay: true });
  let unread = '';
  socket.setEncoding('utf8').on('data', (text) => {
    const frames = (unread + text).split('\0');
    unread = frames.pop() ?? '';
    for (const frame of frames) {
      const [head, body] = frame.trimStart().split('\n\n');
      const [command, ...lines] = head.split('\n');
      if (command === 'ERROR') {
        throw new Error(`ActiveMQ says: ${frame}`);
      }
      onFrame(Object.fromEntries(lines.map((line) => line.split(':'))), body);
    }
  });
  /** @type {(command: string, headers: object, body?: string) => void} */
  const send = (command, headers, body = '') => {
    const lines = Object.entries(headers).map((header) => `${header.join(':')}\n`);
    socket.write(`${command}\n${lines.join('')}\n${body}\0`);
  };
  send('CONNECT', {
    'accept-version': '1.2',
    login: username,
    passcode: decodeURIComponent(password),
  });
  return { send, close: () => socket.destroy() };
}

/** @type {Scheme} */
export const activeMq = ({ fire, run }) =>
  withService(startService('ActiveMq'), async ({ url }) => {
    const destination = '/queue/due';
    const consumer = stompClient(url, (headers, body) => headers.destination && fire(body));
    consumer.send('SUBSCRIBE', { id: 1, destination });

    /** @type {Map<string, (value?: unknown) => void>} */
    const awaited = new Map();
    const producers = Array.from({ length: PRODUCERS }, () =>
      stompClient(url, (headers) => awaited.get(headers['receipt-id'])?.()),
    );
    await run((jobs) =>
      Promise.all(
        jobs.map(({ id, delayMs }) => {
          const headers = {
            destination,
            persistent: true,
            receipt: id,
            AMQ_SCHEDULED_DELAY: delayMs,
          };
          producers[awaited.size % PRODUCERS].send('SEND', headers, id);
          return new Promise((resolve) => awaited.set(id, resolve));
        }),
      ),
    ).finally(() => [consumer, ...producers].forEach((client) => client.close()));
  });
