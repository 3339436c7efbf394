/* What all records have in common. Each kind's struct starts with a `struct record`, so a pointer
 * to one is a pointer to the other. */
#ifndef LAPSE_CORE_TXN_RECORD_H
#define LAPSE_CORE_TXN_RECORD_H

#include "base/text.h"

/* A quantity, amount or time that was not given, or does not apply. */
#define ABSENT INT64_C(-1)

static inline int64_t number_or(int64_t number, int64_t fallback)
{
    return number != ABSENT ? number : fallback;
}

/* The numbers are stored: add at the end. */
enum record_kind {
    RECORD_STOCK,
    RECORD_ADJUSTMENT,
    RECORD_ORDER,
    RECORD_PURCHASE,
    RECORD_TRANSACTION,
    RECORD_REFUND,
    RECORD_TASK,
    RECORD_SALE,
    RECORD_SALE_DETAILS,
    RECORD_SLOT,
    RECORD_USAGE,
    RECORD_PAGE,
    RECORD_DEADLINES,
    RECORD_EVENTS,
    RECORD_SUBSCRIPTION,
    RECORD_DEAD_LETTER,
    RECORD_TRADE,
    RECORD_OP_QUEUE_ENTRY,
    RECORD_NODE,
    RECORD_KIND_COUNT
};

struct record {
    struct text id;
    enum record_kind kind;
    bool loaded;  /* If not, nothing is known of it yet, and the rest of its struct is zero. */
    bool wanted;  /* A rule has asked for it, and it is not loaded. */
    bool exists;  /* If not, the rest of its struct is zero. */
    bool changed; /* It is to be written or, if it does not exist, deleted. */
};

/* Clients resolve the ids "." and ".." in a path before they send it, even percent-encoded. */
static inline bool id_is_addressable(struct text id)
{
    return !text_equal(id, TEXT(".")) && !text_equal(id, TEXT(".."));
}

/* Deadlines or events that the engine has packed into one value. No rule looks inside. */
struct pack {
    struct record record;
    struct text bytes;
};

#endif
