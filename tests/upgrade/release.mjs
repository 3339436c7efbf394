// The first release, as `scripts/test upgrade` unpacks and builds it.
import { join } from 'node:path';

import { projectPath } from '../services/support/service.mjs';

const tree = projectPath('build/release');

export const RELEASED = join(tree, 'build/lapse');

/** The release's own test client, which holds the replies against the release's OpenAPI file. */
export const { Server: OldServer } = await import(join(tree, 'tests/e2e/support/server.mjs'));
