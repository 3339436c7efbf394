#include "store/store.h"

#include "store/rocksdb.h"

struct store *store_open(const char *location, struct error *error)
{
    const char *scheme_end = strstr(location, "://");

    if (scheme_end != NULL) {
        /* The rest of a URL may hold a password. */
        error_set(error, "there is no store of the kind \"%.*s\": give the path of a folder",
                  (int)(scheme_end - location), location);
        return NULL;
    }
    return rocksdb_store_open(location, error);
}
