// After Ctrl-Z and `fg`, Linux fails any wait on a socket that has a timeout, with EINTR.
import { once } from 'node:events';
import net from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';

const SETTLE_MS = 100;

async function suspend(pid) {
  for (const signal of ['SIGSTOP', 'SIGCONT']) {
    await sleep(SETTLE_MS);
    process.kill(pid, signal);
  }
}

/**
 * Gives a port that leads to `port`. The client, which is `processOf()`, is suspended twice in the
 * first reply that it waits for: before its first byte, and after.
 */
export async function suspendingProxy(test, port, processOf) {
  const proxy = net.createServer({ noDelay: true }, async (client) => {
    const server = net.connect(port, '127.0.0.1');
    client.on('error', () => server.destroy()).pipe(server);
    server.on('error', () => client.destroy());
    await once(server, 'readable');
    await suspend(processOf().pid);
    client.write(server.read(1));
    await suspend(processOf().pid);
    server.pipe(client);
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  test.after(() => proxy.close());
  return proxy.address().port;
}
