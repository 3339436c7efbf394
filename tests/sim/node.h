/* One server: the real namespace and op consumers, driven as the engine and the provider workers
 * drive them, with the faults of a machine. It crashes, freezes, falls behind, has its clock
 * stepped, and is started with an older configuration. Node 0 always has the current one, except
 * that it may lack a provider for a while if it is the only node. */
#ifndef LAPSE_SIM_NODE_H
#define LAPSE_SIM_NODE_H

#include "sim_store.h"
#include "sim_worker.h"

struct node {
    struct sim *sim;
    int number;
    bool up, retired;
    bool in_batch;
    size_t provider_count;
    int64_t incarnation;                     /* How often it has started. */
    int64_t clock_error_ms, steady_start_ms; /* Its clocks, less the true ones. */

    int64_t glitch_ms; /* What is added to its wall clock until `glitch_until_ms`. */

    /* In true time. */
    int64_t wake_at_ms, busy_until_ms, lag_until_ms, glitch_until_ms;

    struct list inbox;
    struct store_connection connection;
    struct runtime runtime;
    struct space space;
    struct sim_worker workers[PROVIDERS];
};

void nodes_start(struct sim *sim);
void nodes_stop(struct sim *sim);

/* Stop every node but node 0, which must then finish the work alone. */
void nodes_leave_one(struct sim *sim);

/* Move every clock ahead, as if the whole world had been suspended. */
void nodes_skip(struct sim *sim, int64_t duration_ms);

static inline bool node_runs_as(const struct node *node, int64_t incarnation)
{
    return node->up && node->incarnation == incarnation;
}

int64_t node_steady_ms(const struct node *node);

/* The time of day that the node uses, at this reading of its steady clock. */
int64_t node_time_ms(const struct node *node, int64_t steady_ms);

void node_submit(struct node *node, struct job *job);
void node_wake(struct node *node);

/* The true time at which node_work() should next be called. */
int64_t node_next_ms(const struct node *node);
void node_work(struct node *node);

/* Returns after the rest of the simulation has advanced for a while. */
void node_freeze_in_batch(struct node *node);

#endif
