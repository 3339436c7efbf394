/* The embedded store: RocksDB in a folder that one process owns. A commit is one write to its log
 * and one fdatasync. Its memory is capped, whatever the number of keys.
 *
 * A folder that lacks a commit which was reported is refused, and left as it is. The manifest lists
 * the closed logs, and the commit mark covers the newest. Closing the store empties the logs. */
#ifndef LAPSE_STORE_ROCKSDB_H
#define LAPSE_STORE_ROCKSDB_H

#include "store/store.h"

/* Makes the folder if need be. NULL on failure, which includes another process having it. */
struct store *rocksdb_store_open(const char *folder, struct error *error);

/* A store that exists and is not in use, or else a checkpoint of one. Nothing in the folder is
 * changed, and a commit fails. */
struct store *rocksdb_store_inspect(const char *folder, struct error *error);
struct store *rocksdb_store_inspect_checkpoint(const char *folder, struct error *error);

/* An empty store, in a folder that holds none or only an unfinished one. Until it is finished,
 * whatever happens, the other ways of opening it refuse. */
struct store *rocksdb_store_start_restore(const char *folder, struct error *error);
bool rocksdb_store_finish_restore(struct store *store, struct error *error);

/* Whether a `store` setting is of this kind. */
bool rocksdb_is_location(const char *location);

/* Checkpoints are folders with this prefix, inside the store's. */
#define CHECKPOINT_PREFIX "checkpoint-"

/* Freeze all that has been committed into a new checkpoint, made of hard links, and give its name.
 * Earlier ones that nobody is reading are removed, as they are at a start. This alone may be called
 * from any thread, and it does not hold up commits. */
bool rocksdb_store_checkpoint(struct store *store, struct arena *arena, struct text *name,
                              struct error *error);

#endif
