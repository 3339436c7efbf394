/* Leasing a provider's ops that are due; see core/payment/provider_op.h.
 *
 * Invariant: leasing an op only moves it to the end of its lease. If no answer comes, it is due
 * again then, so a crash loses no op. */
#ifndef LAPSE_ENGINE_OP_QUEUE_H
#define LAPSE_ENGINE_OP_QUEUE_H

#include "core/node.h"
#include "core/payment/provider_op.h"
#include "engine/batch.h"

/* One provider worker's position in one namespace's op queue. Set the first three members, and zero
 * the rest. */
struct op_queue {
    struct text provider;
    int64_t lease_ms, refund_gap_ms;

    /* No op is set for a past time, so each scan starts where the last one stopped, and crosses no
     * deleted entries. Once a minute it starts from the beginning, in case a clock was set back. */
    int64_t from_ms[OP_LANE_COUNT];
    int64_t restarted_at_ms;
};

/* Lease up to `limit` of a lane's ops, adding their trades and refunds to `taken`. Returns when
 * the lane next has one due, looking no more than a second ahead. */
int64_t op_queue_take(struct batch *batch, struct op_queue *queue, enum op_lane lane, size_t limit,
                      record_vector *taken);

/* Fail some of the refunds that wait for a provider which `settings` lack. False if more are left.
 * Its trades and its watched refunds stay as they are, and go on if the provider comes back. */
bool op_queue_fail_lost_refunds(struct batch *batch, const struct node_settings *settings);

/* Scan from the beginning next time. Call it if the batch that last leased ops may not have
 * committed. */
void op_queue_restart(struct op_queue *queue);

#endif
