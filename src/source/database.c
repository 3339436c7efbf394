#include "source/database.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/parts.h"

#define IDLE_MS_MAX MINUTE_MS /* Firewalls drop idle connections without notice. */

static const struct {
    const char *schemes[3];
    const char *part;
    const struct database_driver *driver;
} drivers[] = {
    {{"mysql", "mariadb"}, "MYSQL", IF_BUILT(LAPSE_WITH_MYSQL, &mysql_database_driver)},
    {{"postgres", "postgresql"},
     "POSTGRES",
     IF_BUILT(LAPSE_WITH_POSTGRES, &postgres_database_driver)},
};

bool database_configure(struct database_settings *settings, const char *url, struct arena *arena,
                        struct error *error)
{
    const char *advice = url_parse(text_of(url), &settings->url, arena);

    if (advice != NULL) {
        return error_set(error, "%s", advice);
    }
    settings->address = url;
    for (size_t i = 0; i < COUNT_OF(drivers); i++) {
        if (text_choice(text_of(settings->url.scheme), drivers[i].schemes) >= 0) {
            settings->driver = drivers[i].driver;
            return settings->driver != NULL
                       ? settings->driver->configure(settings, arena, error)
                       : error_set(error, "needs a part that " PART_LEFT_OUT, drivers[i].part);
        }
    }
    return error_set(error, "must start with mysql:// or postgres://");
}

struct database *database_new(const struct database_settings *settings)
{
    struct database *database = memory_new(settings->driver->size);

    database->settings = settings;
    return database;
}

void database_free(struct database *database)
{
    database->settings->driver->disconnect(database);
    free(database);
}

void database_rest(struct database *database)
{
    if (clock_steady_us() / 1000 - database->used_at_ms > IDLE_MS_MAX) {
        database->settings->driver->disconnect(database);
    }
}

/* The classes are "cardinality violation" and "data exception". */
void query_note_state(struct query *query, const char *state)
{
    query->has_bad_value = state != NULL && state[0] == '2' && (state[1] == '1' || state[1] == '2');
}

void query_bind(struct query *query, enum column_type type, struct text value)
{
    struct parameter parameter = {type, arena_copy(&query->arena, value)};

    *ARENA_PUSH(&query->arena, query->parameters) = parameter;
    if (database_is_mysql(query->database)) {
        buffer_add_byte(&query->text, '?');
    } else {
        buffer_format(&query->text, "$%zu", query->parameters.count);
    }
}

bool query_run(struct query *query, struct text shard, struct error *error)
{
    struct database *database = query->database;

    *buffer_reserve(&query->text, 1) = '\0';
    database_rest(database);
    bool succeeded = database->settings->driver->run(query, shard, error);
    database->used_at_ms = clock_steady_us() / 1000;
    return succeeded;
}

void query_free(struct query *query)
{
    buffer_free(&query->text);
    arena_free(&query->arena);
}
