// The spreadsheet here is Gnumeric, through its ssconvert.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';

import { at, line, shownLine } from '../e2e/support/client.mjs';
import { assertFields, until } from '../e2e/support/helpers.mjs';
import { suite } from '../e2e/support/scenario.mjs';
import { assertComplaints, session } from './support.mjs';

const TRANSACTION = '4200001234202611110000000001';

const TRAPS = [
  ...['=1+1', '+1+1', '-1+1', '@SUM(1,1)', "'=1+1", ' =1+1', '="x"', '＝1+1', 'a,"b"\n=1+1'],
  ...['00123', '6901234567892', '9223372036854775807', '1e5', '1-2', '3/4', 'MAR-10', '10%', '$5'],
  ...['true', ' tea ', '绿茶', "'0042", "'mat", "'both'", 'NULL'],
];

/** Opens a file in the spreadsheet, and saves what its cells show. */
function throughSpreadsheet(folder, file) {
  const options = { cwd: folder, env: { PATH: process.env.PATH, HOME: folder, LANG: 'C.UTF-8' } };
  execFileSync('ssconvert', [file, 'saved.csv'], { ...options, stdio: 'pipe' });
  return readFileSync(join(folder, 'saved.csv'), 'utf8');
}

/** The rows of a file in which no value has a comma or a quote. */
function recordsOf(csv) {
  const [headings, ...rows] = csv
    .replace(/[\uFEFF"\r]/g, '')
    .trim()
    .split('\n')
    .map((row) => row.split(','));
  return rows.map((row) => Object.fromEntries(headings.map((name, n) => [name, row[n]])));
}

/** Opens a trade, and presses the first button of its page. */
async function payInSandbox(lapse, id) {
  const trade = await lapse.post(at`/v1/orders/${id}/payments`, { provider: 'sandbox' }).gives(201);
  const [form] = (await lapse.get(new URL(trade.code_url).pathname).gives(200)).split('</form>');
  const inputs = [...form.matchAll(/name="(\w+)" value="([^"]*)"/g)].map(([, ...pair]) => pair);
  await lapse.post('/notify/sandbox', `${new URLSearchParams(inputs)}`).gives(200);
  return trade;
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
        exported.startsWith(
          '\uFEFFsku,name,price,on_hand,available,held,allotted,sold,currency,tracked\r\n',
        ),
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

  session(
    'currencies and untracked goods go out and come back',
    { config },
    async (shell, lapse) => {
      await lapse.addStock('dates', 5, { price: 1250, currency: 'KWD' });
      await lapse.addStock('matcha', 5, { price: 1250, currency: 'JPY' });
      await lapse.addStock('plain', 5, { price: 1250 });
      await lapse.addStock('unpriced', 0, { currency: 'USD' });
      await lapse.put('/v1/stock/ebook', { tracked: false, price: 0, currency: 'EUR' }).gives(201);

      const command = `stock import ${shell.file(await shell.prints('stock export'))}`;
      assertFields(await shell.record(`${command} --namespace copy`), { created: 5 });
      assert.deepEqual(await lapse.inNamespace('copy').list('stock'), await lapse.list('stock'));
      assertFields(await shell.record(command), { unchanged: 5 });
    },
  );

  session("charges and a line's sale go out and come back", { config }, async (shell, lapse) => {
    const [copy, there] = [lapse.inNamespace('copy'), shell.with({ LAPSE_NAMESPACE: 'copy' })];
    for (const each of [shell, there]) {
      await each.prints('stock set a=b@c 9 --price 1.250 --currency KWD');
      await each.prints('sales set noon --starts now --ends +2h --item a=b@c=5@0.750');
    }
    await shell.prints('sales set gone --starts now --ends +2h --item a=b@c=1@0.500');
    await shell.prints('orders place old --buyer li --sale gone --item a=b@c=1');
    await shell.prints('orders place deposit --item a=b@c=1');
    await shell.prints('orders pay deposit --transaction t --part --amount 0.5');
    const order = await shell.record(
      'orders place mixed --buyer mei --item a=b@c=1@noon --item a=b@c=2 --expires-in 10m',
      ...['--charge==1+1=0.8', '--charge=new, 10%=-0.001'],
    );
    assertFields(order, { amount: 4049, currency: 'KWD' });

    const exported = await shell.prints('orders export');
    assert.ok(exported.includes(`"'=1+1=0.800, new, 10%=-0.001"`), exported);
    const { stderr } = await there.exits(0, `orders import ${shell.file(exported)}`);
    assertComplaints(stderr, { 3: /part of it is paid/, 4: /own stock, because no sale "gone"/ });
    const { items, charges, amount, currency, expires_at } = order;
    await copy.assertOrder('mixed', { items, charges, amount, currency, expires_at });
    await copy.assertOrder('old', { items: [shownLine('a=b@c', 1, 1250)], amount: 500 });
    await copy.get('/v1/orders/deposit').isNotFound();
  });

  session('payments go out with a row for each part', async (shell, lapse) => {
    await lapse.order('A1', [], { amount: 1000, currency: 'JPY' }).gives(201);
    await lapse.payPart('A1', 'gift', 300).gives(200);
    await lapse.pay('A1', 'card').gives(200);
    const rows = recordsOf(await shell.prints('payments export --from -1h'));
    assert.deepEqual(rows.map((row) => `${row.transaction_id} ${row.amount}`).sort(), [
      'card 700',
      'gift 300',
    ]);
    const [order] = recordsOf(await shell.prints('orders export'));
    assertFields(order, { transaction_id: 'card', amount_paid: '1000', version: '1' });
    assert.deepEqual(recordsOf(await shell.prints('payments export --to -1h')), []);
  });

  session(
    "a paid order has what a provider's statement has, also after a spreadsheet",
    { args: ['--sandbox'] },
    async (shell, lapse) => {
      await lapse.order('open', [], { amount: 100 }).gives(201);
      await lapse.post('/v1/orders/open/payments', { provider: 'sandbox' }).gives(201);
      await lapse.order('by-hand', [], { amount: 12345, currency: 'KWD' }).gives(201);
      await lapse.pay('by-hand', TRANSACTION, { amount: 12345 }).gives(200);
      await lapse.pay('by-hand', 'second', { amount: 12345 }).isRefused('refund_due');
      await lapse.order('by-trade', [], { amount: 1999 }).gives(201);
      const trade = await payInSandbox(lapse, 'by-trade');
      await lapse.post('/v1/orders/by-trade/refunds', { id: 'R1', amount: 525 }).gives(200);
      const [refund] = await until('it is refunded', async () => {
        const refunds = await lapse.list('refunds', { state: 'succeeded' });
        return refunds.length > 0 && refunds;
      });
      const { payments, paid_at } = await lapse.get('/v1/orders/by-trade').gives(200);

      const exported = await shell.prints('orders export');
      assert.equal(recordsOf(exported)[0].paid_at, paid_at);
      const saved = throughSpreadsheet(lapse.folder, shell.file(exported));
      const [byTrade, byHand, open] = recordsOf(saved);
      assertFields(byTrade, {
        provider: 'sandbox',
        transaction_id: payments[0].transaction_id,
        trade_id: trade.id,
        amount_paid: '19.99',
        amount_refunded: '5.25',
      });
      assertFields(byHand, { transaction_id: TRANSACTION, trade_id: '', amount_paid: '12.345' });
      assertFields(open, { provider: '', transaction_id: '', trade_id: '', amount_paid: '0' });

      const refunds = shell.file(await shell.prints('refunds export --order by-trade'));
      assertFields(recordsOf(throughSpreadsheet(lapse.folder, refunds))[0], {
        provider: 'sandbox',
        transaction_id: payments[0].transaction_id,
        trade_id: trade.id,
        reference: refund.reference,
        amount: '5.25',
      });
    },
  );

  session('times are in the zone that is named, and else in UTC', async (shell, lapse) => {
    await lapse.order('A1', [], { expires_at: '2033-07-04T18:15:00.250Z' }).gives(201);
    const deadlines = {
      'orders export': '2033-07-04T18:15:00.250Z',
      'orders export --timezone UTC': '2033-07-04T18:15:00.250Z',
      'orders export --timezone Asia/Shanghai': '2033-07-05T02:15:00.250+08:00',
      'orders export --timezone America/St_Johns': '2033-07-04T15:45:00.250-02:30',
    };
    for (const [command, deadline] of Object.entries(deadlines)) {
      const [order] = recordsOf(await shell.with({ TZ: 'Asia/Tokyo' }).prints(command));
      assert.equal(order.expires_at, deadline, command);
    }
    await lapse.cancel('A1').gives(200);
    await lapse.pay('A1', 'late', { amount: 1 }).isRefused('refund_due');
    const [refund] = recordsOf(await shell.prints('refunds export --timezone +08:00'));
    assert.match(refund.created_at, /\+08:00$/);
    const [{ created_at }] = await lapse.list('refunds');
    assert.equal(Date.parse(refund.created_at), Date.parse(created_at));
  });

  session('refunds go out by their filter, and none gives the headings', async (shell, lapse) => {
    await lapse.order('A1', undefined, { amount: 1999 }).gives(201);
    await lapse.cancel('A1').gives(200);
    await lapse.pay('A1', TRANSACTION, { amount: 1999 }).isRefused('refund_due');
    const [headings, row] = (await shell.prints('refunds export --state due')).split('\r\n');
    assert.match(headings, /^\uFEFFid,order,state,amount,currency,reason,provider,transaction_id,/);
    assert.match(row, /,"A1","due","19.99","CNY","late",,"=""4200001234202611110000000001""",/);
    assert.equal(await shell.prints('refunds export --state failed'), `${headings}\r\n`);
  });
});
