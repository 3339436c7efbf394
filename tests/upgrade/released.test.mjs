// Stores that the released binary wrote and was killed on. `scripts/test upgrade` runs this.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { describe, it } from 'node:test';

import { Server, serve } from '../e2e/support/server.mjs';
import { restore, succeeds } from '../e2e/support/stores.mjs';
import { fill } from '../samples/filling.mjs';
import { NAMESPACES, PROVIDER, readAll } from '../samples/reading.mjs';
import { DATABASES, forTest, freshStore } from '../stores/support/databases.mjs';
import { assertUpgrades } from '../stores/support/upgrade.mjs';
import { OldServer, RELEASED } from './release.mjs';

const config = NAMESPACES + PROVIDER;
const newServer = (test) => new Server(test, { config, env: { LAPSE_RESTORE_GRACE: '0s' } });

/** Gives a server of today for the store, not yet started, and what the release said of it. */
async function fillWithRelease(test, store) {
  const lapse = newServer(test);
  lapse.store = store ?? join(lapse.folder, 'store');
  const old = await new OldServer(test, {
    config,
    command: [RELEASED],
    store: lapse.store,
  }).start();
  await fill(old, await serve(test, { config: PROVIDER }));
  const answers = await readAll(old);
  await old.kill();
  return { lapse, answers };
}

describe('what the release stored', () => {
  it('opens whole, and goes on, in the embedded store', async (test) => {
    const { lapse, answers } = await fillWithRelease(test);
    await assertUpgrades(lapse, answers);
  });

  it('opens whole, and goes on, from a backup', async (test) => {
    const { lapse, answers } = await fillWithRelease(test);
    const backup = execFileSync(RELEASED, ['backup', '-', '--store', 'store'], {
      cwd: lapse.folder,
      stdio: 'pipe',
    });
    const copy = newServer(test);
    await succeeds(restore(copy, backup));
    await assertUpgrades(copy, answers);
  });

  for (const [name, start] of Object.entries(DATABASES)) {
    it(`opens whole, and goes on, in ${name}`, async (test) => {
      const { lapse, answers } = await fillWithRelease(
        test,
        freshStore(await forTest(test, start())),
      );
      await assertUpgrades(lapse, answers);
    });
  }
});
