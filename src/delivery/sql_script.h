/* What an SQL subscription runs for one event, in order: the insert into its `dedupe_table`, its
 * `statement`, and each `then`.
 *
 * Invariant: the first two are guards. If a guard changes no row, the steps after it are skipped,
 * so a step follows only a guard whose changed rows the server counts. */
#ifndef LAPSE_DELIVERY_SQL_SCRIPT_H
#define LAPSE_DELIVERY_SQL_SCRIPT_H

#include "base/config/settings.h"
#include "delivery/sql_statement.h"

#define SQL_THENS_MAX 16

struct sql_script {
    const char *statement, *first_then, *dedupe_table; /* The settings, as written. */
    VECTOR_OF(struct sql_statement) steps;             /* Their texts may have {shard}. */
    size_t guard_count;
};

/* Make the steps from the settings. */
bool sql_script_configure(struct sql_script *script, const struct section *section, bool is_mysql,
                          struct arena *arena, struct error *error);

bool sql_script_names_shard(const struct sql_script *script);

/* Whether any step is of a kind that could commit or roll back, as a CALL could. */
bool sql_script_may_end_transaction(const struct sql_script *script);

#endif
