/* A node's check-in: it stores its settings beside the other nodes', forgets those that have gone,
 * and brings the namespace in line with them all; see core/node.h. The one node of an embedded
 * store checks in only as it starts, and stores no record. */
#ifndef LAPSE_ENGINE_NODES_H
#define LAPSE_ENGINE_NODES_H

#include "core/node.h"
#include "engine/batch.h"

struct check_in {
    const struct node_record *self;
    bool starting, stopping;

    /* It has reached the store for long enough that every running node could have checked in. After
     * an outage of the store, all of them have been silent. */
    bool may_judge_silence;
};

/* Returns the disagreements, which live as long as the batch. A subscription that cannot be made
 * fails the batch. */
disagreement_vector nodes_check_in(struct batch *batch, struct check_in check_in);

/* The nodes whose settings count. */
node_vector nodes_all(struct batch *batch);

#endif
