/* A node's reader of a source, as source/worker.c runs one: it keeps claiming the lease, and reads
 * the shop's table after each claim that it wins. It ends with its node, or at a reload. What it
 * has begun goes on after it has lost the lease, so two readers do meet at one row. */
#ifndef LAPSE_SIM_READER_H
#define LAPSE_SIM_READER_H

#include "call.h"
#include "core/source/lease.h"

struct reader;

struct reader_type {
    const char *name; /* Of the source. */
    size_t size;      /* Of its struct, which starts with the reader. */

    enum outcome (*claim)(struct reader *reader, struct txn *txn);
    void (*read)(struct reader *reader);

    /* Its record, as the audit has it; NULL if there is none. */
    const struct source_record *(*stored)(const struct audit *audit);
};

struct reader {
    const struct reader_type *type;
    struct sim *sim;
    struct node *node;
    int64_t incarnation; /* Of the node. */
    struct source_claim claim;
    int64_t claimed_at_ms; /* By the node's clock. */
    bool has_stopped;
};

/* Have every node run one from now on, until the sources are removed. */
void readers_start(struct sim *sim, const struct reader_type *type);

bool reader_is_alive(const struct reader *reader);

/* Whether the shop's database answers this time. The next claim reports a failure. */
bool reader_reaches_database(struct reader *reader);

/* Send a call to the reader's own node, with a copy of `input`. */
struct call *reader_call(struct reader *reader, const struct call_type *type, const void *input,
                         size_t input_size);

#endif
