/* The server's open stores, and how many namespaces use each.
 *
 * A folder is opened once, and stays open until the end. A database gets a connection, and so a
 * thread, for each namespace until its pool is full, so that one which waits for its lock holds up
 * few others. A connection is closed with its last namespace. */
#ifndef LAPSE_SERVER_STORES_H
#define LAPSE_SERVER_STORES_H

#include "base/list.h"
#include "store/store.h"

struct stores {
    struct list open;
    struct store *embedded; /* NULL until a namespace uses the folder. */
};

void stores_init(struct stores *stores);

/* A store for one more namespace. NULL on failure. */
struct store *stores_take(struct stores *stores, const char *location, struct error *error);

/* Once the engine no longer has that namespace. */
void stores_give_back(struct stores *stores, const struct store *store);

void stores_close(struct stores *stores);

/* Reach a database on a connection of its own, and count the events that a namespace has ever had
 * there: ABSENT if it has no data there. It commits nothing. */
bool stores_probe(const char *location, struct text space, int64_t *events_made,
                  struct error *error);

#endif
