import assert from 'node:assert/strict';
import { it } from 'node:test';

import { assertChangesNothing } from './support/audit.mjs';
import { keyFile, keyPair } from './support/doubles/keys.mjs';
import { startWeChatV2 } from './support/doubles/wechat-v2.mjs';
import { MINUTE } from './support/helpers.mjs';
import { providerSuite, wechatTests } from './support/provider-suite.mjs';
import { ORDER_LIFE_MS, assertRefusesSettings } from './support/shop.mjs';

const MD5 = { settings: { sign_type: 'MD5' } };

providerSuite('WeChat Pay v2', startWeChatV2, (scenario) => {
  wechatTests(scenario);

  scenario('MD5 signs every call', MD5, async (shop, double) => {
    await shop.buy('a');
    await shop.askForRefund('a', 'r', 1);
    await shop.assertRefund({ state: 'succeeded' });
    assert.deepEqual(new Set(double.calls.map(({ scheme }) => scheme)), new Set(['MD5']));
  });

  scenario('a notification cannot lower HMAC-SHA256 to MD5', async (shop, double) => {
    const trade = await shop.checkOut('a');
    double.pay(trade);
    await shop.refuses(double.notice(trade, { scheme: 'MD5' }));
    await shop.accepts(double.notice(trade));
  });

  scenario('entities, nesting and repeated names are refused', async (shop, double) => {
    const trade = await shop.checkOut('a');
    double.pay(trade);
    const good = double.notice(trade);
    const entities = `<!ENTITY a "aaaaaaaaaa"><!ENTITY b "${'&a;'.repeat(100)}"><!ENTITY c SYSTEM "lapse.ini">`;
    const bodies = [
      `<!DOCTYPE xml [${entities}]>${good.body.replace('</xml>', '<x>&b;&c;</x></xml>')}`,
      `<!DOCTYPE xml []>${good.body}`,
      good.body.replace('</xml>', '<x><y></y></x></xml>'),
      good.body.replace('</xml>', '<total_fee></total_fee></xml>'),
    ];
    await assertChangesNothing(shop, () =>
      Promise.all(bodies.map((body) => shop.refuses({ ...good, body }))),
    );
    await shop.accepts(good);
  });

  const young = { settings: { close_after: undefined, min_life: undefined } };
  scenario(
    'a trade is not closed in its first five minutes, and the stock waits',
    young,
    async (shop, double) => {
      await shop.checkOut('a');
      assert.ok(double.callsTo('create')[0].expiresAt > shop.clock.now() + 5 * MINUTE);
      shop.passDeadline();
      await shop.awaitCalls('query', 1);
      await shop.assertOrder('a', { state: 'closing' });
      await shop.assertStock('tea', { held: 1 });
      assert.deepEqual(double.callsTo('close'), []);
      shop.clock.step(5 * MINUTE - ORDER_LIFE_MS);
      await shop.assertEnds('a', { state: 'expired' });
    },
  );

  it('refuses keys that are missing or wrong', async (test) => {
    await assertRefusesSettings(test, (await startWeChatV2(test)).settings, [
      [{ api_key: 'short' }, /api_key must be the 32 characters/],
      [{ private_key_file: 'nowhere.pem' }, /private_key_file names a file that cannot be read/],
      [
        { private_key_file: keyPair('forger').privateKeyFile },
        /is not the key of certificate_file/,
      ],
      [{ certificate_file: keyFile('junk', 'junk') }, /certificate_file .*certificate/],
      [{ notify_url: 'http://shop.example/notify/pay' }, /notify_url must start with https/],
    ]);
  });
});
