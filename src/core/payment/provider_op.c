#include "core/payment/provider_op.h"

#include "base/clock.h"
#include "base/codec.h"

#define BACKOFF_MS_MAX (5 * MINUTE_MS)

struct text op_queue_id(struct txn *txn, struct text provider, enum op_lane lane, int64_t at_ms)
{
    char letter = (char)('a' + lane);

    return key_of_number(&txn->arena,
                         key_of_texts(&txn->arena, provider, (struct text){&letter, 1}), at_ms);
}

/* After the time come a NUL, the owner's kind as a letter, a NUL and its id. */
static struct record *entry_of(struct txn *txn, const struct record *owner,
                               const struct provider_op *op)
{
    struct text time = op_queue_id(txn, op->provider, op->lane, op->at_ms);
    struct text kind = owner->kind == RECORD_TRADE ? TEXT("t") : TEXT("r");

    return txn_record(txn, RECORD_OP_QUEUE_ENTRY,
                      key_of_texts(&txn->arena, key_of_texts(&txn->arena, time, kind), owner->id));
}

struct deadline op_queue_read(struct text provider, struct text id)
{
    size_t time_size = MIN(provider.size + 3 + KEY_NUMBER_BYTES, id.size);
    struct text owner = text_after(id, time_size);
    bool is_trade = text_take(&owner, TEXT("\0t\0"));

    if (!is_trade) {
        text_take(&owner, TEXT("\0r\0"));
    }
    return (struct deadline){key_number((struct text){id.at, time_size}),
                             is_trade ? RECORD_TRADE : RECORD_REFUND, owner};
}

void provider_op_clear(struct txn *txn, struct record *owner, struct provider_op *op)
{
    if (op->is_set) {
        txn_delete(txn, entry_of(txn, owner, op));
    }
    op->is_set = false;
    txn_save(txn, owner);
}

void provider_op_set(struct txn *txn, struct record *owner, struct provider_op *op,
                     enum op_kind kind, enum op_lane lane, int64_t at_ms)
{
    provider_op_clear(txn, owner, op);
    op->is_set = true;
    op->kind = kind;
    op->lane = lane;
    op->at_ms = MAX(at_ms, txn->now_ms); /* A provider worker does not look behind its last look. */
    op->serial++;
    txn_save(txn, entry_of(txn, owner, op));
    if (op->at_ms <= txn->now_ms + SECOND_MS) {
        txn_notify(txn, op->provider); /* It looks a second ahead by itself. */
    }
}

int64_t provider_op_backoff(const struct txn *txn, struct provider_op *op, int64_t first_ms)
{
    int64_t delay_ms = first_ms << MIN(op->tries, 20);

    op->tries++;
    return txn->now_ms + MIN(delay_ms, MAX(first_ms, BACKOFF_MS_MAX));
}
