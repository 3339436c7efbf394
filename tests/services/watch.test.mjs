import { watchFaultTests } from './support/watch-faults.mjs';
import { watchRowTests } from './support/watch-rows.mjs';
import { watchScaleTests } from './support/watch-scale.mjs';
import { shopSuite } from './support/watch-shop.mjs';
import { watchTimeTests } from './support/watch-times.mjs';

shopSuite('a watch', (shop) => {
  watchRowTests(shop);
  watchTimeTests(shop);
  watchScaleTests(shop);
  watchFaultTests(shop);
});
