// The outbox, on each real database.
import assert from 'node:assert/strict';
import { after, before, describe, it } from 'node:test';

import {
  assertFields,
  assertRows,
  ids,
  inParallel,
  times,
  until,
  untilLogged,
} from '../e2e/support/helpers.mjs';
import { blocksOf } from '../e2e/support/manual.mjs';
import { runLapse, serve } from '../e2e/support/server.mjs';
import { freshStore } from '../stores/support/databases.mjs';
import { assertNoPassword } from '../stores/support/nodes.mjs';
import { PASSWORD, freshName } from './support/service.mjs';
import { DIALECTS } from './support/sql-dialects.mjs';

const quoted = (text) => (text === undefined ? 'NULL' : `'${text.replaceAll("'", "''")}'`);
const asText = (body) => (typeof body === 'object' ? JSON.stringify(body) : body);

const task = (id, fields) => ['PUT', `/v1/tasks/${id}`, { due_in: '1h', ...fields }];
const stock = (units) => ['PUT', '/v1/stock/tea', { on_hand: units }];

/** It has no id, so each time that it is made, it holds one more unit. */
const order = (buyer) => ['POST', '/v1/orders', { buyer, items: [{ sku: 'tea', quantity: 1 }] }];

/** A table of one test's own, and a user who may do no more with it than the manual asks for. */
class Outbox {
  table = freshName();

  constructor(database) {
    this.database = database;
    this.isMySql = database.url.startsWith('mysql');
    this.url = database.url.replace('//shop:', `//${this.table}:`);
  }

  async create() {
    const kind = this.isMySql ? 'mysql' : 'postgres';
    const { stdout } = await runLapse('outbox', 'schema', kind, '--table', this.table);
    const secret = this.isMySql ? 'IDENTIFIED BY' : 'PASSWORD';
    await this.database.sql(`${stdout} CREATE USER ${this.table} ${secret} '${PASSWORD}'`);
    await this.grant('SELECT, UPDATE, DELETE');
    return this;
  }

  grant(rights) {
    return this.database.sql(`GRANT ${rights} ON ${this.table} TO ${this.table}`);
  }

  revoke(rights) {
    return this.database.sql(`REVOKE ${rights} ON ${this.table} FROM ${this.table}`);
  }

  config(more = '') {
    return `[outbox shop]\nurl = ${this.url}\ntable = ${this.table}\n${more}\n`;
  }

  insertion(calls) {
    const rows = calls.map(([method, path, body]) => [method, path, asText(body)].map(quoted));
    return `INSERT INTO ${this.table} (method, path, body) VALUES (${rows.join('), (')})`;
  }

  async insert(...calls) {
    for (let start = 0; start < calls.length; start += 500) {
      await this.database.sql(this.insertion(calls.slice(start, start + 500)));
    }
  }

  async count(condition) {
    const rows = await this.database.sql(`SELECT COUNT(*) FROM ${this.table} WHERE ${condition}`);
    return Number(rows[0][0]);
  }

  drain() {
    return until('no row waits', async () => (await this.count('status IS NULL')) === 0);
  }

  /** The rows that are left, each as its status and the code of its error. */
  async refusals() {
    const rows = await this.database.sql(`SELECT status, error FROM ${this.table} ORDER BY id`);
    return rows.map(([status, error]) => `${status} ${JSON.parse(error).code}`);
  }
}

const awaitState = (lapse, state) =>
  until(`the outbox is ${state}`, async () => {
    const outbox = await lapse.get('/v1/outboxes/shop').gives(200);
    return outbox.state === state && outbox;
  });

async function assertOneOrderEach(lapse, buyers) {
  const orders = await lapse.list('orders');
  assert.deepEqual(orders.map(({ buyer }) => buyer).reverse(), buyers);
  await lapse.assertStock('tea', { held: buyers.length });
}

function callTests(open) {
  it("makes the manual's call when its transaction commits, and not otherwise", async (test) => {
    const { outbox, lapse, database } = await open(test);
    const [transaction, retry] = blocksOf('docs/outbox.md', 'sql').map((block) =>
      block.replace('lapse_outbox', outbox.table),
    );
    await database.sql('CREATE TABLE orders (id INT, status TEXT)');
    await database.sql(transaction.replace('COMMIT', 'ROLLBACK').replaceAll('1001', '1000'));
    await database.sql(transaction);
    await database.sql(retry);
    await outbox.drain();
    assert.deepEqual(ids(await lapse.list('tasks')), ['confirm-1001']);
    assert.equal(await outbox.count('1 = 1'), 0);
    assertFields((await lapse.list('outboxes'))[0], { state: 'running', made: 1, refused: 0 });
  });

  it('makes calls in the order of their ids, over many pages', async (test) => {
    const { outbox, lapse } = await open(test);
    const buyers = times(2500, String);
    await outbox.insert(stock(2500), ...buyers.map(order), order('too late'));
    await outbox.drain();
    await assertOneOrderEach(lapse, buyers);
    assert.deepEqual(await outbox.refusals(), ['409 all_held']);
  });

  it('takes a row that commits late, and does not wait for it meanwhile', async (test) => {
    const { outbox, lapse, database } = await open(test);
    const session = database.session(test);
    await session.sql(`BEGIN; ${outbox.insertion([task('slow')])}`);
    await outbox.insert(task('a'), task('b'), task('c'), ['PUT', '/v1/tasks/bad', {}]);
    await outbox.drain();
    assert.deepEqual(ids(await lapse.list('tasks')), ['c', 'b', 'a']);
    await session.sql('COMMIT');
    await outbox.drain();
    await lapse.get('/v1/tasks/slow').gives(200);
    await lapse.get('/v1/outboxes/shop').gives(200, { made: 4, last_error: null });
  });

  it('keeps text and 19-digit numbers as they are, and takes a method in any case', async (test) => {
    const { outbox, lapse } = await open(test);
    const data = `{"id":9223372036854775807,"name":"龙井'); DROP TABLE x; -- 🍵"}`;
    await outbox.insert(
      [' put', '/v1/tasks/a%2F茶', `{"due_in": "1h", "data": ${data}}`],
      task('b'),
      ['Delete', '/v1/tasks/b'],
    );
    await outbox.drain();
    assert.ok((await lapse.get('/v1/tasks/a%2F%E8%8C%B6')).text.includes(data));
    await lapse.get('/v1/tasks/b').gives(200, { state: 'cancelled' });
  });

  it('takes rows that are large together, and ids that are used again', async (test) => {
    const { outbox, lapse, database } = await open(test);
    await outbox.insert(stock(100));
    const [method, path, body] = order('ann');
    const padded = `CONCAT(${quoted(asText(body))}, REPEAT(' ', 2000000))`;
    const rows = times(12, () => `('${method}', '${path}', ${padded})`);
    await database.sql(`INSERT INTO ${outbox.table} (method, path, body) VALUES ${rows}`);
    await outbox.drain();
    for (let round = 0; round < 2; round++) {
      await database.sql(`TRUNCATE ${outbox.table} ${outbox.isMySql ? '' : 'RESTART IDENTITY'}`);
      await outbox.insert(order('ann'));
      await outbox.drain();
    }
    await lapse.assertStock('tea', { held: 14 });
  });
}

function refusalTests(open) {
  it('leaves a refused row with its cause, and makes it once its status is cleared', async (test) => {
    const { outbox, lapse, database } = await open(test);
    const clear = () => database.sql(`UPDATE ${outbox.table} SET status = NULL, error = NULL`);
    await outbox.insert(order('ann'), task('next'));
    const [event] = await lapse.awaitEvents('outbox.refused', 1);
    const [method, path, body] = order('ann');
    assert.equal(event.topic, 'shop');
    assertFields(event.data, { outbox: 'shop', row_id: 1, method, path, body, status: 409 });
    assertFields(event.data.error, { code: 'unknown_sku', sku: 'tea' });
    await outbox.drain();
    assert.deepEqual(await outbox.refusals(), ['409 unknown_sku']);
    await lapse.get('/v1/tasks/next').gives(200);
    await untilLogged(lapse, /outbox shop: row 1 was refused with 409/);

    await clear();
    await lapse.awaitEvents('outbox.refused', 2);
    await outbox.drain();
    await lapse.addStock('tea', 5);
    await clear();
    await outbox.drain();
    await assertOneOrderEach(lapse, ['ann']);
    await lapse.get('/v1/outboxes/shop').gives(200, { made: 2, refused: 2, last_error: null });
  });

  it('refuses what is no call, or none for an outbox, and goes on', async (test) => {
    const { outbox, lapse, database } = await open(test);
    const cases = [
      [['PUT', '/v1/tasks/a', '{"due_in": '], '400 invalid_request'],
      [['POST', '/v1/orders'], '400 invalid_request'],
      [['', ''], '404 not_found'],
      [['POST', '/v1/nothing', {}], '404 not_found'],
      [['PATCH', '/v1/tasks/a', {}], '405 method_not_allowed'],
      [['GET', '/v1/tasks'], '400 invalid_request'],
      [['POST', '/v1/batch', { requests: [] }], '400 invalid_request'],
      [['POST', '/v1/subscriptions/a/pull', { wait: '1m' }], '400 invalid_request'],
      [['POST', '/v1/orders/a/payments', { provider: 'sandbox' }], '400 invalid_request'],
      [['POST', '/notify/sandbox', {}], '400 invalid_request'],
      [['PUT', '/v1/subscriptions/a', {}], '403 forbidden'],
    ];
    await outbox.insert(...cases.map(([call]) => call));
    await database.sql(`INSERT INTO ${outbox.table} (method, path, body)
      VALUES ('PUT', '/v1/tasks/big', REPEAT(' ', ${2 * 2 ** 20 + 1}))`);
    await outbox.insert(task('last'));
    await outbox.drain();
    const expected = [...cases.map(([, refusal]) => refusal), '413 too_large'];
    assert.deepEqual(await outbox.refusals(), expected);
    assert.equal((await lapse.events({ type: 'outbox.refused' })).length, expected.length);
    assert.deepEqual(ids(await lapse.list('tasks')), ['last']);
  });

  it('makes calls with its role, in its namespace', async (test) => {
    const more = 'role = admin\nnamespace = outlet\n[namespace outlet]';
    const { outbox, lapse } = await open(test, more);
    await outbox.insert(['PUT', '/v1/subscriptions/closer', {}]);
    await outbox.drain();
    await lapse.inNamespace('outlet').get('/v1/subscriptions/closer').gives(200);
    await lapse.get('/v1/subscriptions/closer').isNotFound();
  });

  it('keeps to the groups of `only`, and is named as the caller', async (test) => {
    const { outbox, lapse } = await open(test, 'only = orders');
    await outbox.insert(
      ['POST', '/v1/orders', { id: 'a', amount: 100 }],
      ['POST', '/v1/orders/a/pay', { transaction_id: 'txn' }],
      ['POST', '/v1/orders/a/refunds', { id: 'r', amount: 100 }],
      task('next'),
    );
    await outbox.drain();
    assert.deepEqual(await outbox.refusals(), ['403 forbidden', '403 forbidden']);
    const { history } = await lapse.assertOrder('a', { state: 'paid', refunds: [] });
    assertRows(history, 'by', [['shop'], ['shop']]);
  });
}

function faultTests(open) {
  it('repeats nothing after dying between the calls and their deletion', async (test) => {
    const { outbox, lapse } = await open(test);
    await outbox.revoke('UPDATE, DELETE');
    await outbox.insert(order('early'), stock(5), order('ann'), order('bob'));
    const { last_error } = await awaitState(lapse, 'failing');
    assert.match(last_error, /denied/);
    assert.equal(await outbox.count('status IS NULL'), 4);
    await lapse.kill();
    await outbox.grant('UPDATE, DELETE');
    await lapse.start();
    await outbox.drain();
    await assertOneOrderEach(lapse, ['ann', 'bob']);
    assert.deepEqual(await outbox.refusals(), ['409 unknown_sku']);
    assert.equal((await lapse.events({ type: 'outbox.refused' })).length, 1);
  });

  it('makes each call once and in order, while lapse and the database are killed', async (test) => {
    const { outbox, lapse, database } = await open(test);
    const buyers = times(4000, String);
    const faults = [() => lapse.crashAndRestart(), () => database.restart()];
    await outbox.insert(stock(10_000));
    for (const [index, fault] of [0, 0, 1, 0].entries()) {
      await outbox.insert(...buyers.slice(index * 1000, (index + 1) * 1000).map(order));
      await faults[fault]();
    }
    await outbox.drain();
    await assertOneOrderEach(lapse, buyers);
    assertNoPassword(lapse.log);
  });

  it('names a missing table, and starts once it is there', async (test) => {
    const { outbox, lapse, database } = await open(test);
    await outbox.insert(task('first'));
    await outbox.drain();
    await database.sql(`ALTER TABLE ${outbox.table} RENAME TO ${outbox.table}_away`);
    assert.ok((await awaitState(lapse, 'failing')).last_error.includes(outbox.table));
    await database.sql(`ALTER TABLE ${outbox.table}_away RENAME TO ${outbox.table}`);
    await outbox.insert(task('second'));
    await awaitState(lapse, 'running');
    await outbox.drain();
    await lapse.get('/v1/tasks/second').gives(200);
  });
}

for (const [name, dialect] of Object.entries(DIALECTS)) {
  describe(`an outbox in ${name}`, () => {
    let database;
    before(async () => (database = await dialect.start()));
    after(() => database.stop());

    async function open(test, more) {
      const outbox = await new Outbox(database).create();
      return { outbox, database, lapse: await serve(test, { config: outbox.config(more) }) };
    }
    callTests(open);
    refusalTests(open);
    faultTests(open);

    if (name === 'PostgreSQL') {
      it('is read by three nodes in turn, with each call made once', async (test) => {
        const outbox = await new Outbox(database).create();
        const options = { store: freshStore(database), config: outbox.config() };
        const nodes = [await serve(test, options)];
        nodes.push(...(await inParallel(2, () => serve(test, options))));
        const buyers = times(3000, String);
        await outbox.insert(stock(3000), ...buyers.slice(0, 1500).map(order));
        await nodes[0].kill();
        await outbox.insert(...buyers.slice(1500).map(order));
        await outbox.drain();
        await assertOneOrderEach(nodes[2], buyers);
      });
    }
  });
}
