/* What an audit compares. A fact is something that the store says twice: once in a counter, an
 * index or a deadline, and once in the records that those follow from. Each row posts its own side
 * of the facts that it bears on, so one pass in key order is enough, and nothing is looked up. */
#ifndef LAPSE_ADMIN_FACTS_H
#define LAPSE_ADMIN_FACTS_H

#include "admin/aggregator.h"
#include "base/buffer.h"

/* How the stored side must stand to the derived one. */
enum relation {
    EQUAL,
    EQUAL_IF_STORED, /* Its owner may be gone. */
    AT_LEAST,        /* Some of what it counts may have been pruned. */
    PAIRED,          /* Both or neither. */
    NEEDED,          /* It may be there with no need, or twice. */
    BOUNDS,          /* The largest stored amount is no less than the largest derived one. */
};

/* In a subject, $a to $c are the texts, $k is $a unquoted, $n and $m are the numbers, and $t is $n
 * as a time. */
/* clang-format off */
#define CLAIMS(X) \
    X(TOTAL,          EQUAL,           "the total `$k`") \
    X(HELD,           EQUAL,           "`held` of stock $a") \
    X(ALLOTTED,       EQUAL,           "`allotted` of stock $a") \
    X(HELD_IN_SALES,  EQUAL,           "the part of stock $a that is held in sales") \
    X(SOLD,           AT_LEAST,        "`sold` of stock $a") \
    X(SALE_ORDERS,    EQUAL,           "the count of orders in sale $a") \
    X(ITEM_HELD,      EQUAL,           "`held` of $b in sale $a") \
    X(ITEM_SOLD,      EQUAL_IF_STORED, "`sold` of $b in sale $a") \
    X(ITEM_SOLD_EVER, AT_LEAST,        "`sold` of $b in sale $a") \
    X(QUEUE_ORDERS,   EQUAL,           "the length of the queue for $b in sale $a") \
    X(QUEUE_UNITS,    EQUAL,           "the units wanted by the queue for $b in sale $a") \
    X(QUEUE_FIRST,    BOUNDS,          "the queue for $b in sale $a starts after an order that waits in it") \
    X(QUEUE_NEXT,     BOUNDS,          "the queue for $b in sale $a ends before an order that waits in it") \
    X(QUEUE_MOST,     BOUNDS,          "the queue for $b in sale $a has an order that wants more than it knows of") \
    X(TICKET,         PAIRED,          "ticket $n of order $c in the queue for $b in sale $a") \
    X(SHARE,          EQUAL,           "the allowance of $c that buyer $b has used in sale $a") \
    X(OPEN_ORDER,     PAIRED,          "open order $c in the allowance of buyer $b in sale $a") \
    X(DETAILS,        PAIRED,          "the details of sale $a with $n items") \
    X(INDEXED,        PAIRED,          "the entry for $b in the index of $k") \
    X(SEQUENCE,       PAIRED,          "entry $n, for $b, in the list of every $k") \
    X(TRANSACTION,    PAIRED,          "the index of transaction $a to order $b") \
    X(TRADE,          PAIRED,          "trade $a of order $b") \
    X(REFUND,         PAIRED,          "refund $a of order $b") \
    X(MONEY_BACK,     PAIRED,          "refund $a of all $n of transaction $b") \
    X(REFUNDABLE,     AT_LEAST,        "what order $a was paid, of which its refunds are part,") \
    X(OP,             PAIRED,          "the provider op at $t for $k $b in lane $m of provider $c") \
    X(DEADLINE,       NEEDED,          "the deadline at $t of $k $b") \
    X(ANY_DEADLINE,   NEEDED,          "the deadline that resumes the queues of $k $b") \
    X(PRUNING,        BOUNDS,          "$k $b has no deadline for its pruning") \
    X(TARGET,         BOUNDS,          "subscription $a, which a node delivers, is missing or has no target") \
    X(DEAD_LETTERS,   EQUAL_IF_STORED, "the count of dead letters of subscription $a") \
    X(REPLAYED,       NEEDED,          "dead letter $m, which subscription $a is replaying,")
/* clang-format on */

enum claim {
#define X(name, relation, subject) CLAIM_##name,
    CLAIMS(X)
#undef X
    CLAIM_COUNT
};

struct fact {
    enum claim claim;
    struct text a, b, c;
    int64_t n, m;
};

/* The name of the fact's account. */
void fact_write_name(struct buffer *out, struct fact fact);

/* If the sides of a fact's account disagree, say how. */
bool fact_explain(const struct aggregate *aggregate, struct buffer *out);

/* Quoted, with whatever could upset a terminal as \xNN. */
void fact_quote(struct buffer *out, struct text text);

#endif
