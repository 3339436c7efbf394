import { it } from 'node:test';

import { keyPair } from './support/doubles/keys.mjs';
import {
  platformCertificate,
  publicKeySigner,
  startWeChatV3,
} from './support/doubles/wechat-v3.mjs';
import { MINUTE, until } from './support/helpers.mjs';
import { providerSuite, wechatTests } from './support/provider-suite.mjs';
import { assertRefusesSettings, scenariosOn } from './support/shop.mjs';

async function startWithCertificates(test) {
  const double = await startWeChatV3(test);
  double.signer = platformCertificate('first');
  double.certificates = [double.signer];
  Object.assign(double.settings, { platform_certificates: true, refresh_gap: '20ms' });
  return double;
}

function certificateTests(scenario) {
  const alone = {
    settings: {
      public_key_id: undefined,
      public_key_file: undefined,
      platform_certificates: undefined,
    },
  };
  scenario('platform certificates are fetched, and rotate', alone, async (shop, double) => {
    await shop.buy('a');
    const trade = await shop.checkOut('b');
    double.pay(trade);
    const retired = double.signer;
    double.signer = platformCertificate('second');
    double.certificates = [double.signer];
    await shop.refuses(double.notice(trade));
    await until(
      'a redelivery is taken',
      async () => (await shop.notify(double.notice(trade))).status === 200,
    );
    await shop.assertOrder('b', { state: 'paid' });
    await shop.refuses(double.notice(trade, { signer: retired }));
  });

  scenario('both kinds of key are taken during a migration', async (shop, double) => {
    const trade = await shop.buy('a');
    await shop.accepts(double.notice(trade, { signer: publicKeySigner() }));
  });
}

providerSuite('WeChat Pay v3', startWeChatV3, (scenario) => {
  wechatTests(scenario);
  certificateTests(scenariosOn(startWithCertificates));

  scenario(
    'a probe, an unknown key and a replay after five minutes are refused',
    async (shop, double) => {
      const trade = await shop.checkOut('a');
      double.pay(trade);
      const good = double.notice(trade);
      await shop.refuses({
        ...good,
        headers: { ...good.headers, 'wechatpay-signature': 'WECHATPAY/SIGNTEST/+=?' },
      });
      await shop.refuses({
        ...good,
        headers: { ...good.headers, 'wechatpay-serial': 'PUB_KEY_ID_1' },
      });
      await shop.refuses(double.notice(trade, { at: Date.now() - 5 * MINUTE }));
      await shop.accepts(good);
    },
  );

  scenario('a 202 does not close a trade', async (shop, double) => {
    const trade = await shop.checkOut('a');
    double.fault('close', { error: 'USERPAYING' }, Infinity);
    await shop.cancel('a').gives(202);
    await shop.awaitCalls('close', 2);
    await shop.assertStock('tea', { held: 1 });
    double.pay(trade);
    await shop.assertEnds('a', { state: 'paid' });
  });

  it('refuses keys that are missing or wrong', async (test) => {
    await assertRefusesSettings(test, (await startWeChatV3(test)).settings, [
      [{ api_v3_key: 'short' }, /api_v3_key must be the 32 characters/],
      [{ public_key_id: undefined }, /public_key_file and public_key_id go together/],
      [{ public_key_file: keyPair('merchant').publicKeyFile }, /is your own public key/],
      [{ private_key_file: keyPair('merchant').publicKeyFile }, /private_key_file .*private key/],
      [{ private_key_file: keyPair('curved', 'ec').privateKeyFile }, /private_key_file .*RSA/],
    ]);
  });
});
