import { compareAcceptedOrders } from '../lib/accepted-orders.mjs';
import { UNITS_AMPLE } from '../lib/workload.mjs';

/** @type {import('../lib/scenario.mjs').Scenario} */
export const orders = {
  name: 'orders',
  summary: 'orders a second on one hot SKU',
  run: (options) => compareAcceptedOrders({ units: UNITS_AMPLE, sale: false }, options),
};
