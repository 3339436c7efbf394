// Who is looking, and at which namespace.
import { call, isProblem } from './api.js';
import { settings } from './settings.js';

/** @import { Identity, IdentityOnly as Group, Role } from './types.js' */

/** Each may do all that those before it may. */
const ROLES = ['read', 'write', 'admin'];

/** @type {Identity} */
export let identity = { role: 'read', key_required: true, namespaces: [], only: [], providers: [] };

/** Asks the server what the key may do, and settles on a namespace that it may use. */
export async function identify() {
  identity = await call('GET', '/v1/me');
  if (!identity.namespaces.includes(settings.namespace.get())) {
    settings.namespace.set(identity.namespaces[0]);
  }
}

/** Whether the key's `only` allows a group of routes. @param {string} group */
export const mayUse = (group) =>
  identity.only.length === 0 || identity.only.some((it) => it === group);

/**
 * @param {Role} role
 * @param {Group} [group] Needed for a call outside the group that its screen reads.
 */
export const may = (role, group) =>
  ROLES.indexOf(identity.role) >= ROLES.indexOf(role) && (!group || mayUse(group));

/** A section needs the group of its own name, or else one of these. */
const GROUPS = new Map([
  ['', ['metrics']],
  ['watches', ['watches', 'outboxes']],
]);

/** @param {string} section */
export const mayOpen = (section) => (GROUPS.get(section) ?? [section]).some(mayUse);

/**
 * Reads what a screen can do without: null if the key may not. A refusal means that the key has
 * been narrowed since it signed in.
 * @template Value
 * @param {Group} group
 * @param {() => Promise<Value>} read
 */
export async function ifAllowed(group, read) {
  try {
    return mayUse(group) ? await read() : null;
  } catch (error) {
    if (!isProblem(error, 'forbidden')) {
      throw error;
    }
    await identify();
    return null;
  }
}
