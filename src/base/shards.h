/* The `shards` setting: the names that {shard} stands for in a query, a statement or a URL.
 *
 * Invariant: a name has only ASCII letters, digits and '_', so it cannot end a quotation, start a
 * comment or change a URL's parts. */
#ifndef LAPSE_BASE_SHARDS_H
#define LAPSE_BASE_SHARDS_H

#include "base/url.h"

#define SHARDS_MAX           1024
#define SHARD_NAME_BYTES_MAX 24

/* Read names and ranges, such as `0..63`, `00..63` or `east, west`. With a NULL list there is one
 * shard, whose name is absent. An error continues a sentence about the setting. */
bool shards_parse(const char *list, text_vector *shards, struct arena *arena, struct error *error);

static inline bool shards_are_named_in(const char *text)
{
    return text != NULL && strstr(text, "{shard}") != NULL;
}

/* Whether {shard} is nowhere in the URL but its database's name. An error continues a sentence
 * about the URL. */
bool shards_fit_url(const struct url *url, struct error *error);

/* Put the shard's name before the error, unless it is absent. Returns false. */
bool shards_blame(struct text shard, struct error *error);

/* `text` with the shard's name for each {shard}. */
const char *shards_expand(const char *text, struct text shard, struct arena *arena);

#endif
