/* The one store that the nodes share, and each node's line to it.
 *
 * It does the worst that store.h allows. There is no lock, as if every lock timed out at once, so
 * only the token keeps two nodes apart. A commit that fails may be lost, may land later, or may be
 * visible and yet be undone by a loss of power, until a commit on top of it is acknowledged. The
 * audit is shown each commit at the moment that it becomes durable. */
#ifndef LAPSE_SIM_VAULT_H
#define LAPSE_SIM_VAULT_H

#include "sim.h"
#include "store/store.h"

#define SPACE_NAME TEXT("default")

struct line_to_vault {
    struct store store;
    struct sim *sim;
    struct node *node;
    bool lagging; /* Batches are shown no deadlines, as if the sweep were far behind. */

    /* Of the last batch. */
    struct arena *arena;
    struct store_head head;
    int64_t began_at_ms; /* By the node's steady clock. */
    bool lagged, stingy;
    bool on_sand; /* What it read is not durable. */
};

struct vault *vault_new(struct sim *sim);
void vault_free(struct vault *vault);

void vault_connect(struct line_to_vault *line, struct sim *sim, struct node *node);

/* Whether the node takes the store for a shared one, and so watches its head. */
void vault_share(struct line_to_vault *line, bool shared);

/* Whether this is the token of the last commit, and that commit is durable. */
bool vault_is_at(const struct vault *vault, uint64_t token);

/* `lapse verify` must find no difference. It checks the indexes, which our own audit does not. */
void vault_verify(struct vault *vault);

/* The key of a row that should not last for ever; absent if there is none. */
struct text vault_key_to_prune(const struct vault *vault);

#endif
