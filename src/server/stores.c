#include "server/stores.h"

#include <stdlib.h>

#include "base/memory.h"
#include "engine/batch.h"

struct open_store {
    struct list link;
    struct store *store;
    size_t users;
    char location[];
};

static struct open_store *open_store_of(struct list *link)
{
    return OWNER_OF(link, struct open_store, link);
}

void stores_init(struct stores *stores)
{
    list_init(&stores->open);
    stores->embedded = NULL;
}

/* The least used of a location's stores; NULL if its pool has room for another. */
static struct open_store *store_to_share(struct stores *stores, const char *location)
{
    struct open_store *least = NULL;
    int64_t count = 0;

    LIST_EACH (link, &stores->open) {
        struct open_store *open = open_store_of(link);
        if (strcmp(open->location, location) == 0) {
            least = least == NULL || open->users < least->users ? open : least;
            count++;
        }
    }
    return least && store_is_shared(least->store) && count < least->store->pool ? NULL : least;
}

static struct open_store *open_another(struct stores *stores, const char *location,
                                       struct error *error)
{
    size_t size = strlen(location) + 1;
    struct open_store *open = memory_new(sizeof *open + size);

    memcpy(open->location, location, size);
    open->store = store_open(open->location, error);
    if (open->store == NULL) {
        free(open);
        return NULL;
    }
    stores->embedded = store_is_shared(open->store) ? stores->embedded : open->store;
    list_append(&stores->open, &open->link);
    return open;
}

struct store *stores_take(struct stores *stores, const char *location, struct error *error)
{
    struct open_store *open = store_to_share(stores, location);

    open = open ? open : open_another(stores, location, error);
    if (open == NULL) {
        return NULL;
    }
    open->users++;
    return open->store;
}

static void close_store(struct open_store *open)
{
    list_remove(&open->link);
    open->store->driver->close(open->store);
    free(open);
}

void stores_give_back(struct stores *stores, const struct store *store)
{
    LIST_EACH (link, &stores->open) {
        struct open_store *open = open_store_of(link);
        if (open->store == store && --open->users == 0 && store != stores->embedded) {
            close_store(open);
            return;
        }
    }
}

void stores_close(struct stores *stores)
{
    LIST_EACH (link, &stores->open) {
        close_store(open_store_of(link));
    }
}

bool stores_probe(const char *location, struct text space, int64_t *events_made,
                  struct error *error)
{
    struct store *store = store_open(location, error);
    struct batch batch;

    if (store == NULL) {
        return false;
    }
    bool is_read = batch_begin(&batch, store, space, 1);
    *events_made = batch.token_at_begin != 0 ? batch.head.totals.events_made : ABSENT;
    *error = batch.error;
    batch_end(&batch);
    store->driver->close(store);
    return is_read;
}
