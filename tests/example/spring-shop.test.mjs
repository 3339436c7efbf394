// examples/spring-shop, once examples/spring-shop/build has made its jar.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { describe, it } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';

import { inParallel, tally, until } from '../e2e/support/helpers.mjs';
import { serve } from '../e2e/support/server.mjs';
import { startMariaDb } from '../services/support/mariadb.mjs';
import {
  JAVA_FLAGS,
  PASSWORD,
  Service,
  accepts,
  freePort,
  projectPath,
} from '../services/support/service.mjs';

/** Repeats each call until it is answered, as a storefront would. */
function storefront(port) {
  const call = (method, path) =>
    until(`${method} ${path} is answered`, async () => {
      const reply = await fetch(`http://127.0.0.1:${port}/orders/${path}`, { method });
      return reply.status !== 503 && { code: reply.status, ...(await reply.json()) };
    });
  return {
    call,
    place: (id, query) => call('PUT', `${id}?${new URLSearchParams(query)}`),
    becomes: (id, status) =>
      until(`${id} is ${status}`, async () => (await call('GET', id)).status === status),
    async pay(id) {
      const { pay_at } = await call('POST', `${id}/checkout`);
      const [form] = (await (await fetch(pay_at)).text()).match(/<form.*?<\/form>/);
      const inputs = [...form.matchAll(/name="(\w+)" value="([^"]*)"/g)].map(([, ...pair]) => pair);
      const body = new URLSearchParams(inputs);
      const paid = await fetch(new URL('/notify/sandbox', pay_at), { method: 'POST', body });
      assert.equal(paid.status, 200);
    },
  };
}

describe('the Spring shop', () => {
  it('starts with one command, and runs a flash sale through to receipt', async (test) => {
    const ports = {
      SHOP_PORT: await freePort(),
      SHOP_LAPSE_PORT: await freePort(),
      SHOP_DATABASE_PORT: await freePort(),
    };
    const script = spawn(projectPath('examples/spring-shop/run'), ['--shop.time-to-confirm=1s'], {
      env: { ...process.env, ...ports },
      stdio: ['ignore', 'ignore', 'inherit'],
    });
    const ended = once(script, 'close');
    test.after(() => script.kill() && ended);
    while (!(await accepts(ports.SHOP_PORT)())) {
      assert.equal(script.exitCode, null, 'the script has ended');
      await sleep(100); // It may be downloading, so there is no deadline.
    }

    const shop = storefront(ports.SHOP_PORT);
    const rush = (id, buyer) => shop.place(id, { buyer, sku: 'phone', flash: true });
    assert.equal((await rush('F1', 'mei')).status, 'unpaid');
    assert.equal((await rush('again', 'mei')).code, 'limit_reached');
    assert.equal((await rush('F2', 'jun')).status, 'unpaid');
    assert.equal((await rush('F3', 'lan')).status, 'queued');
    await shop.becomes('F1', 'unpaid');
    assert.equal((await shop.call('POST', 'F1/ship')).status, 409);

    await Promise.all([shop.pay('F1'), shop.pay('F2')]);
    await Promise.all([shop.becomes('F1', 'paid'), shop.becomes('F3', 'closed')]);
    assert.equal((await shop.call('POST', 'F1/ship')).code, 200);
    await shop.becomes('F1', 'received');

    script.kill();
    await ended;
    for (const port of Object.values(ports)) {
      assert.ok(!(await accepts(port)()), 'a server has outlived the script');
    }
  });

  it('applies each event once, while either side is killed', async (test) => {
    const database = await startMariaDb();
    const listen = `127.0.0.1:${await freePort()}`;
    const lapse = await serve(test, { listen, steppedClock: true });
    const port = await freePort();
    const jvm = Object.assign(new Service(), { companions: [database] });
    test.after(() => jvm.stop());
    await jvm.launch(
      'java',
      [
        ...[...JAVA_FLAGS, '-jar', projectPath('examples/spring-shop/target/shop.jar')],
        ...[`--server.port=${port}`, `--shop.lapse-url=http://${listen}`],
        `--spring.datasource.url=jdbc:mariadb://127.0.0.1:${database.port}/shop`,
        ...['--spring.datasource.username=shop', `--spring.datasource.password=${PASSWORD}`],
      ],
      { ready: accepts(port) },
    );
    const shop = storefront(port);
    const payments = (wave, count) =>
      inParallel(count, (index) => lapse.pay(`o${wave * 40 + index}`).gives(200));
    await inParallel(150, (index) =>
      shop.place(`o${index}`, { buyer: `b${index % 4}`, sku: 'tea' }),
    );

    await payments(0, 40);
    await jvm.kill();
    await payments(1, 40);
    await jvm.start();
    await payments(2, 40);
    await lapse.crashAndRestart();
    await shop.becomes('o0', 'paid');
    assert.equal((await shop.call('POST', 'o0/ship')).status, 'shipped');
    await lapse.kill();
    await jvm.kill();
    await lapse.start();
    await jvm.start();

    await until('lapse has the task', async () => (await lapse.list('tasks')).length > 0);
    const statuses = async () => tally((await database.sql('SELECT status FROM orders')).flat());
    await until('all payments are in', async () => (await statuses()).paid === 119);
    assert.deepEqual(await statuses(), { paid: 119, shipped: 1, unpaid: 30 });
    lapse.clock.step(3 * 3_600_000);
    await until('the unpaid are closed', async () => (await statuses()).closed === 30);
    assert.equal((await statuses()).shipped, 1);
    lapse.clock.step(7 * 86_400_000);
    await shop.becomes('o0', 'received');

    assert.deepEqual(
      (await database.sql('SELECT points FROM points')).flat(),
      Array(4).fill(`${30 * 19}`),
    );
    await lapse.assertStock('tea', { held: 0, sold: 120 });
  });
});
