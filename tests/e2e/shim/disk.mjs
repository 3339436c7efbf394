// A disk that can fill up, fail and lose power under the real binary. disk.c is the other half.
import { execFileSync } from 'node:child_process';
import {
  linkSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  readdirSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

function buildShim() {
  const folder = mkdtempSync(join(tmpdir(), 'lapse-shim-'));
  const [source, library] = [new URL('disk.c', import.meta.url), join(folder, 'disk.so')];
  process.on('exit', () => rmSync(folder, { recursive: true }));
  const flags = '-std=c11 -D_GNU_SOURCE -Wall -Wextra -Werror -shared -fPIC -pthread'.split(' ');
  execFileSync('cc', [...flags, '-o', library, fileURLToPath(source)]);
  return library;
}

const SHIM = buildShim();

const inodeOf = (path) => String(statSync(path, { bigint: true }).ino);

/** What else reached the disk by chance, besides what was synced. */
export const LUCK = {
  none: { names: false, share: 0 },
  names: { names: true, share: 0 },
  halfOfEachWrite: { names: true, share: 0.5 },
};

export class Disk {
  #root;
  #home;

  /** It holds all that is in `root`, except for names that start with a dot. */
  constructor(root) {
    this.#root = root;
    this.#home = join(root, '.disk');
    this.#powerOn();
  }

  /** What a process needs in its environment to use this disk. */
  get env() {
    return { LD_PRELOAD: SHIM, SHIM_FOLDER: this.#home };
  }

  /** The same, for a process that is to die in place of making its `count`th sync. */
  envCutAtSync(count) {
    return { ...this.env, SHIM_CUT_AT_SYNC: String(count) };
  }

  /** Lets the running process make `count` more syncs. It dies in place of the next. */
  cutAfter(count) {
    writeFileSync(join(this.#home, 'cut'), Buffer.alloc(count + 1));
  }

  /**
   * `fault` is `full`, `sync-fails` or `sync-does-nothing`, and may end with the extension of the
   * only files that it strikes, or `.manifest`. Returns the function that ends it.
   */
  begin(fault) {
    writeFileSync(join(this.#home, fault), '');
    return () => rmSync(join(this.#home, fault));
  }

  /** Once the process is dead: takes away what it had not synced. */
  losePower(luck = LUCK.none) {
    const journal = this.#readJournal();
    if (luck.names) {
      this.#survey(this.#root, (inode, names) => journal.folders.set(inode, names));
    }
    this.#entriesOf(this.#root).forEach(({ path }) => rmSync(path, { recursive: true }));
    this.#rebuild(this.#root, inodeOf(this.#root), journal, luck.share);
    this.#powerOn();
  }

  #entriesOf(folder) {
    const names = readdirSync(folder).filter((name) => !name.startsWith('.'));
    return names.map((name) => ({ name, path: join(folder, name) }));
  }

  #linkOf(inode) {
    return join(this.#home, inode);
  }

  #isFile(inode) {
    return statSync(this.#linkOf(inode), { throwIfNoEntry: false }) !== undefined;
  }

  /** Links every file as the shim does, and tells of each folder's names and each file's size. */
  #survey(folder, onFolder, onFile) {
    const names = this.#entriesOf(folder).map(({ name, path }) => {
      const [inode, status] = [inodeOf(path), statSync(path)];
      if (status.isDirectory()) {
        this.#survey(path, onFolder, onFile);
      } else if (!this.#isFile(inode)) {
        linkSync(path, this.#linkOf(inode));
        onFile?.(inode, status.size);
      }
      return `${name}/${inode}`;
    });
    onFolder(inodeOf(folder), names);
  }

  /** All that is there at the start is durable. */
  #powerOn() {
    const lines = [];
    rmSync(this.#home, { recursive: true, force: true });
    mkdirSync(this.#home);
    this.#survey(
      this.#root,
      (inode, names) => lines.push(['folder', inode, ...names].join(' ')),
      (inode, size) => lines.push(`file ${inode} ${size}`),
    );
    writeFileSync(join(this.#home, 'journal'), `${lines.join('\n')}\n`);
  }

  #readJournal() {
    const [folders, sizes, lost] = [new Map(), new Map(), new Set()];
    const lines = readFileSync(join(this.#home, 'journal'), 'utf8').split('\n').slice(0, -1);
    for (const [what, inode, ...rest] of lines.map((line) => line.split(' '))) {
      if (what === 'folder') {
        folders.set(inode, rest);
      } else if (what === 'lost') {
        lost.add(inode); // As on Linux, a later sync that succeeds does not mend the hole.
      } else if (!lost.has(inode)) {
        sizes.set(inode, Number(rest[0]));
      }
    }
    return { folders, sizes };
  }

  #rebuild(folder, folderInode, journal, share) {
    for (const entry of journal.folders.get(folderInode) ?? []) {
      const [name, inode] = entry.split('/');
      const path = join(folder, name);
      if (this.#isFile(inode)) {
        const [bytes, synced] = [readFileSync(this.#linkOf(inode)), journal.sizes.get(inode) ?? 0];
        writeFileSync(path, bytes.subarray(0, synced + (bytes.length - synced) * share));
      } else {
        mkdirSync(path);
        this.#rebuild(path, inode, journal, share);
      }
    }
  }
}
