import assert from 'node:assert/strict';
import { it } from 'node:test';

import { startDemo } from '../cli/demo.mjs';
import { browserSuite, newVisitor } from './support.mjs';

browserSuite("the demo's storefront", () => {
  it('sells a unit through the sandbox, which the tally counts', async (test) => {
    const demo = await startDemo(test, '--buyers=0 --duration=1h --expires-in=1h');
    const visitor = await newVisitor(test, demo.storefront);
    const card = (name) => visitor.page.getByRole('article').filter({ hasText: name });
    const [teapot, cup] = [card('Clay teapot'), card('Celadon cup')];
    await visitor.page.goto(demo.storefront);

    await visitor.button('Buy one', teapot).click();
    await visitor.button('Cancel', teapot).click();
    await visitor.sees('You cancelled.', teapot);

    await visitor.button('Buy one', cup).click();
    const [sandbox] = await Promise.all([
      visitor.page.waitForEvent('popup'),
      cup.getByRole('img', { name: 'QR code' }).click(),
    ]);
    await visitor.sees('19.90', sandbox);
    await visitor.button('Pay', sandbox).click();
    await visitor.sees('Paid. Thank you.', sandbox);
    await visitor.sees('Paid. It is yours!', cup);
    assert.deepEqual(visitor.errors, []);

    const { code, stdout } = await demo.end('SIGINT');
    assert.equal(code, 0);
    assert.match(stdout, /ok +cup: 20 offered, 1 in paid orders/);
    await visitor.sees('The demo is over.');
  });
});
