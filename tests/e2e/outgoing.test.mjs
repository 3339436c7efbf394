// Who gets to see lapse's own HTTP calls: proxies, and servers with a certificate.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import http from 'node:http';
import net from 'node:net';
import { it } from 'node:test';

import { startAlipay } from './support/doubles/alipay.mjs';
import { authority } from './support/doubles/keys.mjs';
import { startWeChatV2 } from './support/doubles/wechat-v2.mjs';
import { until } from './support/helpers.mjs';
import { Receiver } from './support/receiver.mjs';
import { suite } from './support/scenario.mjs';
import { Server, serve } from './support/server.mjs';
import { ON_HAND, PRICE, Shop } from './support/shop.mjs';
import { succeeds } from './support/stores.mjs';
import { awaitCaughtUp, makeEvents, section } from './support/subscriptions.mjs';
import { onTrustingSystem, strangerFile } from './support/system-trust.mjs';

const VARIABLES = ['http_proxy', 'all_proxy', 'ALL_PROXY'];

/** A forward proxy that reaches only loopback. `seen` has the method and login of each request. */
async function startProxy(test) {
  const seen = [];
  const note = ({ method, headers }) => seen.push([method, headers['proxy-authorization']]);
  const server = http.createServer((request, response) => {
    const { port, pathname, search } = new URL(request.url);
    const { method, headers } = request;
    const onward = http.request({
      host: '127.0.0.1',
      port,
      path: pathname + search,
      method,
      headers,
    });
    note(request);
    onward.on('response', (reply) =>
      reply.pipe(response.writeHead(reply.statusCode, reply.headers)),
    );
    request.pipe(onward).on('error', () => response.destroy());
  });
  server.on('connect', (request, socket) => {
    note(request);
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    const onward = net.connect(request.url.split(':')[1], '127.0.0.1');
    socket.pipe(onward).on('error', () => socket.destroy());
    onward.pipe(socket).on('error', () => onward.destroy());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  test.after(() => server.close().closeAllConnections());
  return { seen, url: `http://127.0.0.1:${server.address().port}` };
}

/** Delivers one event. `settingsFor` is given the receiver. */
async function deliver(test, settingsFor, env) {
  const receiver = await new Receiver().start();
  test.after(() => receiver.stop());
  const config = section('shop', { ...settingsFor(receiver), timeout: '30s' });
  const lapse = await serve(test, { config, env });
  await makeEvents(lapse, 'order', 1);
  await awaitCaughtUp(lapse, 'shop', { delivered: 1 });
  assert.equal(receiver.requests.length, 1);
}

const plain = ({ url }) => ({ url });
const secure = ({ tlsUrl }) => ({ url: tlsUrl, ca_file: authority().certificateFile });

async function openShop(test, double, settings, options) {
  const shop = await new Shop(test, double, { settings }).start(options);
  await shop.addStock('tea', ON_HAND, { price: PRICE });
  await shop.place('a');
  return shop;
}

suite('a proxy in the environment', () => {
  for (const variable of VARIABLES) {
    it(`${variable} gets no plain call of a webhook, a provider or a command`, async (test) => {
      const proxy = await startProxy(test);
      const env = { [variable]: proxy.url };
      await deliver(test, plain, env);
      await (await openShop(test, await startAlipay(test), {}, { env })).openTrade('a');

      // Loopback, in a spelling that the command does not know for it.
      const lapse = await serve(test);
      const url = `http://127.1:${lapse.endpoint.port}`;
      await succeeds(lapse.run(['orders', 'list', '--url', url], { env }));
      assert.deepEqual(proxy.seen, []);
    });
  }

  it('https_proxy tunnels HTTPS', async (test) => {
    const proxy = await startProxy(test);
    await deliver(test, secure, { https_proxy: proxy.url });
    assert.deepEqual(proxy.seen, [['CONNECT', undefined]]);
  });
});

suite('the setting proxy', () => {
  it("carries a webhook's calls, with its login, whatever no_proxy says", async (test) => {
    const proxy = await startProxy(test);
    const setting = { proxy: proxy.url.replace('//', '//shop:p%40ss@') };
    for (const settingsFor of [plain, secure]) {
      await deliver(test, (to) => ({ ...settingsFor(to), ...setting }), { no_proxy: '*' });
    }
    const login = `Basic ${btoa('shop:p@ss')}`;
    assert.deepEqual(proxy.seen, [
      ['POST', login],
      ['CONNECT', login],
    ]);
  });

  it("carries a provider's calls", async (test) => {
    const proxy = await startProxy(test);
    await (await openShop(test, await startAlipay(test), { proxy: proxy.url })).openTrade('a');
    assert.deepEqual(proxy.seen[0], ['POST', undefined]);
  });

  it('must be the URL of one proxy, and is not shown', async (test) => {
    const lapse = new Server(test);
    const proxies = ['127.0.0.1:1', 'ftp://127.0.0.1:1', 'http://u:hunter2@127.0.0.1'];
    for (const proxy of proxies) {
      const config = section('shop', { url: 'http://127.0.0.1:1/', proxy });
      const message = await lapse.failToStart({ config });
      assert.match(message, /lapse\.ini:3: proxy must be like http:\/\/HOST:PORT/);
      assert.doesNotMatch(message, /hunter2/);
    }
  });
});

suite('ca_file', () => {
  it("replaces the system's authorities for a provider", async (test) => {
    const [double, options] = [await startWeChatV2(test), { command: onTrustingSystem() }];
    const pinned = await openShop(test, double, { ca_file: strangerFile() }, options);
    await pinned.askForTrade('a').gives(503, { code: 'provider_unavailable' });
    await until('the log gives the cause', () => /certificate/.test(pinned.log));
    assert.deepEqual(double.calls, []);
    await (await openShop(test, double, { ca_file: undefined }, options)).openTrade('a');
  });

  it('is refused with a URL that has no TLS', async (test) => {
    const lapse = new Server(test);
    const targets = { http: {}, amqp: { exchange: 'e' }, stomp: { destination: 'd' } };
    for (const [scheme, settings] of Object.entries(targets)) {
      const url = `${scheme}://127.0.0.1:1`;
      const config = section('shop', { url, ca_file: strangerFile(), ...settings });
      const message = await lapse.failToStart({ config });
      assert.ok(
        message.includes(`:3: ca_file needs a url that starts with ${scheme}s://`),
        message,
      );
    }
  });
});
