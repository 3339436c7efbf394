// nginx, as the cheapest HTTP server that there is to compare with.

import { writeFileSync } from 'node:fs';
import { join } from 'node:path';

import { HOST, withServer } from './server.mjs';

/** @import { Server } from './server.mjs' */

/**
 * @template T
 * @param {string} directive What it does with every request.
 * @param {(nginx: Server) => Promise<T>} use
 */
export function withNginx(directive, use) {
  return withServer(
    {
      command: '/usr/sbin/nginx',
      args(port, folder) {
        const config = join(folder, 'nginx.conf');
        const paths = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'];
        writeFileSync(
          config,
          `daemon off; master_process off; pid pid; events { worker_connections 1024; }
           http { access_log off; keepalive_requests 1000000000;
             ${paths.map((name) => `${name}_temp_path ${name};`).join(' ')}
             server { listen ${HOST}:${port}; ${directive} } }`,
        );
        return ['-p', folder, '-e', 'stderr', '-c', config];
      },
      probe: async (port) => (await fetch(`http://${HOST}:${port}/`)).text(),
    },
    use,
  );
}
