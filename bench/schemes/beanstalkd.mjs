import { once } from 'node:events';
import { connect } from 'node:net';
import { createInterface } from 'node:readline';

import { HOST, withServer } from '../lib/server.mjs';

/** @import { Scheme } from './all.mjs' */

const WORKERS = 4;

/** @param {number} port */
async function client(port) {
  const socket = connect({ host: HOST, port, noDelay: true });
  await once(socket, 'connect');
  const lines = createInterface({ input: socket, crlfDelay: Infinity })[Symbol.asyncIterator]();
  return { socket, read: async () => String((await lines.next()).value) };
}

/** @type {Scheme} With -f0 it syncs every write. */
export const beanstalkd = ({ fire, run, isOver }) =>
  withServer(
    {
      command: 'beanstalkd',
      args: (port, folder) => ['-l', HOST, '-p', port, '-b', folder, '-f0'],
      probe: async (port) => (await client(port)).socket.destroy(),
    },
    async (server) => {
      async function work() {
        const { socket, read } = await client(server.port);
        while (!isOver()) {
          socket.write('reserve-with-timeout 1\r\n');
          const [word, number] = (await read()).split(' ');
          if (word === 'RESERVED') {
            fire(await read());
            socket.write(`delete ${number}\r\n`);
            await read();
          }
        }
        socket.destroy();
      }
      const producer = await client(server.port);
      /** @param {import('./all.mjs').Job} job */
      async function put({ id, delayMs }) {
        producer.socket.write(`put 0 ${delayMs / 1000} 60 ${id.length}\r\n${id}\r\n`);
        const reply = await producer.read();
        if (!reply.startsWith('INSERTED')) {
          throw new Error(`beanstalkd says: ${reply}`);
        }
      }
      await Promise.all([
        ...Array.from({ length: WORKERS }, work),
        run((jobs) => Promise.all(jobs.map(put))),
      ]);
      producer.socket.destroy();
      await server.kill(); // It has no clean stop.
    },
  );
