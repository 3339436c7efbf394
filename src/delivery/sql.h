/* The shop's own database as a target. This is what MySQL and PostgreSQL have in common.
 *
 * Invariants:
 * - An event's steps are applied in one transaction, whole or not at all.
 * - A transaction has events of one shard, and none is open between two calls of sql_deliver(). */
#ifndef LAPSE_DELIVERY_SQL_H
#define LAPSE_DELIVERY_SQL_H

#include "delivery/sql_script.h"
#include "delivery/sql_shards.h"
#include "delivery/target.h"

/* Those from SQL_AGAIN on are failures. */
enum sql_result {
    SQL_DONE,
    SQL_NO_ROWS, /* Done, and nothing changed. */
    SQL_AGAIN,   /* The driver has changed its way of running the steps, and wants another try. */
    SQL_BUSY,    /* Another transaction is the cause: a deadlock, a lock or a conflict. */
    SQL_REFUSED, /* The event may be the cause. */
    SQL_UNFIT,   /* The shard is the cause: its database, a table or a privilege is missing. */
    SQL_LOST,    /* The server is the cause. The next attempt has a new connection. */
};

/* A driver's own struct starts with this. */
struct sql_target {
    struct target target;
    const struct sql_target_dialect *dialect;
    struct sql_script script;
    struct sql_shards shards;
    const char *zone;     /* The session's, or NULL for the server's choice. */
    int64_t lock_wait_ms; /* How long a step may wait for a lock. */
    bool one_at_a_time;   /* The statement could end a transaction that other events were in. */
    size_t shard;         /* The index of the transaction's. */

    /* Private to sql.c. */
    struct message **group; /* The transaction's messages. */
    int64_t *busy_in_a_row; /* For each shard. */
    int64_t risky_after_us; /* Until then, messages that are not risky go first. */
    int64_t known_up_until_us;
};

struct sql_target_dialect {
    bool is_mysql; /* It has ? for $1, \ in strings, and # comments. */

    /* Start a transaction in the target's `shard`. After a failure, none is open. */
    enum sql_result (*begin)(struct sql_target *target, struct error *error);

    /* Have the server check one of the script's steps, without running it. */
    enum sql_result (*prepare)(struct sql_target *target, size_t step, struct error *error);

    /* Run one of the script's steps. `values` has one for each of its parameters. */
    enum sql_result (*execute)(struct sql_target *target, size_t step,
                               const struct sql_value *values, struct error *error);

    enum sql_result (*commit)(struct sql_target *target, struct error *error);

    /* Follows `prepare`, or a failure of `execute` or `commit`. False if the connection must be
     * closed. */
    bool (*roll_back)(struct sql_target *target);
};

/* A row of a table that places errors by their SQLSTATE. The last has no prefix, and takes all. */
struct sql_state_rule {
    const char *prefix;
    enum sql_result result;
};

/* The result of the first rule that matches. */
enum sql_result sql_classify(const char *state, const struct sql_state_rule *rules);

extern const struct setting sql_settings[];

bool sql_configure(struct sql_target *target, const struct section *section, struct arena *arena,
                   struct error *error);

/* `text` with the name of the transaction's shard for each {shard}. */
const char *sql_expand(const struct sql_target *target, const char *text, struct arena *arena);

bool sql_deliver(struct target *target, struct message **messages, size_t count,
                 struct error *error);

bool sql_check(struct target *target, struct error *error);

#endif
