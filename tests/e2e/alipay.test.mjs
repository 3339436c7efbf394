import assert from 'node:assert/strict';
import { it } from 'node:test';

import { assertChangesNothing } from './support/audit.mjs';
import { signBytes, startAlipay, startAlipayWithCertificates } from './support/doubles/alipay.mjs';
import { keyFile, keyPair } from './support/doubles/keys.mjs';
import { MINUTE, until } from './support/helpers.mjs';
import { providerSuite } from './support/provider-suite.mjs';
import { PRICE, assertRefusesSettings, checkSettings, scenariosOn } from './support/shop.mjs';

const WATCHFUL = { settings: { query_after: '50ms', margin: '1m' } };

/** Gives the number of a trade whose code nobody has scanned. */
async function showCode(shop, double) {
  await shop.place('a');
  const scan = double.scan;
  double.scan = () => {};
  const { id } = await shop.openTrade('a');
  double.scan = scan;
  return id;
}

function passMargin(shop) {
  shop.passDeadline();
  shop.clock.step(MINUTE);
}

function unscannedTests(scenario) {
  scenario(
    '"no such trade" frees no stock while the code can be scanned',
    WATCHFUL,
    async (shop, double) => {
      const trade = await showCode(shop, double);
      await shop.cancel('a').gives(202);
      await shop.awaitCalls('query', double.callsTo('query').length + 2);
      await shop.assertStock('tea', { held: 1 });
      assert.deepEqual(double.callsTo('cancel'), []);
      double.pay(trade);
      await shop.assertEnds('a', { state: 'paid' });
    },
  );

  scenario(
    'an unscanned trade is cancelled only after its order has closed',
    WATCHFUL,
    async (shop, double) => {
      await showCode(shop, double);
      double.before('cancel', () => shop.assertOrder('a', { state: 'expired' }));
      double.fault('cancel', { retry_flag: 'Y' });
      passMargin(shop);
      await shop.awaitCalls('cancel', 2);
    },
  );

  scenario(
    'a payment just after "no such trade" is refunded by the cancel, once',
    WATCHFUL,
    async (shop, double) => {
      const trade = await showCode(shop, double);
      double.before('cancel', () => double.pay(trade, { force: true }));
      passMargin(shop);
      await shop.assertRefund({ reason: 'late', state: 'succeeded' });
      await assertChangesNothing(shop, () => shop.accepts(double.notice(trade)));
      assert.equal(double.balance(), 0);
    },
  );

  scenario(
    'a success notice after a cancel whose answer was lost counts as refunded',
    WATCHFUL,
    async (shop, double) => {
      const trade = await showCode(shop, double);
      double.before('cancel', () => double.pay(trade, { force: true }));
      double.fault('cancel', 'lost', Infinity);
      passMargin(shop);
      await until('the cancel has refunded', () => double.ledger.refunds.size > 0);
      await shop.accepts(double.notice(trade));
      await shop.assertRefund({ reason: 'late', state: 'succeeded' });
      assert.equal(double.balance(), 0);
    },
  );

  scenario('a slow query finds a payment made after the cancel', WATCHFUL, async (shop, double) => {
    const trade = await showCode(shop, double);
    passMargin(shop);
    await until('it is cancelled', () => double.state(trade) === 'closed');
    double.pay(trade, { force: true });
    shop.clock.step(10 * MINUTE);
    await shop.assertRefund({ reason: 'late', state: 'succeeded' });
  });
}

providerSuite('Alipay', startAlipay, (scenario) => {
  unscannedTests(scenario);

  scenariosOn(startAlipayWithCertificates)('certificate mode pays and refunds', async (shop) => {
    await shop.buy('a');
    await shop.askForRefund('a', 'r', 10);
    await shop.assertRefund({ state: 'succeeded' });
  });

  scenario('a notification in GBK is verified as its bytes', async (shop, double) => {
    const trade = await shop.checkOut('a');
    double.pay(trade);
    const fields = Object.entries(
      double.noticeFields(trade, { charset: 'GBK', subject: '\xb2\xe8' }),
    ).sort();
    const sign = signBytes(Buffer.from(fields.map((pair) => pair.join('=')).join('&'), 'latin1'));
    const body = `${new URLSearchParams([...fields, ['sign', sign]])}`.replace(
      '%C2%B2%C3%A8',
      '%B2%E8',
    );
    await shop.accepts({ headers: {}, body });
    await shop.assertOrder('a', { state: 'paid' });
  });

  scenario('news of a refund is not a payment, or a failure', async (shop, double) => {
    const trade = await shop.buy('a');
    const news = { gmt_refund: '2030-01-01 00:00:00', out_biz_no: 'r', trade_no: 'other' };
    await assertChangesNothing(shop, () => shop.accepts(double.notice(trade, news)));
  });

  scenario(
    'a refund waits out a low balance, and fails once it is too late',
    async (shop, double) => {
      await shop.buy('a');
      double.fault('refund', { error: 'SELLER_BALANCE_NOT_ENOUGH' }, 2);
      await shop.askForRefund('a', 'first', 1);
      await shop.assertRefund({ state: 'succeeded' });
      double.fault('refund', { error: 'TRADE_HAS_FINISHED' });
      await shop.askForRefund('a', 'second', 1);
      await shop.awaitRefunds(2);
      const { error } = await shop.get('/v1/refunds/second').gives(200, { state: 'failed' });
      assert.match(error, /TRADE_HAS_FINISHED/);
      assert.equal(double.balance(), PRICE - 1);
    },
  );

  it('takes bare Base64 keys, and refuses those that are missing or wrong', async (test) => {
    const { settings } = await startAlipay(test);
    const bare = (name, key, type) =>
      keyFile(name, key.export({ type, format: 'der' }).toString('base64'));
    for (const type of ['pkcs1', 'pkcs8']) {
      const private_key_file = bare(type, keyPair('app').privateKey, type);
      const alipay_public_key_file = bare('spki', keyPair('alipay').publicKey, 'spki');
      assert.equal(
        (await checkSettings(test, { ...settings, private_key_file, alipay_public_key_file })).code,
        0,
      );
    }
    await assertRefusesSettings(test, settings, [
      [{ alipay_public_key_file: undefined }, /alipay_public_key_file is required/],
      [{ alipay_public_key_file: keyPair('app').publicKeyFile }, /has your app's own public key/],
    ]);
  });
});
