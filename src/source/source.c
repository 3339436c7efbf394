#include "source/source.h"

#include "base/shards.h"

struct given {
    const char *url, *space;
    int64_t timeout_ms;
};

static const struct setting common_settings[] = {
    {"url", offsetof(struct given, url), SETTING_TEXT, .required = true},
    {"namespace", offsetof(struct given, space), SETTING_TEXT, "default", .holds = HOLDS_NAMES},
    {"timeout", offsetof(struct given, timeout_ms), SETTING_DURATION, "10s", .min = 100,
     10 * MINUTE_MS},
    {0},
};

struct source *source_read(const struct source_type *type, const struct section *section,
                           struct arena *arena, struct error *error)
{
    struct source *source = arena_alloc(arena, type->size);
    struct given given = {0};

    if (!settings_apply_both((const struct setting *[]){common_settings, type->settings}, section,
                             (void *[]){&given, source}, error)) {
        return NULL;
    }
    if (!id_is_addressable(text_of(section->name))) {
        error_set(error, "%s: a name cannot be \".\" or \"..\"", section->origin);
        return NULL;
    }
    if (!database_configure(&source->database, given.url, arena, error)) {
        settings_blame(section, "url", error->message, error);
        return NULL;
    }
    source->type = type;
    source->name = section->name;
    source->space_name = given.space;
    source->database.timeout_ms = given.timeout_ms;
    return type->configure(source, section, arena, error) ? source : NULL;
}

int64_t source_connections_max(const struct source *source)
{
    const struct database_settings *database = &source->database;
    int64_t threads = 0;

    for (size_t i = 0; i < SOURCE_THREADS_MAX; i++) {
        threads += source->type->steps[i] != NULL;
    }
    return threads *
           (shards_are_named_in(database->url.path) ? database->driver->connections_max : 1);
}
