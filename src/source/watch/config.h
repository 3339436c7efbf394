/* The settings of a [watch NAME] section. */
#ifndef LAPSE_SOURCE_WATCH_CONFIG_H
#define LAPSE_SOURCE_WATCH_CONFIG_H

#include "source/source.h"

struct watch_config {
    struct source source;
    const char *query; /* One SELECT, without a final ';'. It may have {shard} in it. */
    int64_t after_ms, every_ms;
    int64_t rate;           /* Overdue rows a second. */
    text_vector shards;     /* At least one; see shards_parse(). */
    text_vector statements; /* `statement` and each `then`. */

    /* As written. Those from `statement` on are only passed to its subscription. */
    const char *shard_list;
    const char *statement, *first_then, *dedupe_table;
    int64_t max_attempts, backoff_ms;
};

extern const struct setting watch_settings[];

bool watch_configure(struct source *source, const struct section *section, struct arena *arena,
                     struct error *error);

/* The [subscription] that a watch with a `statement` is short for. */
struct section watch_subscription_section(const struct section *watch, struct arena *arena);

#endif
