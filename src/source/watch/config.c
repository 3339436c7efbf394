#include "source/watch/config.h"

#include "base/duration.h"
#include "base/shards.h"
#include "core/subscription/subscription.h"
#include "net/sql_text.h"
#include "source/watch/query_check.h"

#define IN_CONFIG(member) offsetof(struct watch_config, member)

const struct setting watch_settings[] = {
    {"query", IN_CONFIG(query), SETTING_TEXT, .required = true, .holds = HOLDS_FREE_TEXT},
    {"after", IN_CONFIG(after_ms), SETTING_DURATION, "0s", .min = 0, DURATION_MS_MAX},
    {"every", IN_CONFIG(every_ms), SETTING_DURATION, "5s", .min = 100, HOUR_MS},
    {"rate", IN_CONFIG(rate), SETTING_COUNT, "1000", .min = 1, 1000000},
    {"timezone", IN_CONFIG(source.database.zone), SETTING_TEXT, .holds = HOLDS_NAMES},
    {"shards", IN_CONFIG(shard_list), SETTING_TEXT, .holds = HOLDS_NAMES},
    {"statement", IN_CONFIG(statement), SETTING_TEXT, .holds = HOLDS_FREE_TEXT},
    {"then", IN_CONFIG(first_then), SETTING_TEXT, .is_repeatable = true, .holds = HOLDS_FREE_TEXT},
    {"dedupe_table", IN_CONFIG(dedupe_table), .type = SETTING_TEXT},
    {"max_attempts", IN_CONFIG(max_attempts), SETTING_COUNT, .min = 1, ATTEMPTS_MAX},
    {"backoff", IN_CONFIG(backoff_ms), SETTING_DURATION, .min = 1, BACKOFF_MS_MAX},
    {0},
};

static const char *const reading_only[] = {"query", "after", "every", "rate", NULL};
static const char *const statement_only[] = {"then", "dedupe_table", "max_attempts", "backoff",
                                             NULL};

static bool check_shards(struct watch_config *config, const struct section *section,
                         struct arena *arena, struct error *error)
{
    const struct url *url = &config->source.database.url;
    bool is_named = shards_are_named_in(config->query) || shards_are_named_in(url->path);

    if (!shards_parse(config->shard_list, &config->shards, arena, error)) {
        return settings_blame(section, "shards", error->message, error);
    }
    if (!shards_fit_url(url, error)) {
        return settings_blame(section, "url", error->message, error);
    }
    return is_named == (config->shard_list != NULL) ||
           settings_blame(section, "shards",
                          is_named ? "is required, to say what {shard} stands for"
                                   : "needs {shard} in the query, or in the URL's database name",
                          error);
}

static bool has_parameter(const char *statement, struct text name, bool is_mysql)
{
    for (const char *at = statement; at && *at; at = sql_past_token(at, is_mysql)) {
        struct text path = sql_parameter_name(at);
        if (path.at != NULL && text_equal(text_split(&path, '.'), name)) {
            return true;
        }
    }
    return false;
}

/* With the event's or the task's id for the row's, it would change nothing, and so succeed. */
static bool check_statement(const struct entry *entry, bool is_mysql, struct error *error)
{
    bool has_id = has_parameter(entry->value, TEXT("id"), is_mysql);

    return !(has_id || has_parameter(entry->value, TEXT("subject"), is_mysql)) ||
           has_parameter(entry->value, TEXT("payload"), is_mysql) ||
           error_set(error,
                     "%s: %s has %s, and none of the row's columns. The row's `id` is :payload.id.",
                     entry->origin, entry->name,
                     has_id ? ":id, which is the event's id" : ":subject, which is the task's id");
}

static bool read_statements(struct watch_config *config, const struct section *section,
                            struct arena *arena, struct error *error)
{
    for (size_t i = 0; i < section->entries.count; i++) {
        const struct entry *entry = &section->entries.at[i];
        struct text name = text_of(entry->name);
        if (config->statement == NULL && text_choice_caseless(name, statement_only) >= 0) {
            return settings_blame(section, entry->name, "needs a statement", error);
        }
        if (text_choice_caseless(name, (const char *[]){"statement", "then", NULL}) < 0) {
            continue;
        }
        if (!check_statement(entry, config->source.database.driver->is_mysql, error)) {
            return false;
        }
        *ARENA_PUSH(arena, config->statements) = text_of(entry->value);
    }
    return true;
}

bool watch_configure(struct source *source, const struct section *section, struct arena *arena,
                     struct error *error)
{
    struct watch_config *config = (struct watch_config *)source;
    const char *advice = source->database.zone ? sql_check_zone(source->database.zone) : NULL;
    struct text query = text_of(config->query);

    source->database.is_read_only = true;
    if (advice != NULL) {
        return settings_blame(section, "timezone", advice, error);
    }
    advice = watch_query_check(&query, source->database.driver->is_mysql);
    if (advice != NULL) {
        return settings_blame(section, "query", advice, error);
    }
    config->query = arena_copy(arena, query).at;
    return read_statements(config, section, arena, error) &&
           check_shards(config, section, arena, error);
}

struct section watch_subscription_section(const struct section *watch, struct arena *arena)
{
    struct section section = {"subscription", watch->name, .origin = watch->origin};

    *ARENA_PUSH(arena, section.entries) = (struct entry){"types", "task.due", watch->origin};
    *ARENA_PUSH(arena, section.entries) = (struct entry){"topics", watch->name, watch->origin};
    for (size_t i = 0; i < watch->entries.count; i++) {
        if (text_choice_caseless(text_of(watch->entries.at[i].name), reading_only) < 0) {
            *ARENA_PUSH(arena, section.entries) = watch->entries.at[i];
        }
    }
    return section;
}
