#include "core/node.h"

const struct subscription_put *node_subscription(const struct node_settings *settings,
                                                 struct text name)
{
    for (size_t i = 0; i < settings->subscriptions.count; i++) {
        if (text_equal(settings->subscriptions.at[i].name, name)) {
            return &settings->subscriptions.at[i];
        }
    }
    return NULL;
}

bool node_has_provider(const struct node_settings *settings, struct text name)
{
    return text_is_among(name, settings->providers.at, settings->providers.count);
}

static text_vector copy_texts(text_vector texts, struct arena *arena)
{
    text_vector copy = {0};

    for (size_t i = 0; i < texts.count; i++) {
        *ARENA_PUSH(arena, copy) = arena_copy(arena, texts.at[i]);
    }
    return copy;
}

struct node_settings node_settings_copy(const struct node_settings *settings, struct arena *arena)
{
    struct node_settings copy = {settings->retention,
                                 .providers = copy_texts(settings->providers, arena)};

    for (size_t i = 0; i < settings->subscriptions.count; i++) {
        struct subscription_put put = settings->subscriptions.at[i];
        put.name = arena_copy(arena, put.name);
        put.target = arena_copy(arena, put.target);
        put.filter.topics = copy_texts(put.filter.topics, arena);
        *ARENA_PUSH(arena, copy.subscriptions) = put;
    }
    return copy;
}

static void merge_subscription(struct node_settings *merged, const struct subscription_put *put,
                               struct arena *arena)
{
    struct subscription_put *into = (struct subscription_put *)node_subscription(merged, put->name);

    if (into == NULL) {
        *ARENA_PUSH(arena, merged->subscriptions) = *put;
        return;
    }
    into->filter = event_filter_union(&into->filter, &put->filter, arena);
    into->max_attempts = MAX(into->max_attempts, put->max_attempts);
    into->backoff_ms = MAX(into->backoff_ms, put->backoff_ms);
}

struct node_settings node_merge(node_vector nodes, struct arena *arena)
{
    struct node_settings merged = {0};

    for (size_t i = 0; i < nodes.count; i++) {
        const struct node_settings *settings = &nodes.at[i]->settings;
        merged.retention = retention_max(merged.retention, settings->retention);
        for (size_t j = 0; j < settings->providers.count; j++) {
            if (!node_has_provider(&merged, settings->providers.at[j])) {
                *ARENA_PUSH(arena, merged.providers) = settings->providers.at[j];
            }
        }
        for (size_t j = 0; j < settings->subscriptions.count; j++) {
            merge_subscription(&merged, &settings->subscriptions.at[j], arena);
        }
    }
    return merged;
}

/* A node that lacks the subscription altogether is reported as differing in `url`. */
static const char *const compared_names[] = {"url", "types", "topics", "max_attempts", "backoff"};

/* A bit for each of `compared_names` in which `own`, which may be NULL, differs from `merged`. */
static unsigned differing_settings(const struct subscription_put *own,
                                   const struct subscription_put *merged)
{
    if (own == NULL) {
        return 1;
    }
    struct event_filter own_topics = own->filter;
    own_topics.types = merged->filter.types;
    const bool differs[COUNT_OF(compared_names)] = {
        !text_equal(own->target, merged->target),
        own->filter.types != merged->filter.types,
        !event_filter_equal(&own_topics, &merged->filter),
        own->max_attempts != merged->max_attempts,
        own->backoff_ms != merged->backoff_ms,
    };
    unsigned bits = 0;
    for (size_t i = 0; i < COUNT_OF(differs); i++) {
        bits |= (unsigned)differs[i] << i;
    }
    return bits;
}

bool node_settings_equal(const struct node_settings *a, const struct node_settings *b)
{
    bool equal = retention_equal(a->retention, b->retention) &&
                 a->providers.count == b->providers.count &&
                 a->subscriptions.count == b->subscriptions.count;

    for (size_t i = 0; i < a->providers.count && equal; i++) {
        equal = node_has_provider(b, a->providers.at[i]);
    }
    for (size_t i = 0; i < a->subscriptions.count && equal; i++) {
        const struct subscription_put *put = &a->subscriptions.at[i];
        equal = differing_settings(node_subscription(b, put->name), put) == 0;
    }
    return equal;
}

static void compare_subscription(node_vector nodes, const struct subscription_put *merged,
                                 disagreement_vector *found, struct arena *arena)
{
    unsigned bits = 0;

    for (size_t i = 0; i < nodes.count; i++) {
        bits |= differing_settings(node_subscription(&nodes.at[i]->settings, merged->name), merged);
    }
    for (size_t i = 0; i < COUNT_OF(compared_names); i++) {
        if (bits >> i & 1) {
            *ARENA_PUSH(arena, *found) = (struct disagreement){merged->name, compared_names[i]};
        }
    }
}

static void compare_namespace(node_vector nodes, const struct node_settings *merged,
                              disagreement_vector *found, struct arena *arena)
{
    static const char *const names[] = {"retention", "paid_retention", "providers"};
    bool differs[COUNT_OF(names)] = {false};

    for (size_t i = 0; i < nodes.count; i++) {
        const struct node_settings *own = &nodes.at[i]->settings;
        differs[0] |= own->retention.ms != merged->retention.ms;
        differs[1] |=
            MAX(own->retention.paid_ms, merged->retention.ms) != merged->retention.paid_ms;
        differs[2] |= own->providers.count != merged->providers.count;
    }
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (differs[i]) {
            *ARENA_PUSH(arena, *found) = (struct disagreement){TEXT_ABSENT, names[i]};
        }
    }
}

disagreement_vector node_disagreements(node_vector nodes, struct arena *arena)
{
    node_vector running = {0};
    disagreement_vector found = {0};

    for (size_t i = 0; i < nodes.count; i++) {
        if (!nodes.at[i]->stopped) {
            *ARENA_PUSH(arena, running) = nodes.at[i];
        }
    }
    struct node_settings merged = node_merge(running, arena);
    compare_namespace(running, &merged, &found, arena);
    for (size_t i = 0; i < merged.subscriptions.count; i++) {
        compare_subscription(running, &merged.subscriptions.at[i], &found, arena);
    }
    return found;
}

static int64_t paid_retention(const struct scope *scope)
{
    struct retention retention = ((const struct node_record *)scope->object)->settings.retention;

    return MAX(retention.paid_ms, retention.ms);
}

/* clang-format off */
static const struct field declared_fields[] = {
    FIELD(struct subscription_put, 1, name, "name", ID, SHOWN, "The subscription's name."),
    FIELD(struct subscription_put, 2, target, "target", TEXT, SHOWN, "The scheme of its URL."),
    FIELD(struct subscription_put, 3, filter.types, "types", CHOICES, SHOWN | NULLABLE, "The types of its events. Empty for all.", .choices = event_type_names),
    FIELD(struct subscription_put, 4, filter.topics, "topics", IDS, SHOWN, "The topics of its events. Empty for all."),
    FIELD(struct subscription_put, 5, max_attempts, "max_attempts", INTEGER, SHOWN, "The failures after which an event is a dead letter."),
    FIELD(struct subscription_put, 6, backoff_ms, "backoff", DURATION, SHOWN, "The wait before an event's first retry."),
};

static const struct shape declared_shape = {STORED_SHAPE(struct subscription_put, declared_fields), .name = "NodeSubscription",
                                            .doc = "A subscription as a node's configuration declares it."};

static const struct field node_fields[] = {
    FIELD(struct node_record, 2, host, "host", TEXT, SHOWN, "The name of its machine."),
    FIELD(struct node_record, 3, pid, "pid", INTEGER, SHOWN, "Its process id."),
    FIELD(struct node_record, 4, seen_at_ms, "seen_at", TIME, SHOWN, "When it last checked in."),
    FIELD(struct node_record, 5, stopped, "stopped", BOOLEAN, SHOWN, "Whether it said that it was stopping."),
    FIELD(struct node_record, 6, settings.retention.ms, "retention", DURATION, SHOWN, "How long it would keep finished records."),
    STORED(struct node_record, 7, settings.retention.paid_ms, DURATION),
    DERIVED("paid_retention", DURATION, 0, "The same, for paid orders.", .number = paid_retention),
    FIELD(struct node_record, 8, settings.providers, "providers", IDS, SHOWN, "The names of its payment providers."),
    FIELD(struct node_record, 9, settings.subscriptions, "subscriptions", OBJECTS, SHOWN, "The subscriptions that it delivers.", .shape = &declared_shape),
};
/* clang-format on */

const struct shape node_shape = {RECORD_SHAPE(struct node_record, node_fields), .name = "Node",
                                 .doc = "A server that serves a namespace, and its settings."};

const struct kind node_kind = {'m', "node", .shape = &node_shape};
