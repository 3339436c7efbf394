/* The shop's database, as a source reads it. A driver only runs a statement and gives its rows.
 *
 * Invariants:
 * - Each statement is a transaction of its own, and sees only what is committed. A read takes no
 *   row lock.
 * - Text that came from a row goes back only as a parameter.
 * - No wait outlasts the timeout by much, and the server ends a read that does.
 * - One thread at a time uses a database. */
#ifndef LAPSE_SOURCE_DATABASE_H
#define LAPSE_SOURCE_DATABASE_H

#include "base/buffer.h"
#include "base/url.h"

enum column_type {
    COLUMN_TEXT,
    COLUMN_NUMBER,
    COLUMN_BOOLEAN, /* "t" or "f". */
    COLUMN_JSON,
    COLUMN_BYTES,      /* MySQL's binary strings. */
    COLUMN_LOCAL_TIME, /* A date or a time that has no zone. */
    COLUMN_INSTANT,
};

struct query_column {
    struct text name;
    enum column_type type;
};

struct parameter {
    enum column_type type;
    struct text value;
};

/* Zero it, set `database`, and add to it. It is freed with query_free(). */
struct query {
    struct database *database;
    struct buffer text;
    VECTOR_OF(struct parameter) parameters;
    bool changes_rows;
    bool is_by_index; /* PostgreSQL must neither scan nor sort, whatever its statistics say. */

    /* Optional. A null cell is absent. The cells last only for the call. */
    void (*on_row)(struct query *query, const struct text *cells);
    void *context;

    /* Of the result. They are set before the first row, and even if there is none. */
    VECTOR_OF(struct query_column) columns;

    /* It failed on what a row holds, as in a division by zero. No other failure leaves the session
     * as it was. */
    bool has_bad_value;

    struct arena arena;
};

struct database_settings {
    const struct database_driver *driver;
    const char *address; /* The URL as the driver takes it. It may hold a password. */
    struct url url;
    const char *zone; /* For the session; NULL for its own. */
    int64_t timeout_ms;
    bool is_read_only;
};

/* A driver's own struct starts with this. */
struct database {
    const struct database_settings *settings;
    int64_t used_at_ms;
};

struct database_driver {
    size_t size; /* Of its struct. */
    bool is_mysql;

    /* Check and complete `address`. An error continues a sentence about the URL. */
    bool (*configure)(struct database_settings *settings, struct arena *arena, struct error *error);

    /* It connects if it must. */
    bool (*run)(struct query *query, struct text shard, struct error *error);
    void (*disconnect)(struct database *database);

    int64_t connections_max; /* Of one database, if its URL names shards; otherwise it has one. */
};

/* Fill in the settings from a URL, with no use of the network. An error continues a sentence about
 * the URL. */
bool database_configure(struct database_settings *settings, const char *url, struct arena *arena,
                        struct error *error);

/* It connects when it is first used, and again after a failure. */
struct database *database_new(const struct database_settings *settings);
void database_free(struct database *database);

/* Close its connections if they have been idle for long, as when another node has the lease. */
void database_rest(struct database *database);

static inline bool database_is_mysql(const struct database *database)
{
    return database->settings->driver->is_mysql;
}

/* Add a placeholder to the text, and a copy of its value. */
void query_bind(struct query *query, enum column_type type, struct text value);

/* Run it in the database that the URL names for this shard, which may be absent. After a failure,
 * discard the rows that it gave. */
bool query_run(struct query *query, struct text shard, struct error *error);

void query_free(struct query *query);

/* For the drivers: note the SQLSTATE of a query that has failed. It may be NULL. */
void query_note_state(struct query *query, const char *state);

extern const struct database_driver mysql_database_driver, postgres_database_driver;

#endif
