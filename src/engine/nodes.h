/* A node's check-in: it stores its settings beside those of the other nodes, deletes the records of
 * nodes that have gone, and applies the merged settings to the namespace; see core/node.h. The one
 * node of an embedded store checks in only at its start and when its settings change, and stores no
 * record. */
#ifndef LAPSE_ENGINE_NODES_H
#define LAPSE_ENGINE_NODES_H

#include "core/node.h"
#include "engine/batch.h"

struct check_in {
    const struct node_record *self;
    bool starting, stopping;

    /* This node has been connected for long enough that every running node could have checked in.
     * Just after an outage of the store, all of them look silent. */
    bool may_expire_silent;
};

/* Returns the disagreements, which live as long as the batch. A subscription that cannot be made
 * fails the batch. */
disagreement_vector nodes_check_in(struct batch *batch, struct check_in check_in);

/* The stored records of the nodes. They live as long as the batch. */
node_vector nodes_all(struct batch *batch);

#endif
