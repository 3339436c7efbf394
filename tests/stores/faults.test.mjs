// Three nodes under a flash sale, while things break. See support/rush.mjs for what must then hold.
import assert from 'node:assert/strict';
import { it } from 'node:test';

import { times, until } from '../e2e/support/helpers.mjs';
import { suite } from '../e2e/support/scenario.mjs';
import { Server } from '../e2e/support/server.mjs';
import { startPostgres } from '../services/support/postgres.mjs';
import { startRedisCluster } from './support/cluster.mjs';
import { DATABASES, PATIENT, forTest, withOptions } from './support/databases.mjs';
import { assertNoPassword, startNodes, untilReadiness } from './support/nodes.mjs';
import { Rush } from './support/rush.mjs';
import { Tap } from './support/tap.mjs';

const HASTY = { ...PATIENT, lease: '2s' };

const threeOn = (url, options = {}) => times(3, () => withOptions(url, { ...HASTY, ...options }));

const finish = (test, rush, url) => rush.finish(new Server(test), withOptions(url, PATIENT));

const failuresOf = async (node) =>
  (await node.metrics()).get('lapse_batch_failures_total{namespace="default"}');

/** The node's commit is on its way, so it holds the lock. */
async function freezeWithLock(rush, node, tap) {
  const failures = await failuresOf(node);
  const sendOn = await tap.holdCommit();
  rush.shunned.add(node);
  process.kill(node.pid, 'SIGSTOP');
  try {
    await rush.goesOn();
  } finally {
    process.kill(node.pid, 'SIGCONT');
  }
  sendOn();
  await until('its late commit has failed', async () => (await failuresOf(node)) > failures);
  rush.shunned.delete(node);
}

async function killWithLock(rush, node, tap) {
  await tap.holdCommit();
  rush.shunned.add(node);
  await node.kill();
  await rush.goesOn();
  await node.start();
  rush.shunned.delete(node);
}

async function cutOffReply(rush, node, tap) {
  const cut = await tap.swallowReply();
  rush.shunned.add(node);
  await rush.goesOn();
  cut();
  rush.shunned.delete(node);
}

async function restartDatabase(database, nodes) {
  await database.kill();
  await Promise.all(nodes.map((node) => untilReadiness(node, 503)));
  await database.start();
}

suite('a flash sale on three nodes', () => {
  for (const name of ['PostgreSQL', 'MySQL', 'MariaDB', 'Redis']) {
    it(`on ${name} outlives a frozen node, a killed one, a lost reply and a crash`, async (test) => {
      const database = await forTest(test, DATABASES[name]());
      const tap = await forTest(test, new Tap().start(database));
      const nodes = await startNodes(test, [
        threeOn(tap.url)[0],
        ...threeOn(database.url).slice(1),
      ]);
      const rush = await Rush.start(test, nodes);

      for (const fault of [freezeWithLock, killWithLock, cutOffReply]) {
        await fault(rush, nodes[0], tap);
        await rush.goesOn();
      }
      await restartDatabase(database, nodes);
      await rush.goesOn();
      nodes.forEach((node) => assertNoPassword(node.log));
      await finish(test, rush, database.url);
    });
  }

  it('outlives the failover of PostgreSQL to a synchronous standby', async (test) => {
    const primary = await forTest(test, startPostgres());
    const standby = await forTest(test, primary.addSynchronousStandby());
    const url = primary.url.replace(/\d+(?=\/postgres$)/, `${standby.port},127.0.0.1:$&`);
    const rush = await Rush.start(test, await startNodes(test, threeOn(url)));

    await primary.kill();
    await standby.sql('SELECT pg_promote()');
    await rush.goesOn();
    await finish(test, rush, url);
  });

  it('outlives a Redis Cluster that moves its slot and loses its master', async (test) => {
    const cluster = await forTest(test, startRedisCluster());
    const rush = await Rush.start(
      test,
      await startNodes(test, threeOn(cluster.url, { replicas: 1 })),
    );
    const source = await cluster.masterOf('default');
    const sourceSaid = async (code) =>
      (await source.cli('INFO', 'errorstats')).includes(`_${code}:`);

    const master = await cluster.moveSlot('default', (keysLeft) =>
      keysLeft === 1 ? until('a node is put off', () => sourceSaid('TRYAGAIN')) : rush.goesOn(),
    );
    assert.ok(await sourceSaid('ASK'));
    await rush.goesOn();

    assert.equal(master, cluster.members[0], 'it is the one server that the URL names');
    await cluster.failOver(master);
    await master.start(); // As the replica that each commit waits for.
    await rush.goesOn();
    await finish(test, rush, cluster.url);
  });
});
