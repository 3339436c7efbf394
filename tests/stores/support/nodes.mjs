// Several servers on one store.
import assert from 'node:assert/strict';

import { until } from '../../e2e/support/helpers.mjs';
import { serve } from '../../e2e/support/server.mjs';
import { PASSWORD, URL_PASSWORD } from '../../services/support/service.mjs';

/** Starts a node for each store, all at the same moment. */
export const startNodes = (test, stores, options = {}) =>
  Promise.all(stores.map((store) => serve(test, { ...options, store })));

export const untilReadiness = (api, status) =>
  until(`/readyz gives ${status}`, async () => (await api.get('/readyz')).status === status);

export async function assertUnavailable(replying) {
  await replying.gives(503, { code: 'store_unavailable' });
  assert.match((await replying).headers['retry-after'], /^\d+$/);
}

export function assertNoPassword(text) {
  assert.ok(!text.includes(PASSWORD.slice(-12)) && !text.includes(URL_PASSWORD), text);
}
