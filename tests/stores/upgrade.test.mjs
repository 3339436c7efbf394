// The sample of format 1 in each database. tests/upgrade does the same with the released binary.
import { describe, it } from 'node:test';

import { HOUR } from '../e2e/support/helpers.mjs';
import { Server } from '../e2e/support/server.mjs';
import { readSample, restore, succeeds } from '../e2e/support/stores.mjs';
import { NAMESPACES, PROVIDER } from '../samples/reading.mjs';
import { DATABASES, forTest, freshStore } from './support/databases.mjs';
import { assertUpgrades } from './support/upgrade.mjs';

describe('a store of format 1', { concurrency: 2 }, () => {
  for (const [name, start] of Object.entries(DATABASES)) {
    it(`opens whole, and goes on, in ${name}`, async (test) => {
      const { madeAt, answers } = JSON.parse(readSample('format-1.json'));
      const env = { LAPSE_RESTORE_GRACE: '0s' };
      const lapse = new Server(test, { steppedClock: true, config: NAMESPACES + PROVIDER, env });
      await succeeds(restore(lapse, readSample('format-1.backup')));
      lapse.store = freshStore(await forTest(test, start()), { max_skew: 'off' });
      await succeeds(lapse.run(['migrate', '--from', 'store', '--to', lapse.store]));
      lapse.clock.stepTo(madeAt);
      lapse.clock.step(-HOUR); // So that no call to the provider is due yet.
      await assertUpgrades(lapse, answers);
    });
  }
});
