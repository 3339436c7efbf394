/* How the embedded store sets RocksDB up: for small values at random keys, in bounded memory, with
 * commits that do not wait for its background work. */
#ifndef LAPSE_STORE_ROCKSDB_OPTIONS_H
#define LAPSE_STORE_ROCKSDB_OPTIONS_H

#include <rocksdb/c.h>

/* The caller destroys them. */
rocksdb_options_t *rocks_options_new(void);

#endif
