import { call, callForEach, withLapse } from '../lib/lapse.mjs';

/** @import { Scheme } from './all.mjs' */

const PATH = '/v1/subscriptions/workers';
const WORKERS = 2;

/** @type {Scheme} Tasks, taken and acknowledged by pull workers. */
export const lapseTasks = ({ fire, run, isOver }) =>
  withLapse(async (lapse) => {
    async function work() {
      while (!isOver()) {
        /** @type {{ deliveries: { receipt: string, event: { subject: string } }[] }} */
        const { deliveries } = await call(lapse, 'POST', `${PATH}/pull`, {
          limit: 1000,
          wait: '1s',
        });
        deliveries.forEach(({ event }) => fire(event.subject));
        await call(lapse, 'POST', `${PATH}/ack`, {
          receipts: deliveries.map(({ receipt }) => receipt),
        });
      }
    }
    await call(lapse, 'PUT', PATH, { types: ['task.due'] });
    await Promise.all([
      ...Array.from({ length: WORKERS }, work),
      run((jobs) =>
        callForEach(lapse, jobs, 201, ({ id, dueAtMs }) => ({
          method: 'PUT',
          path: `/v1/tasks/${id}`,
          body: { due_at: new Date(dueAtMs) },
        })),
      ),
    ]);
  });
