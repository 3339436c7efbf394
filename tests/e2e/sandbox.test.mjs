import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { it } from 'node:test';

import { line } from './support/client.mjs';
import { assertFields, until } from './support/helpers.mjs';
import { scenario, suite } from './support/scenario.mjs';
import { serve } from './support/server.mjs';

const SANDBOX = { args: ['--sandbox'] };

async function checkOut(lapse, fields = {}) {
  await lapse.addStock('tea', 1, { price: 1250 });
  await lapse.order('a', [line('tea')]).gives(201);
  const trade = await lapse
    .post('/v1/orders/a/payments', { provider: 'sandbox', ...fields })
    .gives(201);
  const page = () => lapse.get(new URL(trade.code_url).pathname).gives(200);
  const forms = (await page()).match(/<form.*?<\/form>/g).map((form) => {
    const inputs = [...form.matchAll(/name="(\w+)" value="([^"]*)"/g)];
    return `${new URLSearchParams(inputs.map(([, ...pair]) => pair))}`;
  });
  return { trade, page, pay: forms[0], fail: forms[1] };
}

suite('the sandbox provider', () => {
  scenario('zbar reads the code from the QR picture', SANDBOX, async (lapse) => {
    const { trade } = await checkOut(lapse);
    const file = join(lapse.folder, 'code.png');
    writeFileSync(file, execFileSync('rsvg-convert', ['--width', '400'], { input: trade.qr_svg }));
    assert.equal(
      execFileSync('zbarimg', ['--nodbus', '--quiet', '--raw', file], { encoding: 'utf8' }),
      `${trade.code_url}\n`,
    );
  });

  scenario('its page pays the order, with a signed notification', SANDBOX, async (lapse) => {
    const { page, pay } = await checkOut(lapse, { description: '<b>tea</b>' });
    assert.match(await page(), /&lt;b&gt;tea.*CNY 12\.50/s);
    await lapse.post('/notify/sandbox', pay.replace('amount=1250', 'amount=1')).gives(400);
    await lapse.post('/notify/sandbox', pay).gives(200);
    await lapse.assertOrder('a', { state: 'paid' });
    assert.match(await page(), /Paid\. Thank you/);
  });

  scenario(
    'a failure cancels the order, and a payment after it is refunded',
    SANDBOX,
    async (lapse) => {
      const { pay, fail } = await checkOut(lapse);
      await lapse.post('/notify/sandbox', fail).gives(200);
      await lapse.assertOrder('a', { state: 'cancelled', close_reason: 'payment_failed' });
      await lapse.post('/notify/sandbox', pay).gives(200);
      const [refund] = await until('it is refunded', async () => {
        const refunds = await lapse.list('refunds', { state: 'succeeded' });
        return refunds.length > 0 && refunds;
      });
      assertFields(refund, { reason: 'late', amount: 1250 });
    },
  );

  it("routes a notification to its trade's namespace", async (test) => {
    const lapse = await serve(test, { ...SANDBOX, config: '[namespace other]\n' });
    await lapse
      .post('/notify/sandbox', (await checkOut(lapse.inNamespace('other'))).pay)
      .gives(200);
    await lapse.inNamespace('other').assertOrder('a', { state: 'paid' });
    assert.deepEqual(await lapse.list('refunds'), []);
  });

  scenario('it is off unless asked for', async (lapse) => {
    await lapse.order('a', [], { amount: 1 }).gives(201);
    await lapse.post('/v1/orders/a/payments', { provider: 'sandbox' }).isInvalid('provider');
  });
});
