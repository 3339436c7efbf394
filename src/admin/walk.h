/* Reading the whole of a store, a page at a time, through any driver. */
#ifndef LAPSE_ADMIN_WALK_H
#define LAPSE_ADMIN_WALK_H

#include "store/store.h"

/* Every key of a record lies between these. */
#define WALK_FIRST_KEY TEXT("\0")
#define WALK_END_KEY   TEXT("\xFF")

/* The arguments are valid only during the call. Returning false stops the walk. */
struct walker {
    bool (*head)(struct walker *walker, struct text space, struct store_head head,
                 struct error *error);
    bool (*row)(struct walker *walker, struct row row, struct error *error);
};

/* Pass a namespace's head to the walker, and then its rows in key order. They are one consistent
 * snapshot: the walk fails if anyone commits meanwhile. */
bool walk_space(struct store *store, struct text space, struct walker *walker, struct error *error);

#endif
