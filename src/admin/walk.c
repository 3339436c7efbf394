#include "admin/walk.h"

#include "base/buffer.h"

#define PAGE_ROWS_MAX  2048
#define PAGE_BYTES_MAX MIB

struct walk {
    struct store *store;
    struct text space;
    struct walker *walker;
    uint64_t token;
    struct buffer from; /* Empty before the first page. */
    bool more;
};

/* A shared store's lock is a short lease, so it is taken anew for each page. */
static bool read_page(struct walk *walk, struct arena *arena, struct store_head *head,
                      struct store_scan *scan, struct error *error)
{
    const struct store_driver *driver = walk->store->driver;
    struct store_range range = {walk->from.size > 0 ? buffer_text(&walk->from) : WALK_FIRST_KEY,
                                WALK_END_KEY, false, PAGE_ROWS_MAX, PAGE_BYTES_MAX};
    bool read = driver->begin(walk->store, walk->space, arena, head, error) &&
                driver->scan(walk->store, &range, scan, error);

    driver->end(walk->store);
    return read;
}

static bool walk_page(struct walk *walk, struct arena *arena, struct error *error)
{
    struct store_head head = {0};
    struct store_scan scan = {0};

    if (!read_page(walk, arena, &head, &scan, error)) {
        return false;
    }
    if (walk->from.size == 0) {
        walk->token = head.token;
        if (!walk->walker->head(walk->walker, walk->space, head, error)) {
            return false;
        }
    } else if (head.token != walk->token) {
        return error_set(error, "it changed while it was being read: stop the servers that use "
                                "it, or read a copy");
    }
    for (size_t i = 0; i < scan.rows.count; i++) {
        if (!walk->walker->row(walk->walker, scan.rows.at[i], error)) {
            return false;
        }
    }
    walk->more = scan.cut_short && scan.rows.count > 0;
    if (walk->more) {
        walk->from.size = 0;
        buffer_add(&walk->from, scan.rows.at[scan.rows.count - 1].key);
        buffer_add_byte(&walk->from, '\0');
    }
    return true;
}

bool walk_space(struct store *store, struct text space, struct walker *walker, struct error *error)
{
    struct walk walk = {store, space, walker, .more = true};
    bool walked = true;

    while (walked && walk.more) {
        struct arena arena = {0};
        walked = walk_page(&walk, &arena, error);
        arena_free(&arena);
    }
    buffer_free(&walk.from);
    return walked || error_set(error, "namespace %.*s: %s", TEXT_ARGS(space), error->message);
}
