// Importing SKUs that have a currency, or no count.
import assert from 'node:assert/strict';

import { line } from '../e2e/support/client.mjs';
import { assertFields } from '../e2e/support/helpers.mjs';
import { suite } from '../e2e/support/scenario.mjs';
import { expand, imports } from './importing.mjs';
import { NOT_FOUND, session } from './support.mjs';

suite('stock import', () => {
  imports(
    'stock',
    "a price is in its row's currency, or the flag's, or its SKU's",
    [
      ['sku,qty,price / m,5,1200 / t,5,9.50', [], ['m=5 1200 JPY', 't=5 950']],
      ['sku,qty,price / m,5,¥1200', [], ['m=5 1200 JPY']],
      ['sku,qty,price / m,5,12.50', [], /not a whole number/],
      ['sku,qty,price / m,5,12.50 / t,1,', ['--currency=usd'], ['m=5 1250 USD', 't=1']],
      [
        'sku,qty,price,Currency / d,1,1.25,kwd / m,5,1200, / r,1,9.50,人民币 / t,1,9.50,',
        ['--currency=EUR'],
        ['d=1 1250 KWD', 'm=5 1200 JPY', 'r=1 950 CNY', 't=1 950'],
      ],
      ['sku,qty,currency / m,5,USD', [], ['m=5 900 JPY'], /currency is left as it is/],
      ['sku,qty,price,currency / d,1,1.250,KWD', [], /--decimal point/],
      ['sku,qty,price,currency / d,1,1.50,dollars', [], /not a code such as CNY/],
      ['sku,仓库,qty,price,币种 / m,东,1,5.00,USD / m,西,2,,', [], ['m=3 500 USD']],
      ['sku,仓库,qty,price,币种 / m,东,1,5.00,USD / m,西,2,5.00,EUR', [], /in another currency/],
    ],
    { m: { on_hand: 1, price: 900, currency: 'JPY' } },
  );

  imports('stock', "shops' ways to mark goods without a count are read", [
    [
      'Variant SKU,Variant Inventory Tracker,Variant Inventory Qty / a,shopify,5 / b,,0 / c,,-3 / ,,',
      [],
      ['a=5', 'b=untracked', 'c=untracked'],
    ],
    ['sku,Variant Inventory Tracker,qty / b,,4', ['--column=tracked='], ['b=4']],
    [
      'SKU,Manage stock?,In stock?,Stock / a,1,1,5 / b,0,1, / c,0,0, / d,0,1,parent / e,parent,1,',
      [],
      ['a=5', 'b=untracked', 'c=0'],
      /row 4: it has no count and is out of stock/,
    ],
    [
      'sku,manage_stock,stock_status,stock / a,no,instock, / b,no,outofstock,',
      [],
      ['a=untracked', 'b=0'],
    ],
    [
      'sku,qty,manage_stock,use_config_manage_stock / a,5,0,1 / b,5,0,0',
      [],
      ['a=5', 'b=untracked'],
    ],
    ['sku,qty,tracked / a,5,TRUE / b,,否 / c,3,', [], ['a=5', 'b=untracked', 'c=3']],
    ['sku,qty,tracked / a,5,maybe', [], /tracked "maybe" must be yes or no/],
    ['sku,tracked,price / a,no,5.00', [], ['a=untracked 500']],
    ['sku,tracked,Menge / a,no, / b,yes,5', [], /row 3: on_hand is missing/],
    ['sku,Location,qty,tracked / a,X,,no / a,Y,,no', [], ['a=untracked']],
    ['sku,Location,qty,tracked / a,X,,no / a,Y,2,yes', [], /only one is tracked/],
  ]);

  imports(
    'stock',
    'a count alone does not start the tracking of a SKU',
    [
      [
        'sku,qty / e,0 / t,2',
        [],
        ['e=untracked', 't=2'],
        /row 2: its count is left out.*--tracked/,
      ],
      ['sku,qty,price / e,0,5.00', [], ['e=untracked 500', 't=1']],
      ['sku,qty / e,4', ['--tracked'], ['e=4', 't=1']],
      ['sku,qty,tracked / e,4,yes / t,,no', [], ['e=4', 't=untracked'], /row 3: .*loses its count/],
    ],
    { e: { tracked: false }, t: { on_hand: 1 } },
  );

  session('a dry run shows both, and a count that is left out is skipped', async (shell, lapse) => {
    await lapse.put('/v1/stock/e', { tracked: false, currency: 'JPY' }).gives(201);
    const file = shell.file(
      expand('sku,qty,price,currency,tracked / e,3,900,,yes / f,,1.5,KWD,no'),
    );
    assert.match(
      await shell.prints(`stock import ${file} --dry-run`),
      /CURRENCY +TRACKED\n +2 +e +changed +- +3 +- +900 +JPY +yes\n +3 +f +created +- +- +- +1\.500 +KWD +no\n/,
    );
    await shell.fails(NOT_FOUND, /1 skipped/, `stock import ${shell.file('sku,qty\ne,0')}`);
  });

  session('a deleted SKU comes back with its whole count', async (shell, lapse) => {
    await lapse.addStock('tea', 5);
    await lapse.order('A1', [line('tea', 2)], { amount: 1 }).gives(201);
    await lapse.pay('A1').gives(200);
    await shell.prints('stock delete tea');
    assertFields(await shell.record(`stock import ${shell.file('sku,qty\ntea,7')}`), {
      created: 1,
    });
    await lapse.assertStock('tea', { on_hand: 7, sold: 2 });
  });
});
