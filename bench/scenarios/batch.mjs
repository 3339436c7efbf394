import { compareAcceptedOrders } from '../lib/accepted-orders.mjs';
import { UNITS_AMPLE } from '../lib/workload.mjs';

/** @type {import('../lib/scenario.mjs').Scenario} */
export const batch = {
  name: 'batch',
  summary: 'sale orders a second, 100 to a call or a pipeline',
  charted: true,
  run: (options) =>
    compareAcceptedOrders({ units: UNITS_AMPLE, sale: true }, options, {
      connections: 32,
      depth: 100,
    }),
};
