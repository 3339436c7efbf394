import { after, before, describe } from 'node:test';

import { watchFaultTests } from './support/watch-faults.mjs';
import { watchRowTests } from './support/watch-rows.mjs';
import { watchScaleTests } from './support/watch-scale.mjs';
import { Shop, WATCH_DIALECTS } from './support/watch-shop.mjs';
import { watchTimeTests } from './support/watch-times.mjs';

// The tests mostly wait, so the servers take them side by side.
describe('a watch', { concurrency: true }, () => {
  for (const [name, dialect] of Object.entries(WATCH_DIALECTS)) {
    describe(`on ${name}`, { concurrency: 1 }, () => {
      const shop = new Shop(dialect);
      before(() => shop.start());
      after(() => shop.database?.stop());
      watchRowTests(shop);
      watchTimeTests(shop);
      watchScaleTests(shop);
      watchFaultTests(shop);
    });
  }
});
