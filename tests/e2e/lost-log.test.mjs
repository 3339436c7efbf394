// The embedded store's *.log files look like ordinary logs, so people delete and empty them.
import assert from 'node:assert/strict';
import {
  existsSync,
  mkdirSync,
  readFileSync,
  readdirSync,
  rmSync,
  statSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { it } from 'node:test';

import { ids, times } from './support/helpers.mjs';
import { suite } from './support/scenario.mjs';
import { serve } from './support/server.mjs';
import { backUp, fails, fingerprints, succeeds, verify } from './support/stores.mjs';
import { makeEvents } from './support/subscriptions.mjs';

const HARMS = {
  deleted: rmSync,
  emptied: truncateSync,
  'cut in half': (path) => truncateSync(path, statSync(path).size >> 1),
  'short of one byte': (path) => truncateSync(path, statSync(path).size - 1),
};

const REFUSAL = /store is damaged.*Put the file back, or restore a backup/;

const inStore = (lapse, name = '') => join(lapse.folder, 'store', name);

const logsOf = (lapse) =>
  readdirSync(inStore(lapse))
    .filter((name) => name.endsWith('.log'))
    .sort()
    .map((name) => inStore(lapse, name));

const orderIds = async (lapse) => ids(await lapse.list('orders')).sort();

/** A running server whose orders are in `count` logs, and nowhere else. */
async function shopWithLogs(test, count) {
  const lapse = await serve(test, { store: 'store' });
  for (let n = 0; logsOf(lapse).length < count; n++) {
    await makeEvents(lapse, `large${n}`, 10, { data: 'x'.repeat(60_000) });
  }
  for (const id of times(5, (n) => `small-${n}`)) {
    await lapse.order(id).gives(201);
  }
  return { lapse, placed: await orderIds(lapse) };
}

async function assertRefusedAndUntouched(lapse) {
  const files = fingerprints(inStore(lapse));
  await fails(verify(lapse), REFUSAL);
  await fails(backUp(lapse, 'copy'), REFUSAL);
  assert.ok(!existsSync(join(lapse.folder, 'copy')));
  assert.match(await lapse.failToStart(), REFUSAL);
  assert.deepEqual(fingerprints(inStore(lapse)), files);
}

suite('after a clean stop', () => {
  for (const harm of ['deleted', 'emptied']) {
    it(`nothing is lost if the logs are ${harm}`, async (test) => {
      const { lapse, placed } = await shopWithLogs(test, 2);
      await lapse.stop();
      logsOf(lapse).forEach((path) => HARMS[harm](path));
      await succeeds(verify(lapse));
      assert.deepEqual(await orderIds(await lapse.start()), placed);
    });
  }
});

suite('after a crash', () => {
  const places = [
    ['the only log', 1, 0],
    ['the older of two logs', 2, 0],
    ['the newer of two logs', 2, 1],
  ];
  for (const [place, count, index] of places) {
    it(`harm to ${place} is refused, until the file is back`, async (test) => {
      const { lapse, placed } = await shopWithLogs(test, count);
      await lapse.kill();
      const path = logsOf(lapse)[index];
      const bytes = readFileSync(path);
      for (const harm of Object.values(HARMS)) {
        harm(path);
        await assertRefusedAndUntouched(lapse);
        writeFileSync(path, bytes);
      }
      assert.deepEqual(await orderIds(await lapse.start()), placed);
    });
  }

  it('a log that was emptied under the running server is missed', async (test) => {
    const { lapse } = await shopWithLogs(test, 1);
    truncateSync(logsOf(lapse)[0]);
    await lapse.order('later').gives(201);
    await lapse.kill();
    await assertRefusedAndUntouched(lapse);
  });

  it('a log that is gone together with the mark is missed', async (test) => {
    const { lapse } = await shopWithLogs(test, 1);
    await lapse.kill();
    [...logsOf(lapse), inStore(lapse, 'LAST-COMMIT')].forEach((path) => rmSync(path));
    await assertRefusedAndUntouched(lapse);
  });

  it('a refused start keeps a checkpoint, which may hold what was lost', async (test) => {
    const { lapse } = await shopWithLogs(test, 1);
    await lapse.kill();
    mkdirSync(inStore(lapse, 'checkpoint-1'));
    truncateSync(logsOf(lapse)[0]);
    assert.match(await lapse.failToStart(), REFUSAL);
    assert.ok(existsSync(inStore(lapse, 'checkpoint-1')));
  });

  it('the lost writes can be given up, as the refusal says', async (test) => {
    const { lapse, placed } = await shopWithLogs(test, 1);
    await lapse.crashAndRestart();
    await lapse.order('lost').gives(201);
    await lapse.kill();
    logsOf(lapse).forEach((path) => rmSync(path));
    assert.match(await lapse.failToStart(), /empty its file LAST-COMMIT/);
    truncateSync(inStore(lapse, 'LAST-COMMIT'));
    await succeeds(verify(lapse));
    assert.deepEqual(await orderIds(await lapse.start()), placed);
  });
});
