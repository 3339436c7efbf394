#include "base/shards.h"

#include <ctype.h>
#include <inttypes.h>

static bool add_name(struct text name, text_vector *shards, struct arena *arena,
                     struct error *error)
{
    bool is_valid = name.size > 0 && name.size <= SHARD_NAME_BYTES_MAX;

    for (size_t i = 0; i < name.size; i++) {
        is_valid &= isalnum((unsigned char)name.at[i]) || name.at[i] == '_';
    }
    if (!is_valid) {
        return error_set(error,
                         "must be a range such as 0..63, or names of 1 to %d letters, digits and "
                         "'_' with commas between",
                         SHARD_NAME_BYTES_MAX);
    }
    if (text_is_among(name, shards->at, shards->count)) {
        return error_set(error, "has %.*s twice", TEXT_ARGS(name));
    }
    if (shards->count == SHARDS_MAX) {
        return error_set(error, "can have at most %d names", SHARDS_MAX);
    }
    *ARENA_PUSH(arena, *shards) = name;
    return true;
}

/* A range's names have at least as many digits as its first is written with. */
static bool add_item(struct text item, text_vector *shards, struct arena *arena,
                     struct error *error)
{
    struct text rest = item, digits = text_take_digits(&rest);
    int64_t first, last;

    rest = text_trim(rest);
    if (digits.size > SHARD_NAME_BYTES_MAX || !text_take(&rest, TEXT("..")) ||
        !text_to_integer(digits, &first) || !text_to_integer(text_trim(rest), &last)) {
        return add_name(item, shards, arena, error);
    }
    bool is_valid = first <= last || error_set(error, "has a range that ends before it starts");
    for (int64_t step = 0; is_valid && step <= last - first; step++) {
        is_valid = add_name(arena_format(arena, "%0*" PRId64, (int)digits.size, first + step),
                            shards, arena, error);
    }
    return is_valid;
}

bool shards_parse(const char *list, text_vector *shards, struct arena *arena, struct error *error)
{
    bool is_valid = true;

    *shards = (text_vector){0};
    if (list == NULL) {
        *ARENA_PUSH(arena, *shards) = TEXT_ABSENT;
    }
    for (struct text rest = text_of(list); is_valid && rest.at != NULL;) {
        is_valid = add_item(text_trim(text_split(&rest, ',')), shards, arena, error);
    }
    return is_valid;
}

bool shards_fit_url(const struct url *url, struct error *error)
{
    const char *const others[] = {url->user, url->password, url->hosts, url->query};

    for (size_t i = 0; i < COUNT_OF(others); i++) {
        if (shards_are_named_in(others[i])) {
            return error_set(error,
                             "can have {shard} only in the database's name. Give each server "
                             "a section of its own.");
        }
    }
    return true;
}

bool shards_blame(struct text shard, struct error *error)
{
    return shard.at != NULL && error_set(error, "shard %.*s: %s", TEXT_ARGS(shard), error->message);
}

const char *shards_expand(const char *text, struct text shard, struct arena *arena)
{
    struct buffer out = {0};

    for (struct text rest = text_of(text); rest.size > 0;) {
        if (text_take(&rest, TEXT("{shard}"))) {
            buffer_add(&out, shard);
        } else {
            buffer_add_byte(&out, rest.at[0]);
            rest = text_after(rest, 1);
        }
    }
    return buffer_move(&out, arena).at;
}
