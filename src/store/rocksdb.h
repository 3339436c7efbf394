/* The embedded store: RocksDB in a folder that one process owns. A commit is one write to its log
 * and one fdatasync. Its memory is capped, whatever the number of keys. */
#ifndef LAPSE_STORE_ROCKSDB_H
#define LAPSE_STORE_ROCKSDB_H

#include "store/store.h"

/* Makes the folder if need be. NULL on failure, which includes another process having it. */
struct store *rocksdb_store_open(const char *folder, struct error *error);

#endif
