/* Locking a data folder, and the few file operations on it that RocksDB does not do. */
#ifndef LAPSE_STORE_FOLDER_H
#define LAPSE_STORE_FOLDER_H

#include "base/arena.h"
#include "base/error.h"

/* Make `path` and its parents durably if they are missing, and lock it against other processes.
 * Returns a descriptor that holds the lock until it is closed, or -1 on failure. */
int folder_claim(const char *path, struct error *error);

/* The same for a folder that must exist, with a lock that other readers may share. */
int folder_share(const char *path, struct error *error);

/* Whether some process holds its exclusive lock. */
bool folder_is_claimed(const char *path);

/* Whether that much can be written in a claimed folder now. If not, errno says why. */
bool folder_has_room(int folder, size_t bytes);

/* The names in a folder that match a shell pattern; none if it cannot be read. */
text_vector folder_list(const char *path, const char *pattern, struct arena *arena);

/* Remove a folder of plain files, unless a process has claimed or shared it. */
void folder_discard(const char *path);

#endif
