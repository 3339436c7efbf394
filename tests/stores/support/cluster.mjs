// A Redis Cluster of three masters and three replicas.
import { inParallel, until } from '../../e2e/support/helpers.mjs';
import { startRedis } from '../../services/support/redis.mjs';
import { PASSWORD, URL_PASSWORD, freePort } from '../../services/support/service.mjs';

const SLOTS = 16384;
const SHARDS = 3;
const NODE_TIMEOUT_MS = 15_000;

async function startMember() {
  const busPort = await freePort();
  const member = await startRedis([
    ...[
      'cluster-enabled yes',
      `cluster-port ${busPort}`,
      `cluster-node-timeout ${NODE_TIMEOUT_MS}`,
    ],
    ...['cluster-require-full-coverage no', 'cluster-replica-validity-factor 0', 'hz 50'],
  ]);
  return Object.assign(member, { busPort, id: await member.call('CLUSTER', 'MYID') });
}

const knows = async (member, pattern, count) =>
  (await member.cli('CLUSTER', 'NODES')).match(pattern)?.length === count;

/** Where full coverage is not required, the state is `ok` before a member has heard of every slot. */
async function servesEverySlot(member) {
  const info = await member.cli('CLUSTER', 'INFO');
  return info.includes('cluster_state:ok') && info.includes(`cluster_slots_ok:${SLOTS}`);
}

class Cluster {
  constructor(members) {
    this.members = members;
    // It names one server, so the rest have to be found.
    this.url = `redis+cluster://:${URL_PASSWORD}@127.0.0.1:${members[0].port}`;
  }

  #all(action) {
    return Promise.all(this.members.map(action));
  }

  #untilAll(what, probe) {
    return until(what, async () => (await this.#all(probe)).every(Boolean));
  }

  async form() {
    await this.#all(async (member, index) => {
      await member.call('CLUSTER', 'SET-CONFIG-EPOCH', index + 1);
      const [first, end] = [index, index + 1].map((it) => Math.floor((it * SLOTS) / SHARDS));
      return index < SHARDS && member.call('CLUSTER', 'ADDSLOTSRANGE', first, end - 1);
    });
    for (const [index, member] of this.members.entries()) {
      for (const other of this.members.slice(0, index)) {
        await member.call('CLUSTER', 'MEET', '127.0.0.1', other.port, other.busPort);
      }
    }
    await this.#untilAll('all have met', (member) => knows(member, /master/g, 2 * SHARDS));
    await this.#all(
      (member, index) =>
        index >= SHARDS && member.call('CLUSTER', 'REPLICATE', this.members[index - SHARDS].id),
    );
    await this.#untilAll(
      'the cluster is whole',
      async (member) =>
        (await knows(member, /slave/g, SHARDS)) &&
        (await servesEverySlot(member)) &&
        /link_status:up|state=online/.test(await member.cli('INFO', 'replication')),
    );
  }

  slotOf(namespace) {
    return this.members.at(-1).call('CLUSTER', 'KEYSLOT', namespace);
  }

  /** The master that has a namespace's slot. */
  async masterOf(namespace, asked = this.members.at(-1)) {
    const slot = await asked.call('CLUSTER', 'KEYSLOT', namespace);
    const ranges = await asked.call('CLUSTER', 'SLOTS');
    const [, , [, port]] = ranges.find(([first, last]) => first <= slot && slot <= last);
    return this.members.find((member) => member.port === port);
  }

  /** Moves a slot as `redis-cli --cluster reshard` does. `pause(keysLeft)` follows each step.
   * Gives its new master. */
  async moveSlot(namespace, pause) {
    const [slot, from] = [await this.slotOf(namespace), await this.masterOf(namespace)];
    const masters = this.members.slice(0, SHARDS);
    const to = masters.find((member) => member !== from);
    await to.call('CLUSTER', 'SETSLOT', slot, 'IMPORTING', from.id);
    await from.call('CLUSTER', 'SETSLOT', slot, 'MIGRATING', to.id);
    const keys = await from.call('CLUSTER', 'GETKEYSINSLOT', slot, 1000);
    await pause(keys.length);
    while (keys.length > 0) {
      const target = ['127.0.0.1', to.port, '', 0, 60_000, 'AUTH', PASSWORD];
      await from.call('MIGRATE', ...target, 'KEYS', keys.pop());
      await pause(keys.length);
    }
    for (const member of new Set([to, from, ...masters])) {
      await member.call('CLUSTER', 'SETSLOT', slot, 'NODE', to.id);
    }
    await this.#untilAll('all know of the move', async (member) => {
      return (await this.masterOf(namespace, member)) === to;
    });
    return to;
  }

  /** Kills a master, and waits for the others to elect its replica. Only now are they impatient. */
  async failOver(master) {
    const others = this.members.filter((member) => member !== master);
    const setTimeouts = (ms) =>
      Promise.all(others.map((member) => member.call('CONFIG', 'SET', 'cluster-node-timeout', ms)));
    const replica = this.members[this.members.indexOf(master) + SHARDS];
    await master.kill();
    await setTimeouts(1000);
    await until('its replica is elected', async () => (await replica.call('ROLE'))[0] === 'master');
    await setTimeouts(NODE_TIMEOUT_MS);
  }

  stop() {
    return this.#all((member) => member.stop());
  }
}

export async function startRedisCluster() {
  const cluster = new Cluster(await inParallel(2 * SHARDS, startMember));
  try {
    await cluster.form();
  } catch (error) {
    await cluster.stop();
    throw error;
  }
  return cluster;
}
