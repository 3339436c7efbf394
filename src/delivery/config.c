#include "delivery/config.h"

#include "core/txn/limits.h"

struct given {
    struct delivery_config config;
    const char *url, *space, *types, *topics;
    int64_t timeout_ms, concurrency;
};

#define IN_GIVEN(member) offsetof(struct given, member)

static const char *const body_names[] = {"event", "data", "payload", NULL};

static const struct setting common_settings[] = {
    {"url", IN_GIVEN(url), SETTING_TEXT, .required = true},
    {"namespace", IN_GIVEN(space), SETTING_TEXT, "default", .holds = HOLDS_NAMES},
    {"types", IN_GIVEN(types), SETTING_TEXT, .holds = HOLDS_NAMES},
    {"topics", IN_GIVEN(topics), .type = SETTING_TEXT},
    {"from", IN_GIVEN(config.put.from), SETTING_CHOICE, .choices = subscription_from_names},
    {"body", IN_GIVEN(config.body), SETTING_CHOICE, .choices = body_names},
    {"max_attempts", IN_GIVEN(config.put.max_attempts), SETTING_COUNT, .min = 1, ATTEMPTS_MAX},
    {"backoff", IN_GIVEN(config.put.backoff_ms), SETTING_DURATION, .min = 1, BACKOFF_MS_MAX},
    {"timeout", IN_GIVEN(timeout_ms), SETTING_DURATION, "10s", .min = 100, 10 * MINUTE_MS},
    {"concurrency", IN_GIVEN(concurrency), SETTING_COUNT, .min = 1, 1000},
    {"rate", IN_GIVEN(config.rate), SETTING_COUNT, .min = 1, 1000000},
    {0},
};

static bool read_types(const char *list, int64_t *types, struct error *error)
{
    *types = list ? 0 : ABSENT;
    for (struct text rest = text_of(list); rest.at != NULL;) {
        struct text name = text_trim(text_split(&rest, ','));
        int type = text_choice(name, event_type_names);
        if (type < 0) {
            error_set(error, "has \"%.*s\", which is not one of:", TEXT_ARGS(name));
            for (const char *const *known = event_type_names; *known != NULL; known++) {
                error_set(error, "%s %s", error->message, *known);
            }
            return false;
        }
        *types |= INT64_C(1) << type;
    }
    return true;
}

static bool read_topics(const char *list, struct event_filter *filter, struct arena *arena)
{
    for (struct text rest = text_of(list); rest.at != NULL;) {
        struct text topic = text_trim(text_split(&rest, ','));
        if (topic.size == 0 || topic.size > ID_BYTES_MAX || !text_is_utf8(topic)) {
            return false;
        }
        *ARENA_PUSH(arena, filter->topics) = topic;
    }
    return filter->topics.count <= FILTER_TOPICS_MAX;
}

/* The URL comes first, because it decides which other settings there are. */
static struct target *new_target(const struct section *section, struct arena *arena,
                                 struct error *error)
{
    const struct entry *entry = section_find(section, "url");
    struct url url = {0};
    const char *advice = entry ? url_parse(text_of(entry->value), &url, arena) : "is required";
    const struct target_driver *driver = advice ? NULL : target_driver_for(url.scheme, error);

    if (driver == NULL) {
        settings_blame(section, "url", advice ? advice : error->message, error);
        return NULL;
    }
    struct target *target = arena_alloc(arena, driver->size);
    *target = (struct target){driver, section->name, entry->value, .url = url};
    return target;
}

bool delivery_config_read(struct delivery_config *config, const struct section *section,
                          struct arena *arena, struct error *error)
{
    struct target *target = new_target(section, arena, error);
    struct given given = {.config.put = {text_of(section->name),
                                         .max_attempts = MAX_ATTEMPTS_DEFAULT, BACKOFF_MS_DEFAULT}};

    if (target == NULL ||
        !settings_apply_both((const struct setting *[]){common_settings, target->driver->settings},
                             section, (void *[]){&given, target}, error)) {
        return false;
    }
    *config = given.config;
    config->space_name = text_of(given.space);
    config->target = target;
    config->put.target = text_of(target->url.scheme);
    target->timeout_ms = given.timeout_ms;
    target->concurrency =
        given.concurrency ? given.concurrency : target->driver->concurrency_default;
    if (!read_types(given.types, &config->put.filter.types, error)) {
        return settings_blame(section, "types", error->message, error);
    }
    if (!read_topics(given.topics, &config->put.filter, arena)) {
        return settings_blame(
            section, "topics",
            "must list at most 100 topics of 1 to 128 bytes of UTF-8, with commas between", error);
    }
    return target->driver->configure(target, section, arena, error);
}
