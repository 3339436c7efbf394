import assert from 'node:assert/strict';

import { line, shownLine } from '../e2e/support/client.mjs';
import { assertFields, ids, times } from '../e2e/support/helpers.mjs';
import { suite } from '../e2e/support/scenario.mjs';
import { expand, imports } from './importing.mjs';
import { FAILED, REFUSED, USAGE, assertComplaints, faultyFile, session } from './support.mjs';

const LATER = '2033-03-04T12:15:00.000Z';

suite('orders import', () => {
  session('orders keep their deadlines, and a second run changes nothing', async (shell, lapse) => {
    await lapse.addStock('tea', 10);
    await lapse.addStock('cup', 10);
    const file = shell.file(`订单号,买家,商家编码,数量,金额,过期时间
9223372036854775807,王芳,tea,2,39.98,2033-03-04 20:15:00
9223372036854775807,,cup,1,,
bare,,,,,2033-03-04 20:15:00
overdue,li,tea,1,19.99,2020-01-01 08:00:00
合计,,,4,59.97,
`);
    const command = `orders import ${file} --timezone Asia/Shanghai`;
    assertFields(await shell.record(`${command} --dry-run`), { orders: 3, past_their_deadline: 1 });
    assert.deepEqual(await lapse.list('orders'), []);

    assertFields(await shell.record(command), { imported: 3, skipped: 1 });
    await lapse.assertOrder('9223372036854775807', {
      state: 'pending',
      buyer: '王芳',
      items: [shownLine('tea', 2), shownLine('cup')],
      amount: 3998,
      expires_at: LATER,
    });
    await lapse.assertOrder('overdue', { state: 'expired' });
    await lapse.cancel('bare').gives(200);

    const before = await lapse.events();
    assertFields(await shell.record(command), { imported: 0, already_there: 3 });
    assert.deepEqual(await lapse.events(), before);
    await lapse.assertStock('tea', { held: 2 });
  });

  session('a time is read as spreadsheets and databases write it', async (shell, lapse) => {
    const forms = {
      '--timezone=+08:00': [
        ...[LATER, '2033-03-04 20:15:00+08', '2033-03-04 07:15:00 -0500', '2033-03-04 12:15 UTC'],
        ...['2033/3/4 20:15', '2033年3月4日 20：15', '04.03.2033 20:15:00.000', '4 Mar 2033 20:15'],
        ...['March 4, 2033, 8:15 PM', Date.parse(LATER), Date.parse(LATER) / 1000],
      ],
      '--timezone=Europe/Berlin --dates=day-first': ['04/03/2033 13:15', '2033-03-04 13:15'],
      '--timezone=America/New_York --dates=month-first': ['3/4/2033 7:15:00 AM'],
    };
    for (const [flags, cells] of Object.entries(forms)) {
      const rows = cells.map((cell) => `at ${cell}\t${cell}`);
      await shell.prints(
        `orders import ${shell.file(`id\tdeadline\n${rows.join('\n')}`)} ${flags}`,
      );
    }
    const orders = await lapse.list('orders');
    assert.equal(orders.length, Object.values(forms).flat().length);
    assert.deepEqual(ids(orders.filter((order) => order.expires_at !== LATER)), []);
  });

  session('a deadline can be counted from the creation, in a named zone', async (shell, lapse) => {
    const command = `orders import ${shell.file('order_sn,create_time\nA1,2033-03-04 17:15:00')}`;
    await shell.fails(USAGE, /no column holds expires_at/, command);
    await shell.fails(USAGE, /row 2: .* no time zone/, `${command} --expires-in 3h`);
    await shell.prints(`${command} --expires-in 3h --timezone Asia/Shanghai --topic old`);
    await lapse.assertOrder('A1', { expires_at: LATER, topic: 'old' });
  });

  session('orders that may be paid are never taken for open ones', async (shell, lapse) => {
    const content = `id,status,deadline\nA1,待付款,${LATER}\nA2,已付款,\nA2,,\nA3,0,${LATER}`;
    const command = `orders import ${shell.file(content)}`;
    await shell.fails(USAGE, /row 2: state "待付款" may not mean unpaid.*--state/, command);
    assertFields(await shell.record(`${command} --state 待付款,0`), { imported: 2, skipped: 1 });
    assert.deepEqual(ids(await lapse.list('orders')), ['A3', 'A1']);
  });

  imports('orders', 'the amount is what is to be paid, under any usual heading', [
    [
      '订单编号,总金额,买家实际支付金额,订单创建时间,订单付款时间 / A,9.50,9.50,T,T / B,8.00,0.00,T,',
      [],
      ['B 800'],
    ],
    ['id,created_at,Subtotal,Total,Grand total / A,T,5.00,6.00,7.00', [], ['A 700']],
    ['id,created_at,订单金额,应付金额（元） / A,T,9.00,8', [], ['A 800']],
    ['id,created_at,金额(分) / A,T,800', [], ['A 800']],
    ['id,created_at,Total (USD) / A,T,8.00', [], /not a sum in CNY: see --currency/],
    ['id,created_at,Total (USD) / A,T,8', ['--currency=USD'], ['A 800 USD']],
    ['id,created_at,实付金额 / A,T,0.00', [], ['A']],
    ['id,created_at,total / A,T,0.00', [], /row 2: the amount is nothing to pay/],
    ['id,created_at,Subtotal / A,T,5.00', [], ['A'], /No amount is read.*"Subtotal"/],
    ['id,created_at,total / A,T,1.00 / A,T,2.00', [], /differs.*'line_amount=HEADING'/],
    ['id,created_at,total / A,T,1.00 / A,T,2.00', ['--column=line_amount=total'], ['A 300']],
  ]);

  const SPLIT = 'Id,Created at,Total,Lineitem sku,Lineitem quantity / 71,T,7.00,tea,1';
  imports('orders', 'an id may be on the first row of its order only', [
    [
      'Name,Id,Created at,Lineitem sku,Lineitem quantity / #1,71,T,tea,1 / #1,,,cup,2',
      [],
      ['71 tea=1 cup=2'],
    ],
    [`${SPLIT} / ,,,cup,2`, [], ['71 tea=1 cup=2 700']],
    [`${SPLIT} / ,T,,cup,2`, [], ['71 tea=1 cup=2 700']],
    [`${SPLIT} / ,T,,cup,2`, ['--column=sku='], ['71 700']],
    [
      'No,Id,Created at,Total / ,-,,$ / 1,71,T,7.00 / Total,,,7.00',
      [],
      ['71 700'],
      /row 2: skipped.*\nrow 4: skipped, because it is a total/,
    ],
    [`${SPLIT} / ,T,7.00,cup,2`, [], /row 3: id is blank/],
    [`${SPLIT} / ,2033-01-06T10:00Z,,cup,2`, [], /row 3: id is blank/],
    ['id,created_at,sku,qty / ,,cup,2', [], /row 2: id is blank/],
  ]);

  imports('orders', 'an item with no SKU is reported, and a column of SKUs is asked for', [
    [
      'id,created_at,total,sku,qty / A,T,7.00,tea,1 / A,,,,1',
      [],
      ['A tea=1 700'],
      /row 3: its item is skipped, because it has no SKU\n/,
    ],
    ['id,created_at,sku,qty / A,T,tea,1 / A,,-,1', [], ['A tea=1'], /is not charged for/],
    ['id,created_at,Artikel,qty / A,T,tea,1', [], /no column holds sku.*--column sku=/],
    ['id,created_at,Artikel,qty / A,T,tea,1', ['--column=sku='], ['A']],
    ['id,created_at,sku,Menge / A,T,tea,1', [], /--column 'quantity=HEADING'/],
  ]);

  imports('orders', "a spreadsheet's apostrophe is dropped, and a tabbed file's quote is kept", [
    ["id,created_at,sku,qty / '17,T,'tea,1", [], ['17 tea=1']],
    ['id→created_at→title→sku→qty / A→T→12" pan→tea→1 / B→T→"a"→cup→2', [], ['A tea=1', 'B cup=2']],
    ['id,created_at / 71.0,T', [], ['71.0'], /row 2: id "71.0" is kept as it is/],
    ['id,created_at / ..,T', [], /row 2: ".." cannot be an id/],
  ]);

  session('an order that lapse already has is left alone', async (shell, lapse) => {
    await lapse.addStock('tea', 5);
    await lapse.order('open', [], { expires_in: '1h' }).gives(201);
    await lapse.order('paid', [line('tea')], { amount: 500 }).gives(201);
    await lapse.pay('paid').gives(200);
    const before = await lapse.list('orders');
    const rows = 'id,expires_at,sku,qty,amount / open,T,tea,2,7.00 / paid,T,,,';

    const { stdout, stderr } = await shell.exits(0, `orders import ${shell.file(expand(rows))}`);
    assert.match(stdout, /0 imported, 2 already there, 0 refused/);
    assert.match(stderr, /2 orders that lapse already has with other content/);
    assert.deepEqual(await lapse.list('orders'), before);

    const more = shell.file(expand(`${rows} / lost,T,tea,1, / lost,T,,1,`));
    assertFields(await shell.record(`orders import ${more}`), {
      imported: 1,
      already_there: 2,
      items_skipped: 1,
    });
  });

  session('an order with no amount and an item without a price is named', async (shell, lapse) => {
    await lapse.addStock('tea', 5, { price: 500 });
    await lapse.addStock('cup', 5);
    const file = shell.file(expand('id,expires_at,sku,qty / A,T,tea,1 / A,,cup,1 / B,T,tea,1'));
    const { stderr } = await shell.exits(REFUSED, `orders import ${file}`);
    assertComplaints(stderr, { 2: /order "A": price_missing: .*sku "cup" has no price/ });
    assert.deepEqual(ids(await lapse.list('orders')), ['B']);
  });

  session('every bad row is named, and no good one is applied', async (shell, lapse) => {
    await lapse.addStock('tea', 10);
    const [content, expected] = faultyFile('id,expires_at,sku,quantity,amount', [
      [`good,${LATER},tea,1,1.50`],
      [`good,${LATER},tea,1,2.50`, /amount "2.50" differs/],
      [`,${LATER},,,`, /id is blank/],
      [`9.22337E+18,${LATER},,,`, /lost digits/],
      ['a,,,,', /expires_at is blank/],
      ['b,03/04/2033 20:15,,,', /--dates day-first or month-first/],
      ['c,2033-03-04,,,', /a time of day/],
      ['d,48642.84375,,,', /four-digit year/],
      ['e,2033-02-30 10:00,,,', /expires_at/],
      ['f,2033-03-04 10:75,,,', /a time of day/],
      ['g,2033-03-27 02:30,,,', /does not exist in that zone/],
      ['h,2033-10-30 02:30,,,', /comes twice/],
      [`i,${LATER},tea,,`, /quantity is missing/],
      [`j,${LATER},tea,0,`, /at least 1/],
      [`good,${LATER},tea,1,1.50`, /also on row 2: sort by id/],
    ]);
    const command = `orders import ${shell.file(content)} --timezone Europe/Berlin`;
    assertComplaints(await shell.fails(USAGE, /Nothing was changed/, command), expected);

    const unknown = shell.file(`id,expires_at,sku,qty\nA1,${LATER},tea,1\nA2,${LATER},cup,1`);
    await shell.fails(USAGE, /row 3: sku "cup" has no stock record/, `orders import ${unknown}`);
    assert.deepEqual(await lapse.list('orders'), []);
  });

  session(
    'orders that the stock cannot hold are named, and come in later',
    async (shell, lapse) => {
      await lapse.addStock('tea', 1499);
      const rows = times(1500, (n) => `A${n},${LATER},tea,1`);
      const command = `orders import ${shell.file(`id,expires_at,sku,qty\n${rows.join('\n')}`)}`;
      await shell.with({ TMPDIR: 'missing' }).fails(FAILED, /Set TMPDIR/, command);

      const { stdout, stderr } = await shell.exits(REFUSED, command);
      assertComplaints(stderr, { 1501: /order "A1499": all_held/ });
      assert.match(stdout, /1499 imported, 0 already there, 1 refused/);
      await lapse.put('/v1/stock/tea', { on_hand: 1500 }).gives(200);
      assertFields(await shell.record(command), { imported: 1, already_there: 1499 });
    },
  );
});
