// The records of a watch and an outbox, which only a real database can bring about.
import { until } from '../e2e/support/helpers.mjs';
import { runLapse } from '../e2e/support/server.mjs';
import { succeeds } from '../e2e/support/stores.mjs';
import { startMariaDb } from '../services/support/mariadb.mjs';

const ROWS = `
  CREATE TABLE orders_east (id BIGINT PRIMARY KEY, created_at TIMESTAMP NOT NULL);
  INSERT INTO orders_east VALUES (7, NOW() - INTERVAL 1 HOUR);
  INSERT INTO lapse_outbox (method, path, body) VALUES
    ('PUT', '/v1/stock/pot', '{"on_hand": 3}'),
    ('POST', '/v1/orders/missing/cancel', '{"reason": "Too slow"}')`;

const sections = (url) => `
[watch close-unpaid]
url = ${url}
query = SELECT id, created_at AS at FROM orders_{shard}
shards = east
after = 30m

[outbox shop]
url = ${url}
`;

/**
 * Runs a server, which must be stopped, until a row has fired, a call is made and one is refused.
 * It leaves the watch paused, and the server stopped again.
 */
export async function addSources(test, lapse, config) {
  const database = await startMariaDb();
  test.after(() => database.stop());
  await database.sql((await succeeds(runLapse('outbox', 'schema', 'mysql'))).stdout);
  await database.sql(ROWS);

  await lapse.start({ config: config + sections(database.url) });
  await until('the row has fired, and a pass is recorded', async () => {
    const { fired, last_pass_at } = (await lapse.get('/v1/watches/close-unpaid')).body;
    return fired === 1 && last_pass_at;
  });
  await until('a call is refused', async () => (await lapse.get('/v1/outboxes/shop')).body.refused);
  await lapse.post('/v1/watches/close-unpaid/pause').gives(200);
  await lapse.stop();
}
