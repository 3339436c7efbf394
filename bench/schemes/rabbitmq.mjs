import { connect } from 'amqplib';

import { startService, withService } from '../lib/fixtures.mjs';

/** @import { Job, Scheme, Trial } from './all.mjs' */

/**
 * A message waits out its TTL in a queue that nobody reads, and is then dead-lettered.
 * @param {Trial} trial
 * @param {(job: Job) => string} queueOf
 */
function throughDeadLetters({ fire, run }, queueOf) {
  return withService(startService('RabbitMq'), async ({ url }) => {
    const [reading, writing] = [
      await connect(url, { noDelay: true }),
      await connect(url, { noDelay: true }),
    ];
    const consumer = await reading.createChannel();
    await consumer.assertQueue('due');
    await consumer.consume('due', (message) => {
      if (message) {
        fire(message.content.toString());
        consumer.ack(message);
      }
    });

    const producer = await writing.createConfirmChannel();
    const declared = new Set();
    await run(async (jobs) => {
      for (const job of jobs) {
        const queue = queueOf(job);
        if (!declared.has(queue)) {
          await producer.assertQueue(queue, {
            deadLetterExchange: '',
            deadLetterRoutingKey: 'due',
          });
          declared.add(queue);
        }
        producer.sendToQueue(queue, Buffer.from(job.id), {
          persistent: true,
          expiration: job.delayMs,
        });
      }
      await producer.waitForConfirms();
    }).finally(() => Promise.all([reading.close(), writing.close()]));
  });
}

/** @type {Scheme} */
export const queueForEachDelay = (trial) =>
  throughDeadLetters(trial, (job) => `wait-${job.delayMs}`);

/** @type {Scheme} What it comes to when delays are arbitrary. */
export const oneQueue = (trial) => throughDeadLetters(trial, () => 'wait');
