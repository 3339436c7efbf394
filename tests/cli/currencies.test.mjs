import assert from 'node:assert/strict';

import { assertFields } from '../e2e/support/helpers.mjs';
import { suite } from '../e2e/support/scenario.mjs';
import { DENIED, REFUSED, USAGE, session } from './support.mjs';

const AMOUNTS = [
  ['KWD', '12.345', 12345],
  ['IQD', '5.000', 5000],
  ['CLP', '5000', 5000],
  ['JPY', '1999', 1999],
  ['CLF', '0.0012', 12],
  ['IDR', '19.99', 1999],
];

suite('currencies', () => {
  session(
    "the command line, the sandbox's page and the console count the same decimals",
    { args: ['--sandbox'] },
    async (shell, lapse) => {
      const source = await lapse.get('/console/app/currencies.js').gives(200);
      const { decimalsOf } = await import(`data:text/javascript,${encodeURIComponent(source)}`);

      for (const [code, major, minor] of AMOUNTS) {
        await shell.prints(`orders place ${code} --amount ${major} --currency ${code}`);
        await lapse.assertOrder(code, { amount: minor, currency: code });
        assert.equal((await shell.prints(`orders show ${code}`)).match(/^amount +(.*)/m)[1], major);

        const trade = await lapse
          .post(`/v1/orders/${code}/payments`, { provider: 'sandbox' })
          .gives(201);
        const page = await lapse.get(new URL(trade.code_url).pathname).gives(200);
        assert.equal(page.match(/class="amount">(.*?)</)[1], `${code} ${major}`);

        assert.equal(decimalsOf(code), major.split('.')[1]?.length ?? 0);
      }
    },
  );

  session("a price is in its SKU's currency, which only the flag sets", async (shell, lapse) => {
    const inKuwait = shell.with({ LAPSE_CURRENCY: 'KWD' });
    await inKuwait.prints('stock set plain 5 --price 2');
    await inKuwait.prints('stock set matcha 5 --price 900 --currency jpy');
    await inKuwait.prints('stock set matcha --price 1200');
    await lapse.assertStock('plain', { price: 2000, currency: null });
    await lapse.assertStock('matcha', { price: 1200, currency: 'JPY' });
    await shell.fails(USAGE, /not a whole number/, 'stock set matcha --price 12.50');
    assert.match(
      await inKuwait.prints('stock'),
      /^matcha +- +1200 .* JPY\nplain +- +2\.000 .* -$/m,
    );
  });

  session("a sale's prices are in its currency, or else each SKU's", async (shell) => {
    await shell.prints('stock set matcha 9 --currency JPY');
    await shell.prints('stock set plain 9');
    const set = async (words) => {
      const sale = await shell.record(`sales set ${words} --starts -1h --ends +1h`);
      return [sale.currency, ...sale.items.map(({ price }) => price)];
    };
    assert.deepEqual(await set('a --item matcha=1@9 --item plain=1@9'), [null, 9, 900]);
    assert.match(await shell.prints('sales show a'), /^matcha +9 +JPY .*\nplain +9\.00 +- /m);
    assert.deepEqual(await set('b --item matcha=2@9 --currency KWD'), ['KWD', 9000]);
    assert.deepEqual(await set('b --item matcha=2@8 --item plain=1@7'), ['KWD', 8000, 7000]);
    for (const item of ['matcha=1@b --buyer li', 'matcha --sale b --buyer mei']) {
      assertFields(await shell.record(`orders place --item ${item} --charge post=0.5`), {
        amount: 8500,
        currency: 'KWD',
      });
    }
  });

  session("an order's money is in the currency that it will have", async (shell, lapse) => {
    await lapse.addStock('wrap', 9, { price: 0 });
    await lapse.addStock('matcha', 9, { price: 900, currency: 'JPY' });
    const abroad = shell.with({ LAPSE_CURRENCY: 'USD' });
    for (const each of [shell, abroad]) {
      assertFields(await each.record('orders place --item wrap --item matcha --charge post=80'), {
        amount: 980,
        currency: 'JPY',
      });
    }
    assertFields(await abroad.record('orders place --item wrap --amount 5'), {
      amount: 500,
      currency: 'USD',
    });
    await shell.fails(REFUSED, /currency_mismatch/, 'orders place --item matcha --currency USD');

    await shell.prints('orders place A1 --item matcha');
    await shell.fails(
      REFUSED,
      /refund_due/,
      'orders pay A1 --transaction a --amount 9 --currency USD',
    );
    assertFields(await shell.record('refunds'), { amount: 900, currency: 'USD' });
    assertFields(await abroad.record('orders pay A1 --transaction b --amount 900'), {
      state: 'paid',
    });
  });

  const secret = (name) => `${name}-0123456789abcdef`;
  const config = ['orders', 'refunds', 'payments', 'sales']
    .map((name) => `[key ${name}]\nsecret = ${secret(name)}\nrole = admin\nonly = ${name}\n`)
    .concat(`[key all]\nsecret = ${secret('all')}\nrole = admin\n`)
    .join('');

  session(
    'a key that cannot read the currency never guesses it',
    { config, key: secret('all') },
    async (shell, lapse) => {
      const only = (group) => shell.with({ LAPSE_KEY: secret(group) });
      await lapse.addStock('matcha', 9, { price: 900, currency: 'JPY' });
      const place = 'orders place A1 --item matcha --amount 800';
      await only('orders').fails(REFUSED, /currency_mismatch/, place);
      await only('orders').prints(`${place} --currency JPY`);

      for (const [group, command] of Object.entries({
        payments: 'payments report --transaction t --order A1 --amount 800',
        refunds: 'orders refund A1 50 --id R1',
        sales: 'sales set s --starts now --ends +1h --item matcha=1@700',
      })) {
        await only(group).fails(DENIED, /pass --currency/, command);
        await only(group).prints(`${command} --currency JPY`);
      }
      await lapse.assertOrder('A1', { amount_paid: 800, amount_refundable: 750 });
    },
  );
});
