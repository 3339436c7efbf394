/* A small file in the embedded store's folder that holds the RocksDB sequence number of the last
 * commit. RocksDB cannot tell a newest log that was cut short from one whose last write never
 * finished; comparing with the mark can.
 *
 * Invariant: the mark is written only after the commit is durable, so an intact store is never
 * behind it. It is not synced with each commit, so after a power loss it may be behind the
 * store. */
#ifndef LAPSE_STORE_COMMIT_MARK_H
#define LAPSE_STORE_COMMIT_MARK_H

#include <stdbool.h>
#include <stdint.h>

#define COMMIT_MARK_NAME "LAST-COMMIT"

/* `folder` and `mark` are descriptors. Each function leaves the cause of a failure in errno. */

/* A mark that is missing, empty or torn reads as 0. */
bool commit_mark_read(int folder, uint64_t *sequence);

/* Make or replace the mark, durably. Returns its descriptor, which the caller closes, or -1. */
int commit_mark_open(int folder, uint64_t sequence);

bool commit_mark_write(int mark, uint64_t sequence);

#endif
