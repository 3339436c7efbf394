// The outside servers and providers' doubles that the tests start, lent to the benchmarks.

/** @typedef {{ sql: (text: string) => Promise<string[][]> }} Session */

/**
 * @typedef {object} Service
 * @property {string} url
 * @property {number} port
 * @property {() => Promise<void>} stop
 * @property {(text: string) => Promise<string[][]>} sql Of a database.
 * @property {(owner: { after: (end: () => void) => void }) => Session} session Of a database.
 * @property {string} address Of RocketMQ's name server.
 */

/**
 * Tests have no type annotations, so what is taken from them is described where it is used.
 * @param {string} path
 */
export function fromTests(path) {
  return import(new URL(`../../tests/${path}.mjs`, import.meta.url).href);
}

/**
 * @param {'Postgres' | 'MySql' | 'MariaDb' | 'Redis' | 'RabbitMq' | 'ActiveMq' | 'RocketMq'} name
 * @param {string[]} [settings]
 * @returns {Promise<Service>}
 */
export async function startService(name, settings) {
  return (await fromTests(`services/support/${name.toLowerCase()}`))[`start${name}`](settings);
}

/**
 * @template T
 * @param {Promise<Service>} starting
 * @param {(service: Service) => Promise<T>} use
 */
export async function withService(starting, use) {
  const service = await starting;
  try {
    return await use(service);
  } finally {
    await service.stop();
  }
}

/**
 * Lends a connection that stays open.
 * @template T
 * @param {Service} database
 * @param {(session: Session) => Promise<T>} use
 */
export async function withSession(database, use) {
  let disconnect = () => {};
  try {
    return await use(database.session({ after: (end) => (disconnect = end) }));
  } finally {
    disconnect();
  }
}
