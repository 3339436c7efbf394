import assert from 'node:assert/strict';
import { it } from 'node:test';

import { until } from '../e2e/support/helpers.mjs';
import { suite } from '../e2e/support/scenario.mjs';
import { startDemo } from './demo.mjs';
import { FAILED, session } from './support.mjs';

const read = async (url) => (await fetch(url)).json();

const countOf = (tally, what) => Number(new RegExp(`(\\d+)  ${what}`).exec(tally)[1]);

suite('lapse demo', () => {
  it('ends by itself, with a tally that adds up, and leaves nothing', async (test) => {
    const demo = await startDemo(test, '--buyers=60 --units=10 --duration=3s --expires-in=1s');
    const { code, stdout } = await demo.end();
    assert.equal(code, 0);
    assert.match(stdout, /It adds up/);
    const ends = ['paid', 'let their', 'cancelled', 'queued in vain', 'were turned away'];
    assert.equal(
      ends.reduce((sum, end) => sum + countOf(stdout, end), 0),
      countOf(stdout, 'tried to buy'),
    );
    assert.deepEqual(demo.leftovers(), []);
    await assert.rejects(fetch(demo.console));
  });

  it('has a crowd that queues, pays and lapses until Ctrl-C', async (test) => {
    const demo = await startDemo(test, '--buyers=5000 --units=30 --duration=1h --expires-in=2s');
    for (const type of ['order.queued', 'order.paid', 'order.expired']) {
      const url = `${demo.console}v1/events?type=${type}&limit=1`;
      await until(`the crowd makes an ${type}`, async () => (await read(url)).events.length);
    }
    const { code, stdout } = await demo.end('SIGINT');
    assert.equal(code, 0);
    assert.ok(countOf(stdout, 'paid') > 0 && countOf(stdout, 'let their order lapse') > 0, stdout);
    assert.deepEqual(demo.leftovers(), []);
  });

  it('notices stock that does not add up', async (test) => {
    const demo = await startDemo(test, '--buyers=0');
    const body = JSON.stringify({ id: 'theft', delta: -1 });
    await fetch(`${demo.console}v1/stock/teapot/adjustments`, { method: 'POST', body });
    const { code, stdout, stderr } = await demo.end('SIGINT');
    assert.equal(code, FAILED);
    assert.match(stdout, /WRONG teapot: 125 at the start; 0 sold and 124 available/);
    assert.match(stderr, /does not add up/);
  });

  session('says when its port is taken', async (shell, lapse) => {
    const here = shell.with({ TMPDIR: lapse.folder });
    await here.fails(FAILED, /in use/, `demo --port ${lapse.endpoint.port}`);
    await here.fails(FAILED, /in use/, `demo --shop-port ${lapse.endpoint.port}`);
  });
});
