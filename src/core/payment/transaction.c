#include "core/payment/transaction.h"

#include "base/invariant.h"

static const struct field use_fields[] = {
    STORED(struct transaction_use, 1, order_id, ID),
    STORED(struct transaction_use, 2, trade_id, ID),
};

static const struct shape use_shape = {STORED_SHAPE(struct transaction_use, use_fields)};

static const struct field transaction_fields[] = {
    STORED(struct transaction, 2, uses, OBJECTS, .min = 1, .shape = &use_shape),
};

static const struct shape transaction_shape = {
    RECORD_SHAPE(struct transaction, transaction_fields)};

const struct kind transaction_kind = {'x', "transaction", .shape = &transaction_shape};

bool transaction_has(const struct transaction *transaction, struct transaction_use use)
{
    for (size_t i = 0; i < transaction->uses.count; i++) {
        const struct transaction_use *known = &transaction->uses.at[i];
        if (known->trade_id.at != NULL ? text_equal(known->trade_id, use.trade_id)
                                       : text_equal(known->order_id, use.order_id)) {
            return true;
        }
    }
    return false;
}

void transaction_add(struct txn *txn, struct transaction *transaction, struct transaction_use use)
{
    INVARIANT(transaction->record.loaded);

    *ARENA_PUSH(&txn->arena, transaction->uses) = use;
    txn_save(txn, &transaction->record);
}

void transaction_remove(struct txn *txn, struct transaction *transaction,
                        struct transaction_use use)
{
    INVARIANT(transaction->record.loaded);

    for (size_t i = 0; i < transaction->uses.count; i++) {
        struct transaction_use *known = &transaction->uses.at[i];
        if (text_equal(known->order_id, use.order_id) &&
            (use.order_id.at != NULL ||
             text_equal(text_or(known->trade_id, use.trade_id), use.trade_id))) {
            *known = transaction->uses.at[--transaction->uses.count];
            break;
        }
    }
    if (transaction->uses.count > 0) {
        txn_save(txn, &transaction->record);
    } else {
        txn_delete(txn, &transaction->record);
    }
}
