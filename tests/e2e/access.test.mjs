import assert from 'node:assert/strict';
import { it } from 'node:test';

import { assertChangesNothing, audit } from './support/audit.mjs';
import { Client, line, liveSale } from './support/client.mjs';
import { operations } from './support/contract.mjs';
import { scenario, suite } from './support/scenario.mjs';
import { Server, serve } from './support/server.mjs';

const ROLES = ['read', 'write', 'admin'];

const secret = (name) => `${name}-secret-for-the-tests`;

const KEYED = {
  key: secret('admin'),
  config: [
    '[namespace outlet]',
    'retention = 30d',
    ...ROLES.map((role) => `[key ${role}]\nsecret = ${secret(role)}\nrole = ${role}`),
    `[key outlet]\nsecret = ${secret('outlet')}\nrole = admin\nnamespaces = outlet`,
  ].join('\n'),
};

/** Makes the call with an unknown field, so that it is harmless if it is let in. */
const callOperation = (api, { method, template }) =>
  api.call(method, `${template.replace(/\{\w+\}/g, 'x')}?unknown=1`);

suite('namespaces', () => {
  const options = { config: '[namespace outlet]\nretention = 30d\n' };

  scenario('each has its own stock, ids, deadlines and event numbers', options, async (lapse) => {
    const outlet = lapse.inNamespace('outlet');
    await lapse.addStock('tea', 1);
    await lapse.order('a', [line('tea')]).gives(201);
    await outlet.get('/v1/orders/a').isNotFound();
    await outlet.addStock('tea', 5);
    await outlet.batch([
      ['POST', '/v1/orders', { id: 'a', items: [line('tea')], expires_in: '50ms' }],
    ]);

    await lapse.crashAndRestart();
    await outlet.awaitEvents('order.expired', 1);
    assert.equal((await audit(outlet)).events.length, 3);
    await lapse.inNamespace('default').assertOrder('a', { state: 'pending' });
    await lapse.assertStock('tea', { on_hand: 1, held: 1 });
  });

  scenario('one that is not declared is refused, not created', async (lapse) => {
    await lapse.inNamespace('outlet').order('a').isNotFound();
    assert.deepEqual(await lapse.list('orders'), []);
  });
});

suite('keys', () => {
  scenario('each call needs the role that the OpenAPI file gives it', KEYED, async (lapse) => {
    const anonymous = new Client(lapse.endpoint);
    for (const operation of operations) {
      const needed = ROLES.indexOf(operation['x-role']);
      const { status } = await callOperation(anonymous, operation);
      assert.equal(status, needed < 0 ? 200 : 401, operation.operationId);

      for (const [rank, role] of ROLES.entries()) {
        const reply = await callOperation(anonymous.withKey(secret(role)), operation);
        assert.notEqual(reply.status, 401);
        assert.equal(reply.status === 403, rank < needed, `${operation.operationId} as ${role}`);
      }
    }
  });

  scenario('a wrong or malformed one is refused, and is not logged', KEYED, async (lapse) => {
    const right = secret('admin');
    const values = [
      'Bearer',
      `Bearer ${right}x`,
      `Bearer ${right.slice(0, -1)}`,
      `Basic ${right}`,
      right,
    ];
    for (const authorization of values) {
      const reply = await lapse.withHeaders({ authorization }).order('a');
      assert.equal(reply.body.code, 'unauthorized', authorization);
      assert.match(reply.headers['www-authenticate'], /^Bearer/);
    }
    await lapse
      .withHeaders({ authorization: `bearer ${right}` })
      .order('a')
      .gives(201);
    assert.ok(!lapse.log.includes(right));
  });

  scenario('a batch gives a key no more than it has outside one', KEYED, async (lapse) => {
    const responses = await lapse.withKey(secret('write')).batch([
      ['PUT', '/v1/stock/tea', { on_hand: 1 }],
      ['PUT', '/v1/sales/flash', liveSale([line('tea')])],
    ]);
    assert.deepEqual(
      responses.map(({ status }) => status),
      [201, 403],
    );
    await assertChangesNothing(lapse, () =>
      lapse
        .withKey(secret('read'))
        .post('/v1/batch', { requests: [{ method: 'POST', path: '/v1/orders', body: {} }] }),
    );
  });

  scenario('one works only in its namespaces', KEYED, async (lapse) => {
    const outletKey = lapse.withKey(secret('outlet'));
    await outletKey.get('/v1/orders').gives(403, { code: 'forbidden' });
    await outletKey.inNamespace('outlet').order('a').gives(201);
  });

  it('admin_key is enough to lock the server', async (test) => {
    const lapse = await serve(test, { env: { LAPSE_ADMIN_KEY: secret('admin') } });
    await lapse.get('/v1/orders').gives(401);
    await lapse.withKey(secret('admin')).post('/v1/sales/flash/end').isNotFound();
  });

  scenario('with keys, any Host and Origin will do', KEYED, async (lapse) => {
    const headers = { host: 'lapse.example', origin: 'https://shop.example' };
    await lapse.withHeaders(headers).order('a').gives(201);
  });
});

suite('without a key', () => {
  it('the server refuses to listen beyond loopback', async (test) => {
    assert.match(await new Server(test).failToStart({ listen: '0.0.0.0:0' }), /key/);
  });

  scenario('a foreign Host or Origin is refused', async (lapse) => {
    const foreign = [
      { host: 'shop.example' },
      { host: `localhost.shop.example:${lapse.endpoint.port}` },
      { host: '127.0.0.1.shop.example' },
      { origin: 'https://shop.example' },
      { origin: 'http://localhost.shop.example' },
      { origin: 'null' },
    ];
    for (const headers of foreign) {
      await lapse.withHeaders(headers).order('a').gives(403, { code: 'forbidden' });
      await lapse.withHeaders(headers).get('/v1/orders').gives(403);
    }
    assert.deepEqual(await lapse.list('orders'), []);
  });

  scenario("the server's own names are accepted", async (lapse) => {
    for (const name of ['localhost', '127.0.0.1', '[::1]']) {
      const host = `${name}:${lapse.endpoint.port}`;
      await lapse
        .withHeaders({ host, origin: `http://${host}` })
        .order(name)
        .gives(201);
    }
  });
});
