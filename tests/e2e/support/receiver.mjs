// A shop's webhook endpoint on loopback.
import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';

import { loopbackTls } from './doubles/keys.mjs';

export class Receiver {
  #servers = [http.createServer(), https.createServer(loopbackTls())];
  #held = null;

  /** `{path, headers, body, at}` of each request that was not held back. */
  requests = [];
  /** By a path's first part: a function from a request to `[status, headers, body]`. Otherwise 204. */
  answers = {};

  async start() {
    for (const server of this.#servers) {
      server.on('request', (request, response) => this.#serve(request, response));
      await once(server.listen(0, '127.0.0.1'), 'listening');
    }
    const [plain, secure] = this.#servers.map((server) => `127.0.0.1:${server.address().port}`);
    return Object.assign(this, { url: `http://${plain}`, tlsUrl: `https://${secure}` });
  }

  async #serve(request, response) {
    const chunks = await request.toArray().catch(() => null);
    if (this.#held || !chunks) {
      return;
    }
    const { url: path, headers } = request;
    const taken = { path, headers, body: Buffer.concat(chunks).toString(), at: Date.now() };
    this.requests.push(taken);
    const [status, fields, body] = (await this.answers[path.split('/')[1]]?.(taken)) ?? [204];
    response.writeHead(status, fields).end(body);
  }

  under(name) {
    return this.requests.filter(({ path }) => path.split('/')[1] === name);
  }

  /** Its clients see what they would of a crash. */
  restart() {
    this.#servers.forEach((server) => server.closeAllConnections());
  }

  stall() {
    this.#held = true;
  }

  unstall() {
    this.#held = false;
  }

  stop() {
    this.#servers.forEach((server) => server.close().closeAllConnections());
  }
}
