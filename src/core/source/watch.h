/* A watch fires a task for each row of a query on the shop's table, when the row is due. The table
 * is the only list of what is to come: nothing is stored for a row until it fires.
 *
 * Invariants:
 * - A row never fires before its due time, or while its watch is paused.
 * - A row fires once for each value of its `at`. Its firing record says that it has, and is kept
 *   until a whole reading of the query has been seen to lack the row, or the watch is forgotten.
 * - A firing has the id of the task that it made, and a deadline for its pruning. */
#ifndef LAPSE_CORE_SOURCE_WATCH_H
#define LAPSE_CORE_SOURCE_WATCH_H

#include "core/source/lease.h"
#include "core/subscription/subscription.h"

/* What one reading ahead, of all the shards, found. */
struct watch_pass {
    int64_t began_at_ms, took_ms, rows;
    bool has_backlog;

    /* Every row that was in the result throughout has been seen since this time. */
    int64_t all_seen_since_ms;
};

struct watch {
    struct source_record source;
    bool paused;
    int64_t fired, cancelled, moved;
    struct watch_pass pass;
};

struct firing {
    struct record record;
    int64_t seen_at_ms; /* When its row was last seen, to within SOURCE_MEMORY_MS. */
};

extern const struct kind watch_kind, firing_kind;

struct watch_claim {
    struct source_claim claim;
    const struct watch_pass *pass; /* NULL unless one has ended since the last claim. */
    bool has_statement;            /* Its subscription's failure then shows as the watch's. */
};

/* A row of a watch's result. */
struct watch_row {
    struct text watch, shard; /* The shard may be absent. */
    struct text id;
    int64_t at_ms;
};

struct watch_sighting {
    struct watch_row row;
    bool has_fired; /* Filled in by the rule. */
};

enum watch_result {
    WATCH_FIRED,
    WATCH_FIRED_BEFORE,
    WATCH_CANCELLED,
    WATCH_EARLY,
    WATCH_HALTED, /* The watch is paused, or has no record. */
};

/* What a second reading showed of a row that was expected to be due. */
struct watch_reading {
    struct watch_row row;
    int64_t due_at_ms;
    struct text payload; /* Absent if the row has left the result. */
    bool has_moved;      /* It was expected with another `at`. */
    bool is_early;       /* By the database's clock. */

    enum watch_result result; /* Filled in by the rule. */
};

enum outcome watch_claim(struct txn *txn, struct watch_claim *claim, struct verdict *verdict);

/* Say which of these rows have fired, and remember that they are still in the result. */
enum outcome watch_sight(struct txn *txn, struct watch_sighting *sightings, size_t count);

/* Fire the row, if it is there and due and has not fired. */
enum outcome watch_fire(struct txn *txn, struct watch_reading *reading);

enum outcome watch_pause(struct txn *txn, struct text name, struct verdict *verdict);
enum outcome watch_resume(struct txn *txn, struct text name, struct verdict *verdict);

/* How many of the events up to `sequence` the subscription has yet to try; ABSENT if some are still
 * in the log. */
int64_t watch_count_untried(const struct subscription *subscription, int64_t sequence);

#endif
