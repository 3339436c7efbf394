// Builds lapse once, from a clone, and installs it in two folders: neither is the machine's own.
import { execFile } from 'node:child_process';
import { copyFileSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { promisify } from 'node:util';

const CHECKOUT = fileURLToPath(new URL('../..', import.meta.url));

/** A caller's GIT_DIR, DESTDIR or the like must not lead these commands out of their folder. */
export const ENV = { PATH: `${process.env.PATH}:/usr/sbin:/sbin`, LANG: 'C.UTF-8' };

export async function run(command, args, options) {
  const settings = { env: ENV, maxBuffer: 2 ** 26, ...options };
  return (await promisify(execFile)(command, args, settings)).stdout;
}

export class Installations {
  folder = mkdtempSync(join(tmpdir(), 'lapse-package-'));
  deb = join(this.folder, 'lapse.deb');
  /** Where the .deb is installed. */
  root = join(this.folder, 'root');
  /** Where `cmake --install` has put it. */
  prefix = join(this.folder, 'the prefix');

  /** The clone is of the files as they are, committed or not. */
  async #clone() {
    const [origin, clone] = [join(this.folder, 'origin.git'), join(this.folder, 'clone')];
    const author = ['-c', 'user.name=test', '-c', 'user.email=test@example.org'];
    const git = (...args) => run('git', ['--git-dir', origin, '--work-tree', CHECKOUT, ...args]);
    await run('git', ['init', '--bare', origin]);
    await git('add', '--all');
    await git(...author, 'commit', '--quiet', '--message', 'The files under test');
    await run('git', ['clone', pathToFileURL(origin).href, clone]);
    return clone;
  }

  /** The package's own scripts run too. They keep to the root, except to start the service. */
  dpkg(...args) {
    const confined = [`--root=${this.root}`, `--log=${this.folder}/dpkg.log`];
    const command = ['dpkg', ...confined, '--force-script-chrootless,depends', ...args];
    return run('fakeroot', command, { env: { ...ENV, PATH: `${this.folder}/bin:${ENV.PATH}` } });
  }

  #shieldTheMachinesSystemd() {
    mkdirSync(join(this.folder, 'bin'));
    for (const name of ['systemctl', 'deb-systemd-invoke']) {
      symlinkSync('/bin/true', join(this.folder, 'bin', name));
    }
  }

  async make() {
    const clone = await this.#clone();
    copyFileSync((await run(join(clone, 'scripts/package'), [])).trim(), this.deb);
    await run('cmake', ['--install', join(clone, 'build'), '--prefix', this.prefix]);
    rmSync(clone, { recursive: true });

    mkdirSync(join(this.root, 'etc'), { recursive: true });
    writeFileSync(join(this.root, 'etc/passwd'), 'root:x:0:0::/root:/bin/sh\n');
    writeFileSync(join(this.root, 'etc/group'), 'root:x:0:\n');
    this.#shieldTheMachinesSystemd();
    await this.dpkg('--install', this.deb);
  }

  remove() {
    rmSync(this.folder, { recursive: true, force: true });
  }
}
