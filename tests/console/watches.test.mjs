// The Watches screen. What takes a database to bring about comes from the format sample.
import assert from 'node:assert/strict';

import { Server, serve } from '../e2e/support/server.mjs';
import { brokenDatabase, outboxSection, watchSection } from '../e2e/support/sources.mjs';
import { readSample, restore, succeeds } from '../e2e/support/stores.mjs';
import { browserSuite, screen } from './support.mjs';

const WRITE_KEY = 'write-secret-for-the-tests';

/** A server whose watch and outbox cannot reach their database. */
async function failing(test, { config = '' } = {}) {
  const url = await brokenDatabase(test);
  return serve(test, { config: watchSection('unpaid', url) + outboxSection('shop', url) + config });
}

/** A server with the records of a watch and an outbox that it does not declare. */
async function stopped(test) {
  const lapse = new Server(test, { steppedClock: true, env: { LAPSE_RESTORE_GRACE: '0s' } });
  await succeeds(restore(lapse, readSample('format-2.backup')));
  lapse.clock.stepTo(JSON.parse(readSample('format-2.json')).madeAt);
  return lapse.start();
}

const cell = (row, label) => row.locator(`td[data-label="${label}"]`);

const menuCount = ({ page }, count) =>
  page.locator(`.menu a[href="#/watches"] .alerts:text-is("${count}")`).waitFor();

/** Has the server's replies about its watches and outboxes carry these fields. */
const withFields = ({ page }, fields) =>
  page.route(/\/v1\/(watches|outboxes)\?/, async (route) => {
    const { next, ...lists } = await (await route.fetch()).json();
    const [[name, records]] = Object.entries(lists);
    await route.fulfill({ json: { next, [name]: records.map((it) => ({ ...it, ...fields })) } });
  });

browserSuite('the Watches screen', () => {
  screen('says how to add a watch and an outbox, where there are none', async (operator) => {
    await operator.open('watches');
    await operator.sees('[watch close-unpaid]');
    await operator.sees('[outbox shop]');
  });

  screen(
    'is where the overview leads for those that fail',
    { start: failing },
    async (operator, lapse) => {
      await operator.open('');
      await operator.sees('The outbox shop is failing');
      await operator.follow('The watch unpaid is failing');
      await operator.seesRows('unpaid', 'shop');
      await menuCount(operator, 2);

      for (const [name, path] of Object.entries({ unpaid: 'watches', shop: 'outboxes' })) {
        const { host, last_error } = await lapse.get(`/v1/${path}/${name}`).gives(200);
        const row = operator.row(`${name}On ${host}`);
        await operator.sees('Failing', row);
        await operator.sees(last_error.slice(0, 12), cell(row, 'Last error'));
        await cell(row, 'Last error').locator('time').waitFor();
      }
      await operator.sees('None yet', operator.row('unpaid'));
    },
  );

  screen('pauses a watch, and resumes it', { start: failing }, async (operator, lapse) => {
    await operator.open('watches');
    await operator.button('Pause').click();
    await operator.confirm('Pause');
    await lapse.get('/v1/watches/unpaid').gives(200, { paused: true });
    await operator.sees('Paused', operator.row('unpaid'));
    await menuCount(operator, 1);

    await operator.open('');
    await operator.follow('The watch unpaid is paused');
    await operator.button('Resume').click();
    await operator.confirm('Resume');
    await lapse.get('/v1/watches/unpaid').gives(200, { paused: false });
  });

  screen(
    'offers neither to a key that is not an admin',
    {
      start: failing,
      server: { config: `[key writer]\nsecret = ${WRITE_KEY}\nrole = write\n` },
      refusals: /status of 401/,
    },
    async (operator) => {
      await operator.open('watches');
      await operator.signIn(WRITE_KEY);
      await operator.seesRows('unpaid', 'shop');
      assert.equal(await operator.page.locator('main button').count(), 0);
    },
  );

  screen(
    'shows what those that have stopped last did',
    { start: stopped },
    async (operator, lapse) => {
      await operator.open('');
      await operator.sees('No node reads the outbox shop');
      await operator.follow('No node reads the watch close-unpaid');
      await operator.seesRows('close-unpaid', 'shop');

      const { host, last_pass_at } = await lapse.get('/v1/watches/close-unpaid').gives(200);
      const watch = operator.row(`close-unpaidLast on ${host}`);
      await operator.sees('Stopped', operator.row(`shopLast on ${host}`));
      assert.equal(await cell(watch, 'State').textContent(), 'StoppedPaused');
      assert.equal(await watch.locator('time').getAttribute('datetime'), last_pass_at);
      await operator.sees(/^1 row in \d/, watch);
    },
  );

  screen('puts each figure under its own heading', { start: stopped }, async (operator) => {
    const pass = { last_pass_rows: 1416, last_pass_took: '1m30s', backlog: true };
    await withFields(operator, { ...pass, fired: 1001, cancelled: 2, made: 3, refused: 4 });
    await operator.open('watches');
    await operator.sees('1,416 rows in 1m 30s');
    await operator.sees('Backlog of overdue rows');
    const expected = { Fired: '1,001', Cancelled: '2', 'Calls made': '3', 'Calls refused': '4' };
    for (const [label, text] of Object.entries(expected)) {
      assert.equal(await cell(operator.page, label).textContent(), text, label);
    }
  });

  screen(
    "lists an outbox's refusal among the latest events",
    { start: stopped },
    async (operator) => {
      // The sample's refusal is older than the events that the overview lists.
      await operator.page.route('**/v1/batch', async (route) => {
        const json = await (await route.fetch()).json();
        const [{ body }] = json.responses;
        body.events = body.events.filter(({ type }) => type === 'outbox.refused');
        await route.fulfill({ json });
      });
      await operator.open('');
      await operator.sees('Outbox row refused shop:2:');
    },
  );

  for (const [locale, title] of Object.entries({ 'en-US': 'Watches', 'zh-CN': '表监视' })) {
    screen(
      `shows a database's words as text, and fits a phone in ${locale}`,
      { start: stopped, browser: { locale, viewport: { width: 360, height: 700 } } },
      async (operator) => {
        const { page } = operator;
        const text = `"'><em id=x>{host}$&</em>${'W'.repeat(128)}`;
        const error = { last_error: text, last_error_at: new Date().toISOString() };
        await withFields(operator, { ...error, name: 'W'.repeat(64), host: text });
        await operator.open('watches');
        await page.getByRole('heading', { name: title, level: 1 }).waitFor();
        assert.equal(await page.getByText(text).count(), 4);
        assert.equal(await page.locator('em').count(), 0);
        assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
      },
    );
  }
});
