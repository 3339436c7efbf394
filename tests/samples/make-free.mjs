// Makes format-1-free.backup and .json: orders that cost nothing, which the first release left unpaid
// until the shop said so. `scripts/test upgrade` builds the binary that this runs.
//
//     LAPSE_BIN=build/release/build/lapse node tests/samples/make-free.mjs
import { it } from 'node:test';

import { snapshot } from '../e2e/support/audit.mjs';
import { line, liveSale } from '../e2e/support/client.mjs';
import { backUp, succeeds } from '../e2e/support/stores.mjs';
import { OldServer } from '../upgrade/release.mjs';
import { saveSample } from './saving.mjs';

it('makes a sample', async (test) => {
  const lapse = await new OldServer(test).start();
  const gift = [line('gift')];
  const join = (id) => lapse.order(id, gift, { sale: 'giveaway', buyer: id, queue: true });

  await lapse.addStock('gift', 10, { price: 0 });
  await lapse.order('pending', gift).gives(201, { amount: 0, state: 'pending' });
  await lapse.order('paid', gift).gives(201);
  await lapse.pay('paid').gives(200);
  await lapse.put('/v1/sales/giveaway', liveSale([{ ...gift[0], price: 0 }])).gives(201);
  await join('holder').gives(201);
  await join('queued').gives(202);

  const answers = await snapshot(lapse);
  saveSample('format-1-free', (await succeeds(backUp(lapse, '-'))).stdout, answers);
});
