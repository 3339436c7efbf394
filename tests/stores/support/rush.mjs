// A crowd that buys from several nodes while a test breaks things, and remembers what it was told.
import assert from 'node:assert/strict';
import { randomInt } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';

import { audit } from '../../e2e/support/audit.mjs';
import { line, liveSale } from '../../e2e/support/client.mjs';
import { assertFields, assertNotBefore, times, until } from '../../e2e/support/helpers.mjs';
import { succeeds } from '../../e2e/support/stores.mjs';

const UNITS = 120;
const SHOPPERS = 9;
const PAYERS_MAX = UNITS / 2; // The other units lapse and are bought again, for as long as it lasts.
const PAUSE_MS = 20;
const LINE_ERRORS = ['ECONNREFUSED', 'ECONNRESET', 'EPIPE'];

const orderOf = (id) => ({ id, buyer: id, sale: 'rush', items: [line('tea')] });

export class Rush {
  #nodes;
  #running = [];
  #stopping = false;
  #failure = null;
  #made = 0;
  #payers = 0;
  #orders = new Map();
  #paid = new Set();
  #events = [];
  #accepted = new Map();
  /** The nodes that the load balancer has taken out. */
  shunned = new Set();

  static async start(test, nodes) {
    const rush = new Rush();
    rush.#nodes = nodes;
    await rush.#ask((node) => node.put('/v1/stock/tea', { on_hand: UNITS }));
    const sale = liveSale([line('tea', UNITS)], { expires_in: '700ms' });
    await rush.#ask((node) => node.put('/v1/sales/rush', sale));
    rush.#running = [...times(SHOPPERS, () => rush.#shop()), rush.#follow()].map((running) =>
      running.catch((error) => (rush.#failure ??= error)),
    );
    test.after(() => (rush.#stopping = true));
    await rush.goesOn();
    return rush;
  }

  /** Null if the line breaks, or the node is taken out while the call waits. */
  async #answerOf(node, call) {
    let ended = false;
    const replying = call(node)
      .catch((error) => assert.ok(LINE_ERRORS.includes(error.code), error))
      .finally(() => (ended = true));
    await Promise.race([replying, until('a node answers', () => ended || this.shunned.has(node))]);
    return ended ? replying : null;
  }

  /** Repeats a call on any node until there is an answer, as a shop would. Null once it is over. */
  async #ask(call) {
    while (!this.#stopping) {
      const nodes = this.#nodes.filter((node) => !this.shunned.has(node));
      const node = nodes[randomInt(nodes.length)];
      const reply = await this.#answerOf(node, call);
      if (reply && reply.status !== 503) {
        return { ...reply, node };
      }
      await sleep(PAUSE_MS);
    }
    return null;
  }

  async #shop() {
    while (!this.#stopping) {
      const id = `order-${this.#made++}`;
      const reply = await this.#ask((node) => node.post('/v1/orders', orderOf(id)));
      if (reply?.status < 300) {
        this.#orders.set(id, reply.body);
        this.#accepted.set(reply.node, (this.#accepted.get(reply.node) ?? 0) + 1);
        await this.#payIfDue(id);
      } else if (reply) {
        assert.equal(reply.body.code, 'all_held');
      }
      await sleep(PAUSE_MS);
    }
  }

  async #payIfDue(id) {
    if (randomInt(8) > 0 || this.#payers >= PAYERS_MAX) {
      return;
    }
    this.#payers++;
    const reply = await this.#ask((node) => node.pay(id));
    if (reply?.status === 200) {
      this.#paid.add(id);
    } else if (reply) {
      assertFields(reply.body, { code: 'refund_due', reason: 'late' });
    }
  }

  async #follow() {
    while (!this.#stopping) {
      const path = `/v1/events?after=${this.#events.length}&limit=1000&wait=200ms`;
      this.#events.push(...((await this.#ask((node) => node.get(path)))?.body.events ?? []));
    }
  }

  /** Waits until each node in service has accepted some more orders. */
  async goesOn() {
    const nodes = this.#nodes.filter((node) => !this.shunned.has(node));
    const before = new Map(this.#accepted);
    const more = (node) => (this.#accepted.get(node) ?? 0) - (before.get(node) ?? 0);
    await until('every node accepts orders', () => {
      assert.ifError(this.#failure);
      return nodes.every((node) => more(node) > SHOPPERS); // Those in flight prove nothing.
    });
  }

  /** Twice as many as there are units, each paid as it is placed. */
  async #sellOut(node) {
    const calls = times(2 * UNITS, (index) => `last-${index}`).flatMap((id) => [
      ['POST', '/v1/orders', orderOf(id)],
      ['POST', `/v1/orders/${id}/pay`, { transaction_id: `txn-${id}` }],
    ]);
    assert.equal((await node.batch(calls)).at(-2).body.code, 'sold_out');
  }

  /**
   * Sends the crowd home and stops the nodes. Then, through `auditor`, which is started on the same
   * store, checks that all that anyone was told still holds.
   */
  async finish(auditor, store) {
    this.#stopping = true;
    await Promise.all(this.#running);
    assert.ifError(this.#failure);
    await Promise.all(this.#nodes.map((node) => node.stop()));
    await auditor.start({ store });
    await until('no order is pending', async () => {
      return (await auditor.list('orders', { state: 'pending' })).length === 0;
    });
    await this.#sellOut(auditor);
    this.#check(await audit(auditor));
    await auditor.stop();
    await succeeds(auditor.run(['verify', '--store', store]));
  }

  #check({ stock, orders, events }) {
    const stored = new Map(orders.map((order) => [order.id, order]));
    for (const [id, { created_at, expires_at }] of this.#orders) {
      assertFields(stored.get(id) ?? {}, { id, created_at, expires_at });
    }
    for (const id of this.#paid) {
      assertFields(stored.get(id), { id, state: 'paid' });
    }
    assertFields(stock[0], { sold: UNITS, on_hand: 0 });
    assert.ok(this.#events.length > 0);
    assert.deepEqual(events.slice(0, this.#events.length), this.#events);
    for (const { time, data } of events.filter(({ type }) => type === 'order.expired')) {
      assertNotBefore(time, data.expires_at);
    }
  }
}
