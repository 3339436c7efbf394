/* A store is an ordered map of binary keys to values, one map per namespace. It knows no rules.
 *
 * All access happens between `begin` and `end`, from one thread, and sees one namespace as it was
 * at `begin`. A commit is all or nothing, is durable before it returns, and happens only if the
 * head's token is still the expected one. When any call fails, the caller goes straight to `end`;
 * a commit that failed may have happened. The driver recovers at a later `begin`. */
#ifndef LAPSE_STORE_STORE_H
#define LAPSE_STORE_STORE_H

#include "base/arena.h"
#include "base/error.h"

/* Keys are never empty. An absent value means that there is no such key, or should be none. */
struct row {
    struct text key, value;
};

/* The one value that every commit replaces. A new namespace has token 0 and no value. */
struct store_head {
    uint64_t token;
    struct text value;
};

/* The keys from `from` up to, but not including, `to`. A scan stops once it has `rows_max` rows or
 * `bytes_max` of values. */
struct store_range {
    struct text from, to;
    bool reverse;
    size_t rows_max, bytes_max;
};

struct store_scan {
    VECTOR_OF(struct row) rows;
    bool cut_short; /* It stopped at a limit, so more rows may follow. */
};

struct store {
    const struct store_driver *driver;
};

/* Whatever is read is copied into the arena given to `begin`. */
struct store_driver {
    bool (*begin)(struct store *store, struct text space, struct arena *arena,
                  struct store_head *head, struct error *error);

    /* Fill in the values of the first `*count` rows. It may stop once it has read `bytes_max`,
     * lowering `*count`, but always answers at least one. */
    bool (*get)(struct store *store, struct row *rows, size_t *count, size_t bytes_max,
                struct error *error);

    bool (*scan)(struct store *store, const struct store_range *range, struct store_scan *scan,
                 struct error *error);

    /* No key is in `rows` twice. The driver may reorder them. */
    bool (*commit)(struct store *store, uint64_t expected_token, struct store_head head,
                   struct row *rows, size_t count, struct error *error);

    void (*end)(struct store *store);
    void (*close)(struct store *store);

    /* Add the name of every namespace that has a head. Not between `begin` and `end`. */
    bool (*spaces)(struct store *store, text_vector *names, struct arena *arena,
                   struct error *error);
};

/* Open the store that the `store` setting names. NULL on failure. */
struct store *store_open(const char *location, struct error *error);

#endif
