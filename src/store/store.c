#include "store/store.h"

#include "store/rocksdb.h"
#include "store/shared.h"

static struct store *open_shared(const char *location, bool inspecting, struct error *error)
{
    struct store *store = shared_open(location, inspecting, error);

    if (store == NULL) {
        error_set(error, "the store's URL %s", error->message);
    }
    return store;
}

struct store *store_open(const char *location, struct error *error)
{
    return rocksdb_is_location(location) ? rocksdb_store_open(location, error)
                                         : open_shared(location, false, error);
}

struct store *store_inspect(const char *location, struct error *error)
{
    return rocksdb_is_location(location) ? rocksdb_store_inspect(location, error)
                                         : open_shared(location, true, error);
}

bool store_check_location(const char *location, struct error *error)
{
    if (rocksdb_is_location(location)) {
        return true;
    }
    struct store *store = shared_open(location, true, error);
    if (store != NULL) {
        store->driver->close(store);
    }
    return store != NULL;
}

const char *store_label(const char *location, struct arena *arena)
{
    return rocksdb_is_location(location) ? location : shared_label(location, arena);
}
