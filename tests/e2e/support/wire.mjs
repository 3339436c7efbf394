// HTTP on a bare socket, for what a well-behaved client library would hide or refuse to send.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import net from 'node:net';

import { decodeReply } from './client.mjs';
import { assertContract } from './contract.mjs';
import { until } from './helpers.mjs';

/** Node 20 never closes a socket that is reset while it is ending, and then spins instead of exiting. */
export const reset = (socket) =>
  socket.writableEnded ? socket.destroy() : socket.resetAndDestroy();

export class Connection {
  #socket;
  #host;
  #received = Buffer.alloc(0);
  closed = false;

  static async open(server) {
    const connection = new Connection(server.endpoint);
    await once(connection.#socket, 'connect');
    return connection;
  }

  constructor({ host, port }) {
    this.#host = net.isIPv6(host) ? `[${host}]:${port}` : `${host}:${port}`;
    this.#socket = net.connect({ host, port, noDelay: true });
    this.#socket.on('data', (bytes) => (this.#received = Buffer.concat([this.#received, bytes])));
    // A reset is one way to be closed, and a test that wanted a reply fails for the lack of it.
    this.#socket.on('error', () => (this.closed = true));
    this.#socket.on('close', () => (this.closed = true));
  }

  /** The text of a request's head. */
  head(method, path, headers = {}) {
    const fields = Object.entries({ Host: this.#host, ...headers });
    return `${method} ${path} HTTP/1.1\r\n${fields.map((it) => `${it.join(': ')}\r\n`).join('')}\r\n`;
  }

  /** The text of a whole request. */
  request(method, path, body, headers = {}) {
    const json = JSON.stringify(body) ?? '';
    const length = json ? { 'Content-Length': Buffer.byteLength(json) } : {};
    return this.head(method, path, { ...length, ...headers }) + json;
  }

  /** Resolves once the kernel has the bytes. */
  write(bytes) {
    return new Promise((resolve) => this.#socket.write(bytes, resolve));
  }

  async #await(what, probe) {
    await until(what, () => probe() || this.closed);
    assert.ok(probe(), `the server closed the connection before ${what}: ${this.#received}`);
  }

  #take(length) {
    const bytes = this.#received.subarray(0, length);
    this.#received = this.#received.subarray(length);
    return bytes;
  }

  /** Reads the status and headers of the next reply. */
  async readHead() {
    await this.#await('a head came', () => this.#received.includes('\r\n\r\n'));
    const text = this.#take(this.#received.indexOf('\r\n\r\n') + 4).toString('latin1');
    assert.match(text, /^HTTP\/1\.[01] \d{3} /);
    const fields = [...text.matchAll(/\n([^:\r]+): *([^\r]*)/g)];
    const headers = Object.fromEntries(fields.map(([, name, it]) => [name.toLowerCase(), it]));
    return { status: Number(text.slice(9, 12)), headers };
  }

  /** Reads the next reply, and checks it as an answer to the call; with none, as a problem. */
  async read(method = '', path = '') {
    const { status, headers } = await this.readHead();
    const length = Number(headers['content-length']);
    await this.#await('a whole body came', () => this.#received.length >= length);
    const reply = decodeReply(status, headers, this.#take(length));
    assertContract({ method, path }, reply);
    return reply;
  }

  async call(method, path, body, headers) {
    await this.write(this.request(method, path, body, headers));
    return this.read(method, path);
  }

  /** Waits for the server to close, and returns what it sent that was not read. */
  async awaitClose() {
    await until('the server closes the connection', () => this.closed);
    return this.#received.toString();
  }

  pauseReading() {
    this.#socket.pause();
  }

  resumeReading() {
    this.#socket.resume();
  }

  halfClose() {
    this.#socket.end();
  }

  close() {
    this.#socket.destroy();
  }

  reset() {
    reset(this.#socket);
  }
}

/**
 * Sends each long poll on a connection of its own, and resolves once a later request has been
 * answered, so that they are waiting. Gives the `connection` of each, and `read` for its reply.
 */
export async function startPolls(server, paths) {
  const polls = [];
  for (const path of paths) {
    const connection = await Connection.open(server);
    await connection.write(connection.request('GET', path));
    polls.push({ connection, read: () => connection.read('GET', path) });
  }
  const later = await Connection.open(server);
  await later.call('GET', '/v1/stock');
  later.close();
  return polls;
}
