/* The embedded store: RocksDB in a folder that one process owns. A commit is one write to its log
 * and one fdatasync. Its memory is capped, whatever the number of keys.
 *
 * Invariant: a folder that has lost an acknowledged commit is refused, and left unchanged. The
 * manifest detects the loss of a closed log, and the commit mark that of the newest. Closing the
 * store empties the logs. */
#ifndef LAPSE_STORE_ROCKSDB_H
#define LAPSE_STORE_ROCKSDB_H

#include "store/store.h"

/* Makes the folder if need be. NULL on failure, which includes another process having it. */
struct store *rocksdb_store_open(const char *folder, struct error *error);

/* A store that exists and is not in use, or else a checkpoint of one. Nothing in the folder is
 * changed, and a commit fails. */
struct store *rocksdb_store_inspect(const char *folder, struct error *error);
struct store *rocksdb_store_inspect_checkpoint(const char *folder, struct error *error);

/* Open an empty store, in a folder that holds none or only an unfinished restore. Until the restore
 * is finished, even after a crash, the other ways of opening it fail. */
struct store *rocksdb_store_start_restore(const char *folder, struct error *error);
bool rocksdb_store_finish_restore(struct store *store, struct error *error);

/* Whether a `store` setting is of this kind. */
bool rocksdb_is_location(const char *location);

/* Checkpoints are folders with this prefix, inside the store's. */
#define CHECKPOINT_PREFIX "checkpoint-"

/* Make a checkpoint of all that has been committed, out of hard links, and give its name. Earlier
 * ones that nobody is reading are removed, as they are at a start. This is the only function that
 * may be called from any thread. It does not delay commits. */
bool rocksdb_store_checkpoint(struct store *store, struct arena *arena, struct text *name,
                              struct error *error);

#endif
