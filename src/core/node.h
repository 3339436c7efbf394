/* The nodes that serve a namespace, and the merge of their settings.
 *
 * Nodes may run with different configuration files, as during a rollout. So each stores the
 * settings that decide what is kept, and the namespace follows their merge.
 *
 * Invariants of the merge:
 * - Its retention is at least as long as every node's.
 * - Its filter for a subscription matches every event that any node would deliver.
 * - It has every provider that any node can call. */
#ifndef LAPSE_CORE_NODE_H
#define LAPSE_CORE_NODE_H

#include "core/subscription/subscription.h"

#define NODE_CHECK_IN_MS (30 * SECOND_MS)

/* A node's settings count for this long after it was last seen, which covers a restart. */
#define NODE_SILENCE_MS_MAX (5 * MINUTE_MS)

struct node_settings {
    struct retention retention;
    text_vector providers;
    VECTOR_OF(struct subscription_put) subscriptions;
};

/* Its id is random, and new whenever the node starts to serve the namespace. */
struct node_record {
    struct record record;
    struct text host;
    int64_t pid;
    int64_t seen_at_ms;
    bool stopped; /* It shut down cleanly. */
    struct node_settings settings;
};

extern const struct kind node_kind;
extern const struct shape node_shape;

typedef VECTOR_OF(const struct node_record *) node_vector;

struct disagreement {
    struct text subscription; /* Absent for a setting of the namespace. */
    const char *setting;
};

typedef VECTOR_OF(struct disagreement) disagreement_vector;

/* The declared subscription of this name, or NULL. */
const struct subscription_put *node_subscription(const struct node_settings *settings,
                                                 struct text name);

bool node_has_provider(const struct node_settings *settings, struct text name);

/* A copy that borrows nothing. */
struct node_settings node_settings_copy(const struct node_settings *settings, struct arena *arena);

/* The order of the providers and subscriptions does not matter. */
bool node_settings_equal(const struct node_settings *a, const struct node_settings *b);

/* The merge of the nodes' settings. It is allocated in `arena`, and borrows the nodes' texts. */
struct node_settings node_merge(node_vector nodes, struct arena *arena);

/* The settings that differ among the nodes that have not stopped. */
disagreement_vector node_disagreements(node_vector nodes, struct arena *arena);

#endif
