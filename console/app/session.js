// Who is looking, and at which namespace.
import { call } from './api.js';
import { settings } from './settings.js';

/** @import { Identity, Role } from './types.js' */

/** Each may do all that those before it may. */
const ROLES = ['read', 'write', 'admin'];

/** @type {Identity} */
export let identity = { role: 'read', key_required: true, namespaces: [], providers: [] };

/** Asks the server what the key may do, and settles on a namespace that it may use. */
export async function identify() {
  identity = await call('GET', '/v1/me');
  if (!identity.namespaces.includes(settings.namespace.get())) {
    settings.namespace.set(identity.namespaces[0]);
  }
}

/** @param {Role} role */
export const may = (role) => ROLES.indexOf(identity.role) >= ROLES.indexOf(role);
