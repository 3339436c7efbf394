#include "delivery/sql_shards.h"

#include "base/json_reader.h"
#include "base/shards.h"

#define NEEDS_SHARD "needs {shard} in a statement, or in the URL's database name"

static bool read_key(struct sql_shards *shards, bool is_named, struct error *error)
{
    return is_named ? sql_parameter_parse(shards->by, &shards->key, error)
                    : error_set(error, NEEDS_SHARD);
}

/* A watch may read many shards and write to one table, so `shards` alone needs no {shard}. */
bool sql_shards_configure(struct sql_shards *shards, const struct section *section, bool is_named,
                          struct arena *arena, struct error *error)
{
    if (is_named && shards->list == NULL) {
        return settings_blame(section, "shards", "is required, to say what {shard} stands for",
                              error);
    }
    if (!shards_parse(shards->list, &shards->names, arena, error)) {
        return settings_blame(section, "shards", error->message, error);
    }
    if (shards->by != NULL && !read_key(shards, is_named, error)) {
        return settings_blame(section, "shard_by", error->message, error);
    }
    return is_named || shards_parse(NULL, &shards->names, arena, error);
}

/* Digit by digit, so that the number may have any length. */
static bool pick_by_key(const struct sql_shards *shards, const struct message *message,
                        size_t *index, struct arena *arena, struct error *error)
{
    struct sql_value value;

    if (!sql_parameter_bind(&shards->key, message, &value, arena, error)) {
        return error_set(error, "shard_by %s", error->message);
    }
    struct text rest = value.text, digits = text_take_digits(&rest);
    for (size_t i = 0; i < digits.size; i++) {
        *index = (*index * 10 + (size_t)(digits.at[i] - '0')) % shards->names.count;
    }
    return (digits.size > 0 && rest.size == 0) ||
           error_set(error, "shard_by needs %s to be a whole number, 0 or more, in digits alone",
                     shards->by);
}

static bool pick_by_task(const struct sql_shards *shards, const struct message *message,
                         size_t *index, struct arena *arena, struct error *error)
{
    struct text name = json_member_text(message->data, "shard", arena);

    if (name.at == NULL) {
        return error_set(error, "the event is not from a watch with shards, so the subscription "
                                "needs shard_by");
    }
    while (*index < shards->names.count && !text_equal(shards->names.at[*index], name)) {
        ++*index;
    }
    return *index < shards->names.count ||
           error_set(error, "the task's shard, %.*s, is not among the subscription's shards",
                     TEXT_ARGS(name));
}

bool sql_shards_pick(const struct sql_shards *shards, const struct message *message, size_t *index,
                     struct error *error)
{
    struct arena arena = {0};

    *index = 0;
    bool is_found = shards->names.at[0].at == NULL || (shards->by ? pick_by_key : pick_by_task)(
                                                          shards, message, index, &arena, error);
    arena_free(&arena);
    return is_found;
}
