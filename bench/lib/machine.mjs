// Describes the hardware and the software that the figures came from.

import { closeSync, fdatasyncSync, openSync, writeSync } from 'node:fs';
import { availableParallelism, cpus, machine, release, totalmem, type } from 'node:os';
import { join } from 'node:path';

import { formatMs } from './report.mjs';
import { DATA_ROOT, run, start, withFolder } from './sandbox.mjs';
import { percentile } from './stats.mjs';

const SYNC_SAMPLES = 2000;

/** @param {string} folder */
async function describeDisk(folder) {
  const mounts = await run('findmnt', ['--noheadings', '--output=FSTYPE', '--target', folder]);
  const fileSystem = mounts.split('\n').at(-1);
  if (fileSystem === 'tmpfs' || fileSystem === 'ramfs') {
    throw new Error(`${DATA_ROOT} is in memory, where a sync costs nothing; set TMPDIR to a disk`);
  }

  const file = openSync(join(folder, 'sync-probe'), 'a');
  const samplesMs = Array.from({ length: SYNC_SAMPLES }, () => {
    const startedAt = performance.now();
    writeSync(file, Buffer.alloc(4096));
    fdatasyncSync(file);
    return performance.now() - startedAt;
  });
  closeSync(file);
  const [usual, slow] = [50, 99].map((rank) => formatMs(percentile(samplesMs, rank)));
  return `${fileSystem}; appending 4 KiB and syncing takes ${usual} (median), ${slow} (p99)`;
}

/** @param {string} command */
async function versionOf(command) {
  const { output } = await start(command, ['--version']).ended; // wrk prints it, then fails.
  return output.match(/\d+\.\d+\.\d+/)?.[0] ?? '(version unknown)';
}

/** A Markdown list. */
export async function describeMachine() {
  const processor = `${availableParallelism()} cores of ${cpus()[0].model}`;
  const memory = `${Math.round(totalmem() / 2 ** 30)} GiB of memory`;
  const software = [
    `${type()} ${release()} ${machine()}`,
    `Redis ${await versionOf('redis-server')}`,
    `wrk ${await versionOf('wrk')}`,
    `Node ${process.versions.node}`,
  ];
  return [
    `- Machine: ${processor}, shared by server and load generator; ${memory}`,
    `- Disk: ${await withFolder(describeDisk)}`,
    `- Software: ${software.join(', ')}`,
  ].join('\n');
}
