// Long-polls the event feed on a bare socket, so that the client adds little to what is timed:
// it notes when each reply is complete, reads the cursor, and leaves the parsing for later.

import { connect } from 'node:net';

import { HOST } from './server.mjs';

/** @import { Server } from './server.mjs' */

const WAIT_SECONDS = 30;
const EVENT_FIELD = '"specversion":';
const CURSOR_FIELD = '"next":';

/**
 * @typedef {object} Page
 * @property {number} arrivedAt By `performance.now()`.
 * @property {Buffer} body
 */

/**
 * The body of the reply in `received`, or null while part of it is still to come.
 * @param {Buffer} received
 */
function completeBody(received) {
  const headEnd = received.indexOf('\r\n\r\n');
  if (headEnd < 0) {
    return null;
  }
  const head = received.toString('latin1', 0, headEnd);
  const length = /^HTTP\/1\.1 200 .*\ncontent-length: *(\d+)/is.exec(head)?.[1];
  if (length === undefined) {
    throw new Error(`the event feed answered\n${received}`);
  }
  const body = received.subarray(headEnd + 4);
  return body.length < Number(length) ? null : body;
}

/** @param {Buffer} body */
function cursorOf(body) {
  return parseInt(body.toString('latin1', body.lastIndexOf(CURSOR_FIELD) + CURSOR_FIELD.length));
}

/** @param {Buffer} body */
function countEvents(body) {
  let count = 0;
  for (let at = -1; (at = body.indexOf(EVENT_FIELD, at + 1)) >= 0;) {
    count++;
  }
  return count;
}

/**
 * Follows the feed from the event after `after`, until `count` orders have expired.
 * @param {Server} lapse
 * @param {number} after
 * @param {number} count
 * @returns {Promise<Page[]>}
 */
export async function followExpiries(lapse, after, count) {
  const socket = connect({ host: HOST, port: lapse.port, noDelay: true });
  const rest = `&type=order.expired&limit=1000&wait=${WAIT_SECONDS}s HTTP/1.1\r\nHost: ${HOST}:${lapse.port}\r\n\r\n`;
  const poll = () => socket.write(`GET /v1/events?after=${after}${rest}`);

  /** @type {Page[]} */
  const pages = [];
  /** @type {Buffer | null} */
  let received = null;

  poll();
  for await (const chunk of socket) {
    const arrivedAt = performance.now();
    received = /** @type {Buffer} */ (received ? Buffer.concat([received, chunk]) : chunk);
    const body = completeBody(received);
    if (!body) {
      continue;
    }
    received = null;
    pages.push({ arrivedAt, body });

    const next = cursorOf(body);
    count -= countEvents(body);
    if (count <= 0) {
      return pages;
    }
    if (!(next > after)) {
      throw new Error(`no event followed number ${after} within ${WAIT_SECONDS} s`);
    }
    after = next;
    poll();
  }
  throw new Error('lapse closed the connection during a long poll');
}
