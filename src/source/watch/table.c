#include "source/watch/table.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/shards.h"

/* MySQL takes a local time that comes twice for the earlier instant, and passes even a TIMESTAMP
 * out of a derived table as local time. Clocks go back by an hour, or by half of one. */
#define MYSQL_LATER_MS                                                                             \
    "CEIL(1000 * (UNIX_TIMESTAMP(w.at) + CASE w.at"                                                \
    " WHEN CAST(FROM_UNIXTIME(UNIX_TIMESTAMP(w.at) + 3600) AS DATETIME(6)) THEN 3600"              \
    " WHEN CAST(FROM_UNIXTIME(UNIX_TIMESTAMP(w.at) + 1800) AS DATETIME(6)) THEN 1800 ELSE 0 END))"

static const struct table_dialect mysql = {
    "TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(6)) DIV 1000",
    "TIMESTAMPDIFF(MINUTE, UTC_TIMESTAMP(), NOW())",
    "IF(@@time_zone = 'SYSTEM', @@system_time_zone, @@time_zone)",
    MYSQL_LATER_MS,
    MYSQL_LATER_MS,
    "FROM_UNIXTIME",
    "",
};

static const struct table_dialect postgres = {
    "floor(extract(epoch FROM statement_timestamp()) * 1000)::bigint",
    "extract(timezone FROM now())::integer / 60",
    "current_setting('TimeZone')",
    "ceil(extract(epoch FROM w.at) * 1000)",
    "ceil(extract(epoch FROM w.at::timestamptz) * 1000)",
    "to_timestamp",
    "::timestamp",
};

const struct table_dialect *table_dialect(const struct watch_table *table)
{
    return database_is_mysql(table->database) ? &mysql : &postgres;
}

const char *table_at_expression(const struct watch_table *table, enum column_type type)
{
    const struct table_dialect *dialect = table_dialect(table);

    if (type == COLUMN_NUMBER) {
        return "w.at";
    }
    return type == COLUMN_INSTANT ? dialect->instant_ms : dialect->local_time_ms;
}

void table_add_from(const struct watch_table *table, struct query *query)
{
    buffer_format(&query->text, " FROM (%s\n) w",
                  shards_expand(table->config->query, watch_table_shard(table), &query->arena));
}

void table_add_id(struct query *query, enum column_type type, const char *id)
{
    buffer_add(&query->text, type == COLUMN_BYTES ? TEXT("UNHEX(") : TEXT(""));
    query_bind(query, type == COLUMN_BYTES ? COLUMN_TEXT : type, text_of(id));
    buffer_add(&query->text, type == COLUMN_BYTES ? TEXT(")") : TEXT(""));
}

bool table_run(const struct watch_table *table, struct query *query, struct error *error)
{
    bool succeeded = query_run(query, watch_table_shard(table), error);

    query_free(query);
    return succeeded;
}

/* The clock */

static void take_clock(struct query *query, const struct text *cells)
{
    struct database_clock *clock = query->context;

    text_to_integer(cells[0], &clock->now_ms);
    text_to_integer(cells[1], &clock->offset_minutes);
    snprintf(clock->zone, sizeof clock->zone, "%.*s", TEXT_ARGS(cells[2]));
}

bool watch_table_read_clock(const struct watch_table *table, struct database_clock *clock,
                            struct error *error)
{
    const struct table_dialect *dialect = table_dialect(table);
    struct query query = {table->database, .on_row = take_clock, .context = clock};

    *clock = (struct database_clock){0};
    buffer_format(&query.text, "SELECT %s, %s, %s", dialect->now_ms, dialect->offset_minutes,
                  dialect->zone);
    return table_run(table, &query, error);
}

/* MySQL handles a TIMESTAMP as local time, which goes back when summer time ends. */
bool table_needs_fixed_offset(const struct watch_table *table, struct key_types types)
{
    return database_is_mysql(table->database) && types.at == COLUMN_INSTANT;
}

/* The offset should be the zone's present one, so that NOW() in the query keeps its meaning. If the
 * session is lost meanwhile, so is @lapse_zone, and this fails. */
bool table_run_at_offset(const struct watch_table *table, int64_t minutes, struct query *query,
                         struct error *error)
{
    struct query fix = {.database = table->database}, restore = fix;

    buffer_format(&fix.text, "SET @lapse_zone = @@time_zone, time_zone = '%c%02lld:%02lld'",
                  minutes < 0 ? '-' : '+', llabs(minutes) / 60, llabs(minutes) % 60);
    bool has_run =
        table_run(table, &fix, error) && query_run(query, watch_table_shard(table), error);
    query_free(query);
    if (!has_run && !query->has_bad_value) {
        return false;
    }
    buffer_add(&restore.text, TEXT("SET time_zone = @lapse_zone"));
    return table_run(table, &restore, error) && has_run;
}

/* The columns */

bool watch_table_describe(const struct watch_table *table, struct key_types *types,
                          struct error *error)
{
    struct query query = {.database = table->database};

    buffer_add(&query.text, TEXT("SELECT w.*"));
    table_add_from(table, &query);
    buffer_add(&query.text, TEXT(" LIMIT 0"));
    bool is_usable = query_run(&query, watch_table_shard(table), error) &&
                     columns_check(table->config, &query, types, error);
    query_free(&query);
    return is_usable;
}
