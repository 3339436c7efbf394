/* Deadlines in the store. Those that a batch sets are sorted, and neighbours packed into one value
 * under the time of the earliest. The head bounds each lane, so that nothing is read until
 * something is due, and no scan passes over what was deleted before. */
#ifndef LAPSE_ENGINE_DEADLINES_H
#define LAPSE_ENGINE_DEADLINES_H

#include "engine/batch.h"

typedef VECTOR_OF(struct deadline) deadline_vector;

struct unpacked {
    enum lane lane;
    struct lane_bound place;
    deadline_vector deadlines;
};

/* False if the pack is damaged. */
bool deadlines_read(const struct pack *pack, struct arena *arena, struct unpacked *unpacked);

/* Look at a slice of the lane's records whose times are `due_by_ms` or earlier. */
void deadlines_fire(struct batch *batch, enum lane lane, int64_t due_by_ms);

/* Turn the txn's deadlines into packs. */
void deadlines_seal(struct batch *batch);

#endif
