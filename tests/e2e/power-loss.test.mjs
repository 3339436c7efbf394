// kill -9 leaves the page cache to finish the job. These tests take that away too.
import assert from 'node:assert/strict';
import { readFileSync, readdirSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { it } from 'node:test';

import { Disk, LUCK } from './shim/disk.mjs';
import { audit } from './support/audit.mjs';
import { line } from './support/client.mjs';
import { inParallel, times, until } from './support/helpers.mjs';
import { suite } from './support/scenario.mjs';
import { Server } from './support/server.mjs';
import { backUp, fails, readSample, restore, rowsOf, succeeds, verify } from './support/stores.mjs';

const CONNECTION_LOST = ['ECONNRESET', 'ECONNREFUSED', 'EPIPE'];
const CLIENTS = 12;

/** A server on a disk of its own, with a memory of all that the server has acknowledged. */
class Shop {
  #orders = new Map();
  #events = [];
  #count = 0;

  constructor(test) {
    this.lapse = new Server(test);
    this.disk = new Disk(this.lapse.folder);
  }

  get mark() {
    return join(this.lapse.folder, 'store', 'LAST-COMMIT');
  }

  start(env = this.disk.env) {
    return this.lapse.start({ env });
  }

  async open() {
    await (await this.start()).addStock('tea', 1_000_000);
    return this;
  }

  /** Places an order, pays it and follows the log. Gives the first reply that is no success. */
  async sell(fields, id = `order-${this.#count++}`) {
    const calls = [() => this.lapse.order(id, [line('tea')], fields), () => this.lapse.pay(id)];
    for (const call of calls) {
      const reply = await call();
      if (reply.status >= 300) {
        return { id, ...reply };
      }
      this.#orders.set(id, reply.body.state);
    }
    const reply = await this.lapse.get(`/v1/events?after=${this.#events.length}&limit=20`);
    reply.body.events?.forEach((event) => (this.#events[event.sequence - 1] = event.id));
    return reply.status === 200 ? null : { id, ...reply };
  }

  /** Has every client sell until the server is gone or refuses. Gives the refusals. */
  async rush(fields, onSale = () => {}) {
    const ends = await inParallel(CLIENTS, async () => {
      try {
        for (;;) {
          const refusal = await this.sell(fields);
          if (refusal) {
            return refusal;
          }
          onSale();
        }
      } catch (error) {
        assert.ok(CONNECTION_LOST.includes(error.code), error);
        return null;
      }
    });
    return ends.filter(Boolean);
  }

  async rushUntilKilled(sales, fields) {
    let sold = 0;
    const kill = () => ++sold === sales && process.kill(this.lapse.pid, 'SIGKILL');
    assert.deepEqual(await this.rush(fields, kill), []);
  }

  async losePower(luck) {
    await this.lapse.kill();
    this.disk.losePower(luck);
  }

  async assertNothingLost() {
    const { orders, events } = await audit(this.lapse);
    const states = new Map(orders.map(({ id, state }) => [id, state]));
    for (const [id, state] of this.#orders) {
      assert.ok([state, 'paid'].includes(states.get(id)), `${id} was ${state}, and that is lost`);
    }
    assert.deepEqual(
      events.slice(0, this.#events.length).map(({ id }) => id),
      this.#events,
    );
  }

  async assertWholeAfterPowerLoss(luck) {
    await this.losePower(luck);
    await succeeds(verify(this.lapse));
    await this.start();
    await this.assertNothingLost();
  }
}

/** Starts the server to die at its `count`th sync. False if it came to listen before that. */
async function diesStarting(shop, count) {
  const listens = shop.start(shop.disk.envCutAtSync(count));
  return listens.then(
    () => false,
    (error) => (assert.match(error.message, /did not start/), true),
  );
}

suite('power loss', () => {
  it('under load, it loses nothing that was acknowledged', async (test) => {
    const shop = await new Shop(test).open();
    for (const luck of Object.values(LUCK)) {
      await shop.rushUntilKilled(60);
      await shop.assertWholeAfterPowerLoss(luck);
    }
  });

  it('nor while the store is moving from one log file to the next', async (test) => {
    const shop = await new Shop(test).open();
    await shop.rushUntilKilled(90, { data: 'x'.repeat(60_000) });
    const files = readdirSync(join(shop.lapse.folder, 'store'));
    assert.ok(files.filter((name) => /\.(log|sst)$/.test(name)).length > 1, files.join());
    await shop.assertWholeAfterPowerLoss();
  });

  it('the same check fails if syncing is turned off', async (test) => {
    const shop = await new Shop(test).open();
    shop.disk.begin('sync-does-nothing');
    await shop.rushUntilKilled(20);
    await shop.losePower();
    await fails(verify(shop.lapse), /its latest writes are gone/);
    truncateSync(shop.mark);
    await shop.start();
    await assert.rejects(shop.assertNothingLost(), /order-\d+ was \w+, and that is lost/);
  });

  it('a mark of the last commit that is stale, torn or gone stops no start', async (test) => {
    const shop = await new Shop(test).open();
    const stale = readFileSync(shop.mark);
    const harms = [
      () => writeFileSync(shop.mark, stale),
      () => writeFileSync(shop.mark, readFileSync(shop.mark).fill(0xff, 0, 4)),
      () => writeFileSync(shop.mark, Buffer.alloc(stale.length)),
      () => truncateSync(shop.mark, stale.length / 2),
      () => rmSync(shop.mark),
    ];
    for (const harm of harms) {
      await shop.rushUntilKilled(10);
      await shop.losePower(LUCK.halfOfEachWrite);
      harm();
      await succeeds(verify(shop.lapse));
      await shop.start();
      await shop.assertNothingLost();
    }
  });

  it('at any sync of a clean stop, it loses nothing', async (test) => {
    const shop = await new Shop(test).open();
    let count = 0;
    for (let died = true; died;) {
      assert.equal(await shop.sell(), null);
      shop.disk.cutAfter(count++);
      died = await shop.lapse.stop().then(
        () => false,
        (error) => (assert.equal(error.actual, 'SIGKILL'), true),
      );
      shop.disk.losePower(count % 2 ? LUCK.none : LUCK.halfOfEachWrite);
      await shop.start();
      await shop.assertNothingLost();
    }
    assert.ok(count > 3, `a stop makes only ${count - 1} syncs`);
  });

  it('at any sync of the first start, it leaves a folder that can be started on', async (test) => {
    let count = 0;
    for (let died = true; died;) {
      const shop = new Shop(test);
      died = await diesStarting(shop, ++count);
      await shop.losePower(count % 2 ? LUCK.none : LUCK.halfOfEachWrite);
      await shop.open();
      await shop.lapse.kill();
    }
    assert.ok(count > 5, `a start makes only ${count} syncs`);
  });

  it('at any sync of a recovery, it loses nothing either', async (test) => {
    const shop = await new Shop(test).open();
    let count = 0;
    for (let died = true; died;) {
      assert.equal(await shop.sell(), null);
      await shop.losePower();
      died = await diesStarting(shop, ++count);
      await shop.losePower(count % 2 ? LUCK.none : LUCK.halfOfEachWrite);
      await shop.start();
      await shop.assertNothingLost();
    }
    assert.ok(count > 5, `a recovery makes only ${count} syncs`);
  });

  it('a restore and a backup that reported success survive it', async (test) => {
    const { lapse, disk } = new Shop(test);
    const sample = readSample('format-1.backup');
    await succeeds(restore(lapse, sample, { env: disk.env }));
    disk.losePower();
    await succeeds(backUp(lapse, 'copy', { env: disk.env }));
    disk.losePower();
    assert.deepEqual(rowsOf(readFileSync(join(lapse.folder, 'copy'), 'utf8')), rowsOf(sample));
  });
});

const failuresOf = async (lapse) =>
  (await lapse.metrics()).get('lapse_batch_failures_total{namespace="default"}');

const hasRetried = async (lapse) => (await failuresOf(lapse)) > 1;

for (const [fault, cause] of [
  ['full', /No space left on device/],
  ['sync-fails', /Input\/output error/],
]) {
  suite(`a disk with the fault "${fault}"`, () => {
    it('writes are refused with 503, and work again once it is mended', async (test) => {
      const shop = await new Shop(test).open();
      const { lapse, disk } = shop;
      assert.deepEqual(
        await inParallel(CLIENTS, () => shop.sell()),
        times(CLIENTS, () => null),
      );

      const mend = disk.begin(fault);
      const refusals = await shop.rush();
      assert.deepEqual(
        refusals.map(({ body }) => body.code),
        times(CLIENTS, () => 'store_unavailable'),
      );
      await until('the log gives the cause', () => cause.test(lapse.log));
      await until('it has tried to recover', () => hasRetried(lapse));
      await lapse.get('/readyz').gives(503);
      await lapse.get('/healthz').gives(200);
      await fails(backUp(lapse, 'copy'), /made no checkpoint/);

      mend();
      await until('it is ready', async () => (await lapse.get('/readyz')).status === 200);
      for (const { id } of refusals) {
        assert.equal(await shop.sell(undefined, id), null);
      }
      const orders = await lapse.list('orders');
      await lapse.assertStock('tea', { held: 0, sold: orders.length });
      await shop.assertWholeAfterPowerLoss();
    });

    it('what was acknowledged as it began survives a power loss', async (test) => {
      const shop = await new Shop(test).open();
      let sold = 0;
      const refusals = await shop.rush({}, () => ++sold === 20 && shop.disk.begin(fault));
      assert.equal(refusals.length, CLIENTS);
      await shop.assertWholeAfterPowerLoss();
    });

    it('in the background, where tables are written, it does no harm either', async (test) => {
      const shop = await new Shop(test).open();
      const mend = shop.disk.begin(`${fault}.sst`);
      assert.equal(await shop.sell(), null);
      await fails(backUp(shop.lapse, 'copy'), cause); // A checkpoint starts with a table.
      await until('a write is refused', () => shop.sell());
      await until('it has tried to recover', () => hasRetried(shop.lapse));
      mend();
      await until('it sells again', async () => (await shop.sell()) === null);
      await shop.assertWholeAfterPowerLoss();
    });

    it('a stop says that the writes stay in the log, and loses none', async (test) => {
      const shop = await new Shop(test).open();
      assert.equal(await shop.sell(), null);
      const mend = shop.disk.begin(`${fault}.sst`);
      assert.match((await shop.lapse.stop()).stderr, /latest writes stay in the \*\.log files/);
      mend();
      await shop.start();
      await shop.assertNothingLost();
    });

    it('a start is refused with the cause, and does no harm', async (test) => {
      const shop = await new Shop(test).open();
      assert.equal(await shop.sell(), null);
      await shop.lapse.kill();
      const mend = shop.disk.begin(fault);
      assert.match(await shop.lapse.failToStart({ env: shop.disk.env }), cause);
      mend();
      await shop.start();
      await shop.assertWholeAfterPowerLoss();
    });
  });
}

suite('a log that is taken to make room on a full disk is missed, until it is back', () => {
  const empty = (path) => writeFileSync(path, '');
  const cases = [
    ['the only one, deleted', 1, 0, rmSync],
    ['the only one, emptied', 1, 0, empty],
    ['the older of two', 2, 0, rmSync],
    ['the newer of two', 2, 1, rmSync],
  ];
  for (const [name, count, index, take] of cases) {
    it(name, async (test) => {
      const shop = await new Shop(test).open();
      const { lapse, disk } = shop;
      const folder = join(lapse.folder, 'store');
      const logs = () => readdirSync(folder).filter((file) => file.endsWith('.log'));
      while (logs().length < count) {
        assert.equal(await shop.sell({ data: 'x'.repeat(60_000) }), null);
      }
      const mend = disk.begin('full');
      await shop.rush();
      const path = join(folder, logs().sort()[index]);
      const bytes = readFileSync(path);
      take(path);
      mend();
      const failures = await failuresOf(lapse);
      await until('it has tried twice more', async () => {
        await lapse.get('/readyz').gives(503);
        return (await failuresOf(lapse)) > failures + 1;
      });

      writeFileSync(path, bytes);
      await until('it sells again', async () => (await shop.sell()) === null);
      await shop.assertNothingLost();
    });
  }
});

it('a failed sync of the manifest, as a log is closed, does no harm', async (test) => {
  const shop = await new Shop(test).open();
  const mend = shop.disk.begin('sync-fails.manifest');
  await shop.rush({ data: 'x'.repeat(60_000) });
  await until('the log gives the cause', () => /MANIFEST.*Input\/output/.test(shop.lapse.log));
  mend();
  await until('it sells again', async () => (await shop.sell()) === null);
  await shop.assertWholeAfterPowerLoss();
});

it('a backup whose sync fails says so, and leaves no file', async (test) => {
  const { lapse, disk } = await new Shop(test).open();
  await lapse.stop();
  disk.begin('sync-fails');
  await fails(backUp(lapse, 'copy', { env: disk.env }), /cannot write copy: Input\/output error/);
  assert.deepEqual(readdirSync(lapse.folder).sort(), ['.disk', 'store']);
});
