#include "engine/op_queue.h"

#include "base/clock.h"
#include "base/log.h"
#include "core/payment/trade.h"
#include "core/settlement/refund_provider.h"

#define LOST_REFUNDS_MAX 256 /* In one batch. */

void op_queue_restart(struct op_queue *queue)
{
    memset(queue->from_ms, 0, sizeof queue->from_ms);
}

static struct record *owner_of(struct batch *batch, struct text provider,
                               const struct record *entry)
{
    struct deadline named = op_queue_read(provider, entry->id);

    return txn_record(&batch->txn, named.kind, named.id);
}

struct op_start {
    struct record *owner;
    int64_t refund_gap_ms;
};

static enum outcome begin_op(struct batch *batch, void *context)
{
    const struct op_start *start = context;
    void *owner = txn_get(&batch->txn, start->owner->kind, start->owner->id);

    if (start->owner->kind == &refund_kind) {
        return refund_begin_op(&batch->txn, owner, start->refund_gap_ms);
    }
    return txn_ready(&batch->txn) ? OUTCOME_OK : OUTCOME_UNDECIDED;
}

static void lease(struct batch *batch, const struct op_queue *queue, struct record *owner,
                  record_vector *taken)
{
    struct provider_op *op =
        owner->kind == &trade_kind ? &((struct trade *)owner)->op : &((struct refund *)owner)->op;

    if (batch_decide(batch, begin_op, &(struct op_start){owner, queue->refund_gap_ms}) !=
        OUTCOME_OK) {
        return;
    }
    if (!op->is_set) {
        batch_damaged(batch, "provider ops");
        return;
    }
    provider_op_set(&batch->txn, owner, op, op->kind, op->lane,
                    batch->txn.now_ms + queue->lease_ms);
    *ARENA_PUSH(&batch->txn.arena, *taken) = owner;
}

int64_t op_queue_take(struct batch *batch, struct op_queue *queue, enum op_lane lane, size_t limit,
                      record_vector *taken)
{
    struct txn *txn = &batch->txn;
    int64_t next_ms = txn->now_ms + SECOND_MS;

    if (txn->now_ms < queue->from_ms[lane] || txn->now_ms < queue->restarted_at_ms ||
        txn->now_ms > queue->restarted_at_ms + MINUTE_MS) {
        op_queue_restart(queue);
        queue->restarted_at_ms = txn->now_ms;
    }
    struct store_range range = {op_queue_id(txn, queue->provider, lane, queue->from_ms[lane]),
                                op_queue_id(txn, queue->provider, lane, next_ms), false, limit + 1,
                                SIZE_MAX};
    struct batch_scan scan = batch_scan(batch, &op_queue_entry_kind, range);
    if (scan.reached.at != NULL) {
        next_ms = op_queue_read(queue->provider, scan.reached).at_ms;
    }
    size_t due = 0;
    for (; due < scan.records.count; due++) {
        int64_t at_ms = op_queue_read(queue->provider, scan.records.at[due]->id).at_ms;
        if (at_ms > txn->now_ms || due == limit) {
            next_ms = at_ms;
            break;
        }
    }
    while (batch_prefetch(batch)) {
        for (size_t i = 0; i < due; i++) {
            begin_op(batch, &(struct op_start){owner_of(batch, queue->provider, scan.records.at[i]),
                                               queue->refund_gap_ms});
        }
    }
    for (size_t i = 0; i < due; i++) {
        lease(batch, queue, owner_of(batch, queue->provider, scan.records.at[i]), taken);
    }
    /* Another node's clock may be behind ours, so an op that it sets for now can be in our past. */
    int64_t margin_ms = 2 * MIN(batch->store->skew_ms_max, MINUTE_MS);
    queue->from_ms[lane] = MAX(MIN(next_ms, txn->now_ms - margin_ms), 0);
    return next_ms;
}

static bool fail_refunds_of(struct batch *batch, struct text provider)
{
    struct store_range range = {op_queue_id(&batch->txn, provider, OP_LANE_REFUNDING, 0),
                                op_queue_id(&batch->txn, provider, OP_LANE_REFUNDING, NEVER), false,
                                LOST_REFUNDS_MAX, SIZE_MAX};
    struct batch_scan scan = batch_scan(batch, &op_queue_entry_kind, range);
    size_t count = scan.records.count, done = 0;

    while (count > 0 && batch_prefetch(batch)) {
        for (size_t i = 0; i < count; i++) {
            batch_apply(batch, refund_fail_without_provider,
                        owner_of(batch, provider, scan.records.at[i]));
        }
    }
    for (int64_t end_us = batch_budget_end_us(batch);
         done < count && (done == 0 || (batch_has_time(end_us) && !txn_is_full(&batch->txn)));
         done++) {
        batch_apply(batch, refund_fail_without_provider,
                    owner_of(batch, provider, scan.records.at[done]));
    }
    if (done > 0) {
        log_warn(
            "namespace %.*s: provider %.*s is not configured, so %zu of its refunds wait for a "
            "person",
            TEXT_ARGS(batch->space), TEXT_ARGS(provider), done);
    }
    return done == count && scan.reached.at == NULL;
}

bool op_queue_fail_lost_refunds(struct batch *batch, const struct node_settings *settings)
{
    struct store_range rest = {TEXT(""), TEXT_ABSENT, false, 1, SIZE_MAX};

    for (;;) {
        record_vector first = batch_scan(batch, &op_queue_entry_kind, rest).records;
        if (first.count == 0) {
            return true;
        }
        struct text id = first.at[0]->id, provider = text_split(&id, '\0');
        if (!node_has_provider(settings, provider) && !fail_refunds_of(batch, provider)) {
            return false;
        }
        rest.from = arena_format(&batch->txn.arena, "%.*s\1", TEXT_ARGS(provider));
    }
}
