import assert from 'node:assert/strict';
import { existsSync, readFileSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { it } from 'node:test';

import { audit, snapshot } from './support/audit.mjs';
import { line } from './support/client.mjs';
import { HOUR, MINUTE, ids, inParallel, times, until } from './support/helpers.mjs';
import { STEPPED, suite } from './support/scenario.mjs';
import { Server, launchLapse, serve } from './support/server.mjs';
import {
  backUp,
  fails,
  fingerprints,
  parseBackup,
  readSample,
  restore,
  rowsOf,
  succeeds,
  verify,
  writeBackup,
} from './support/stores.mjs';
import { suspendingProxy } from './support/suspend.mjs';

const SAMPLE = readSample('format-1.backup');
const tea = [line('tea')];

const checkpointsOf = (lapse) =>
  readdirSync(join(lapse.folder, 'store')).filter((name) => name.startsWith('checkpoint'));

async function serveCopy(test, lapse, options) {
  const copy = new Server(test, options);
  await succeeds(copy.run(['restore', join(lapse.folder, 'copy'), '--store', 'store']));
  return copy.start();
}

suite('lapse backup', () => {
  it('under load, it copies one moment, with all that was acknowledged before', async (test) => {
    const lapse = await serve(test);
    const paid = [];
    let [count, selling] = [0, true];
    await lapse.addStock('tea', 1_000_000);
    const load = inParallel(4, async () => {
      while (selling) {
        const { id } = await lapse.order(`order-${count++}`, tea).gives(201);
        paid.push((await lapse.pay(id).gives(200)).id);
      }
    });
    await until('some are sold', () => paid.length >= 50);
    const before = [...paid];
    await succeeds(backUp(lapse, 'copy')).finally(() => (selling = false));
    await load;

    const { orders, events } = await audit(await serveCopy(test, lapse));
    const copied = ids(orders.filter(({ state }) => state === 'paid'));
    assert.deepEqual(
      before.filter((id) => !copied.includes(id)),
      [],
    );
    assert.deepEqual(events, (await lapse.events()).slice(0, events.length));
    assert.deepEqual(checkpointsOf(lapse), []);
    assert.equal(statSync(join(lapse.folder, 'copy')).mode & 0o777, 0o600);
  });

  it('it has every namespace, and deadlines fire in the copy', async (test) => {
    const config = '[namespace outlet]\n';
    const lapse = await serve(test, { config });
    await lapse.inNamespace('outlet').order('a').gives(201);
    await succeeds(backUp(lapse, 'copy'));

    const copy = await serveCopy(test, lapse, { ...STEPPED, config });
    const outlet = copy.inNamespace('outlet');
    assert.deepEqual(await snapshot(outlet), await snapshot(lapse.inNamespace('outlet')));
    copy.clock.step(HOUR);
    await outlet.awaitEvents('order.expired', 1);
  });

  it('a store of many pages and commits comes back byte for byte', async (test) => {
    const [lapse, copy] = [await serve(test), new Server(test)];
    const body = { due_in: '1d', data: 'x'.repeat(60_000) };
    await lapse.batch(times(90, (n) => ['PUT', `/v1/tasks/${n}`, body]));
    await lapse.stop();

    const files = fingerprints(join(lapse.folder, 'store'));
    const { stdout } = await succeeds(backUp(lapse, '-'));
    assert.deepEqual(fingerprints(join(lapse.folder, 'store')), files);
    assert.ok(stdout.length > 90 * 120_000);
    await succeeds(restore(copy, stdout));
    assert.ok((await succeeds(backUp(copy, '-'))).stdout === stdout);
  });

  it('it may be suspended while it waits for the server', async (test) => {
    const lapse = await serve(test);
    const port = await suspendingProxy(test, lapse.endpoint.port, () => backup);
    const args = ['backup', 'copy', '--store', 'store', '--listen', `127.0.0.1:${port}`];
    const backup = launchLapse(args, { cwd: lapse.folder });
    await succeeds(backup.end());
  });

  it('it replaces no file, and names what stands in its way', async (test) => {
    const [lapse, other] = [new Server(test), await serve(test)];
    await fails(backUp(lapse, 'copy'), /cannot use store.*No such file/);
    await lapse.start();
    writeFileSync(join(lapse.folder, 'taken'), 'mine');
    await fails(backUp(lapse, 'taken'), /taken exists/);
    assert.equal(readFileSync(join(lapse.folder, 'taken'), 'utf8'), 'mine');
    await fails(backUp(lapse, 'nowhere/copy'), /cannot write nowhere\/copy/);
    await fails(lapse.run(['backup', '--store', 'store']), /name the backup's file/, 2);

    const args = ['backup', 'copy', '--store', 'store', '--listen'];
    await fails(lapse.run([...args, `127.0.0.1:${other.endpoint.port}`]), /has another store/);
    await fails(lapse.run([...args, '127.0.0.1:0']), /no server answers at 127.0.0.1:0/);
    assert.deepEqual(readdirSync(lapse.folder).sort(), ['store', 'taken']);
    assert.deepEqual(checkpointsOf(lapse), []);
  });

  it('for a shared database, both commands point to its own tools', async (test) => {
    const store = 'postgres://shop:the-password@db.invalid/shop';
    for (const command of ['backup', 'restore']) {
      const running = new Server(test).run([command, 'copy', '--store', store]);
      const { stderr } = await fails(running, /that database's own backup/, 2);
      assert.ok(!stderr.includes('the-password'));
    }
  });
});

suite('a checkpoint', () => {
  it('needs an admin key for every namespace, which the command finds', async (test) => {
    const key = (name, settings) => `[key ${name}]\nsecret = ${name}-secret-for-tests\n${settings}`;
    const config = [
      '[namespace outlet]',
      key('all', 'role = admin'),
      key('outlet', 'role = admin\nnamespaces = outlet'),
      key('shop', 'role = write'),
    ].join('\n');
    const lapse = await serve(test, { config });
    for (const name of ['outlet', 'shop']) {
      const api = lapse.withKey(`${name}-secret-for-tests`).inNamespace('outlet');
      await api.post('/v1/checkpoints').gives(403);
    }
    await fails(backUp(lapse, 'copy'), /needs an admin key/);
    assert.deepEqual(checkpointsOf(lapse), []);
    await succeeds(backUp(lapse, 'copy', { env: { LAPSE_CONFIG: 'lapse.ini' } }));
  });

  it('goes where the server chooses, and does not pile up', async (test) => {
    const lapse = await serve(test);
    await lapse.post('/v1/checkpoints', { path: 'elsewhere' }).isInvalid('path');
    await lapse.post('/v1/checkpoints?name=elsewhere').gives(400);

    const replies = await inParallel(6, () => lapse.post('/v1/checkpoints'));
    assert.ok(replies.every(({ status }) => status === 201 || status === 503));
    const { name } = await lapse.post('/v1/checkpoints').gives(201);
    assert.deepEqual(checkpointsOf(lapse), [name]);
    assert.deepEqual(readdirSync(lapse.folder), ['store']);
    await lapse.crashAndRestart();
    assert.deepEqual(checkpointsOf(lapse), []);
  });
});

suite('lapse restore', () => {
  it('never replaces a store', async (test) => {
    const lapse = await serve(test);
    await lapse.order('a').gives(201);
    await fails(restore(lapse, SAMPLE), /in use/);
    await lapse.stop();
    await fails(restore(lapse, SAMPLE), /there is a store in store already/);
    await (await lapse.start()).assertOrder('a', { state: 'pending' });
  });

  it('refuses a bad file with the cause, and leaves nothing that can be served', async (test) => {
    const lapse = new Server(test);
    await fails(lapse.run(['restore', 'missing', '--store', 'store']), /cannot read missing/);
    assert.ok(!existsSync(join(lapse.folder, 'store')));

    const lines = SAMPLE.split('\n');
    const withLines = (...replacements) => lines.toSpliced(5, 1, ...replacements).join('\n');
    const [space] = parseBackup(SAMPLE);
    const files = [
      ['', /not a backup/],
      [SAMPLE.replace('backup 1', 'backup 2'), /the lapse that made it/],
      [SAMPLE.slice(0, SAMPLE.length / 2), /cut short/],
      [SAMPLE.slice(0, SAMPLE.indexOf('sha256')), /cut short/],
      [withLines(`${lines[5]}z`), /damaged at line 6/],
      [withLines(lines[5], lines[5]), /damaged at line 7/],
      [writeBackup([{ ...space, name: 'a/b' }]), /damaged at line 2/],
      [withLines(), /checksum/],
      [SAMPLE + SAMPLE, /checksum/],
      [writeBackup([{ ...space, name: 'leftover' }]).replace(/sha256 /, '$&0'), /checksum/],
    ];
    for (const [file, cause] of files) {
      await fails(restore(lapse, file), cause);
    }
    assert.match(await lapse.failToStart(), /restore.*did not finish/);
    await fails(verify(lapse), /restore.*did not finish/);

    await succeeds(restore(lapse, SAMPLE));
    assert.deepEqual(rowsOf((await succeeds(backUp(lapse, '-'))).stdout), rowsOf(SAMPLE));
  });

  /** A copy in which `paid` and `unpaid` are overdue, and `later` is due in half an hour. */
  async function restoreAfterGap(test) {
    const [lapse, copy] = [await serve(test), new Server(test, STEPPED)];
    await lapse.addStock('tea', 3);
    for (const id of ['paid', 'unpaid']) {
      await lapse.order(id, tea, { expires_in: '30m' }).gives(201);
    }
    await lapse.order('later', tea, { expires_in: '150m' }).gives(201);
    const { stdout: backup } = await succeeds(backUp(lapse, '-'));

    copy.clock.step(2 * HOUR);
    const { stdout } = await succeeds(restore(copy, backup, { env: copy.clock.env }));
    assert.match(stdout, /default: 2 of 3 open orders fell due since the backup/);
    await copy.start();
    await copy.awaitEvents('order.closing', 2);
    await copy.order('another', tea).isRefused('all_held');
    await copy.pay('paid').gives(200, { state: 'paid' });
    return copy;
  }

  it('keeps the stock of orders that may have been paid, for an hour', async (test) => {
    const copy = await restoreAfterGap(test);
    await copy.order('new', [], { expires_in: '1m' }).gives(201);
    copy.clock.step(45 * MINUTE);
    await copy.assertOrder('new', { state: 'expired' });
    await copy.assertOrder('later', { state: 'closing' });
    await copy.kill();
    await succeeds(verify(copy));
    await (await copy.start()).assertStock('tea', { held: 2, sold: 1 });

    copy.clock.step(15 * MINUTE);
    await copy.awaitEvents('order.expired', 3);
    await copy.assertOrder('unpaid', { close_reason: 'grace_ended' });
    await copy.get('/v1/namespace').gives(200, { restore_grace_ends_at: null });
    await audit(copy);
  });

  it('or until an operator ends that', async (test) => {
    const copy = await restoreAfterGap(test);
    const env = { LAPSE_URL: `http://127.0.0.1:${copy.endpoint.port}` };
    const shown = await succeeds(copy.run(['namespace'], { env }));
    assert.match(shown.stdout, /restore.grace.ends.at +\d{4}-/i);
    await succeeds(copy.run(['namespace', 'end-restore'], { env }));
    assert.deepEqual((await copy.awaitEvents('order.expired', 1))[0].subject, 'unpaid');
    await copy.assertOrder('later', { state: 'pending' });
    await copy.assertStock('tea', { available: 1, held: 1, sold: 1 });
  });

  it("tells a consumer whose cursor is past the restored log's end", async (test) => {
    const lapse = await serve(test);
    await lapse.addStock('tea', 1);
    await succeeds(backUp(lapse, 'copy'));
    await lapse.order('lost').gives(201);
    const { next } = await lapse.get('/v1/events').gives(200);

    const copy = await serveCopy(test, lapse);
    await copy.get(`/v1/events?after=${next}&wait=1m`).isRefused('cursor_ahead', { after: 1 });
    await copy.get('/v1/events?after=1').gives(200, { events: [], next: 1 });
  });

  it('a store with a difference is copied all the same, and the status says so', async (test) => {
    const lapse = new Server(test);
    const [space] = parseBackup(SAMPLE);
    const flawed = writeBackup([{ ...space, rows: space.rows.slice(0, -1) }]);
    await fails(restore(lapse, flawed), /is restored, but the store disagrees with itself/);
    await fails(backUp(lapse, 'copy'), /is written, but the store disagrees with itself/);
    assert.deepEqual(rowsOf(readFileSync(join(lapse.folder, 'copy'), 'utf8')), rowsOf(flawed));
  });
});
