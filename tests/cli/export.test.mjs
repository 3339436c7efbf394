// The spreadsheet here is Gnumeric, through its ssconvert.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';

import { at, line } from '../e2e/support/client.mjs';
import { assertFields } from '../e2e/support/helpers.mjs';
import { suite } from '../e2e/support/scenario.mjs';
import { session } from './support.mjs';

const TRAPS = [
  ...['=1+1', '+1+1', '-1+1', '@SUM(1,1)', "'=1+1", ' =1+1', '="x"', '＝1+1', 'a,"b"\n=1+1'],
  ...['00123', '6901234567892', '9223372036854775807', '1e5', '1-2', '3/4', 'MAR-10', '10%', '$5'],
  ...['true', ' tea ', '绿茶'],
];

/** Opens a file in the spreadsheet, and saves what its cells show. */
function throughSpreadsheet(folder, file) {
  const options = { cwd: folder, env: { PATH: process.env.PATH, HOME: folder, LANG: 'C.UTF-8' } };
  execFileSync('ssconvert', [file, 'saved.csv'], { ...options, stdio: 'pipe' });
  return readFileSync(join(folder, 'saved.csv'), 'utf8');
}

suite('export', () => {
  const config = '[namespace copy]';

  session(
    'text stays text in a spreadsheet, and imports back',
    { config },
    async (shell, lapse) => {
      await lapse.batch(
        TRAPS.map((text) => [
          'PUT',
          at`/v1/stock/${text}`,
          { on_hand: 1, name: text, price: 1200 },
        ]),
      );
      const exported = await shell.prints('stock export');
      assert.ok(
        exported.startsWith('\uFEFFsku,name,price,on_hand,available,held,allotted,sold\r\n'),
      );
      const file = shell.file(exported);

      await shell.prints(`stock import ${file} --namespace copy`);
      assert.deepEqual(await lapse.inNamespace('copy').list('stock'), await lapse.list('stock'));

      // The spreadsheet shows each text as it is, or a formula's with an apostrophe before it.
      const saved = throughSpreadsheet(lapse.folder, file);
      const shown = [...saved.matchAll(/^(?:"((?:[^"]|"")*)"|([^",\n]*)),/gm)].map(
        ([, quoted, bare]) => (quoted?.replaceAll('""', '"') ?? bare).replace(/^'+/, ''),
      );
      assert.deepEqual(shown.slice(1).sort(), TRAPS.map((sku) => sku.replace(/^'+/, '')).sort());
    },
  );

  session('open orders go out, and come in elsewhere', { config }, async (shell, lapse) => {
    const copy = lapse.inNamespace('copy');
    for (const space of [lapse, copy]) {
      await space.addStock('tea', 9);
      await space.addStock('cup, blue', 9);
    }
    const order = await lapse
      .order('9223372036854775807', [line('tea', 2), line('cup, blue')], {
        buyer: '=cmd()',
        amount: 3998,
        topic: 'web',
        data: { note: 'a "b"' },
      })
      .gives(201);
    await lapse.order('paid', [line('tea')], { amount: 1 }).gives(201);
    await lapse.pay('paid').gives(200);

    const file = shell.file(await shell.prints('orders export'));
    const there = shell.with({ LAPSE_NAMESPACE: 'copy' });
    assertFields(await there.record(`orders import ${file} --state pending`), {
      imported: 1,
      skipped: 1,
    });
    const { items, buyer, amount, topic, data, expires_at } = order;
    await copy.assertOrder(order.id, { items, buyer, amount, topic, data, expires_at });
  });

  session('refunds go out by their filter, and none gives the headings', async (shell, lapse) => {
    await lapse.order('A1', undefined, { amount: 1999 }).gives(201);
    await lapse.cancel('A1').gives(200);
    await lapse.pay('A1', '4200001234202611110000000001', { amount: 1999 }).isRefused('refund_due');
    const [headings, row] = (await shell.prints('refunds export --state due')).split('\r\n');
    assert.match(headings, /^\uFEFFid,order,state,amount,currency,reason,provider,transaction_id,/);
    assert.match(row, /,"A1","due","19.99","CNY","late",,"=""4200001234202611110000000001""",/);
    assert.equal(await shell.prints('refunds export --state failed'), `${headings}\r\n`);
  });
});
