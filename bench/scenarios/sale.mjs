import { compareAcceptedOrders } from '../lib/accepted-orders.mjs';
import { UNITS_AMPLE } from '../lib/workload.mjs';

/** @type {import('../lib/scenario.mjs').Scenario} */
export const sale = {
  name: 'sale',
  summary: 'orders a second in a sale with a limit per buyer',
  charted: true,
  run: (options) => compareAcceptedOrders({ units: UNITS_AMPLE, sale: true }, options),
};
