/* Money that has to go back: a payment that could not be honoured, or part of one that was, at the
 * shop's request. A refund stays, with its order, until the provider that took the money, or else a
 * person, says how it ended. */
#ifndef LAPSE_CORE_REFUND_H
#define LAPSE_CORE_REFUND_H

#include "core/errand.h"
#include "core/order.h"
#include "core/outcome.h"

/* The numbers of these enums are stored: add at the end. */
enum refund_reason {
    REFUND_REQUESTED,
    REFUND_LATE,
    REFUND_AMOUNT_MISMATCH,
    REFUND_SECOND_PAYMENT,
    REFUND_UNKNOWN_TRADE, /* The one kind that has no order. */
    REFUND_REASON_COUNT
};

enum refund_state {
    REFUND_SUCCEEDED,
    REFUND_FAILED,
    REFUND_DUE,
    REFUND_PROCESSING,
    REFUND_STATE_COUNT
};

extern const char *const refund_reason_names[REFUND_REASON_COUNT + 1];
extern const char *const refund_state_names[REFUND_STATE_COUNT + 1];

struct refund {
    struct record record;
    enum refund_state state;
    enum refund_reason reason;
    int64_t number;
    uint64_t fingerprint;
    struct text order_id, transaction_id, currency, note;
    int64_t amount;
    int64_t created_at_ms, resolved_at_ms;
    line_vector restock;

    /* For money that came through a provider. */
    struct errand errand;
    struct text trade_id;
    struct text reference; /* The number that the provider knows it by. It never changes. */
    int64_t paid;          /* The whole payment, of which this may be a part. */
    struct text error;
    bool needs_person; /* The provider failed it, and nobody has looked yet. */
};

struct refund_request {
    uint64_t fingerprint; /* Of the fields as they were sent: equal for a repeat. */
    struct text order_id, id;
    int64_t amount;
    line_vector restock;
};

struct refund_resolve {
    struct text id, note;
    int64_t state; /* REFUND_SUCCEEDED or REFUND_FAILED. */
};

enum outcome refund_request(struct ledger *ledger, const struct refund_request *request,
                            struct verdict *verdict);
enum outcome refund_resolve(struct ledger *ledger, const struct refund_resolve *resolve,
                            struct verdict *verdict);

/* Turn the whole of a payment into a refund. */
void refund_gather_for_creation(struct ledger *ledger);
struct refund *refund_payment(struct ledger *ledger, struct order *order, struct payment *payment,
                              enum refund_reason reason);

/* Verified money for a trade that we do not have: a person must decide what it was for. */
struct transaction;
void refund_stray_payment(struct ledger *ledger, struct payment *payment,
                          struct transaction *transaction);

/* The provider has given this transaction of a gathered order back by itself. */
void refund_reversed(struct ledger *ledger, struct order *order, struct text transaction_id);

/* Take in the provider's answer to a refund's errand. */
enum outcome refund_hear(struct ledger *ledger, const struct hearing *hearing);

/* Whether a buyer is still out of pocket. A requested refund that failed is the shop's to ask for
 * again, but money that paid for nothing is owed until it has gone back. */
bool refund_is_owed(const struct refund *refund);

void refund_gather_for_deletion(struct ledger *ledger, const struct refund *refund);
void refund_delete(struct ledger *ledger, struct refund *refund);

/* Only for a refund without an order; the others go with theirs. */
void refund_prune(struct ledger *ledger, struct record *record);

#endif
