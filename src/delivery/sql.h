/* The shop's own database as a target: one statement for each event, applied whole or not at all.
 * This is what MySQL and PostgreSQL have in common. */
#ifndef LAPSE_DELIVERY_SQL_H
#define LAPSE_DELIVERY_SQL_H

#include "delivery/sql_statement.h"
#include "delivery/target.h"

enum sql_result {
    SQL_DONE,
    SQL_NO_ROWS, /* Done, and nothing changed. */
    SQL_REFUSED, /* The event may be the cause. */
    SQL_LOST,    /* The server is the cause. The next attempt has a new connection. */
};

/* A driver's own struct starts with this. */
struct sql_target {
    struct target target;
    const struct sql_target_dialect *dialect;
    const char *given, *dedupe_table; /* The settings, as written. */
    struct sql_statement statement, dedupe;
    bool one_at_a_time; /* The statement could end a transaction that other events were in. */
};

struct sql_target_dialect {
    bool is_mysql;          /* It has ? for $1, \ in strings, and # comments. */
    const char *dedupe_end; /* Follows INSERT INTO TABLE, to add :id unless it is there. */

    enum sql_result (*command)(struct sql_target *target, const char *text, struct error *error);

    /* `values` has one for each of the statement's parameters. */
    enum sql_result (*execute)(struct sql_target *target, const struct sql_statement *statement,
                               const struct sql_value *values, struct error *error);
};

extern const struct setting sql_settings[];

bool sql_configure(struct sql_target *target, const struct section *section, struct arena *arena,
                   struct error *error);
bool sql_deliver(struct target *target, struct message **messages, size_t count,
                 struct error *error);

#endif
