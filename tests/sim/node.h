/* One server: the real space and payment op consumers, driven as engine.c and provider worker.c
 * drive them, with the faults of a machine. It crashes, freezes, falls behind, has its clock
 * stepped, and is started with an older file. Node 0 has the right one, but for a provider that it
 * may lack for a while if it is alone. */
#ifndef LAPSE_SIM_NODE_H
#define LAPSE_SIM_NODE_H

#include "teller.h"
#include "vault.h"

struct node {
    struct sim *sim;
    int number;
    bool up, retired;
    bool in_batch;
    size_t provider_count;
    int64_t life;                            /* How often it has started. */
    int64_t clock_error_ms, steady_start_ms; /* Its clocks, less the true ones. */

    int64_t glitch_ms; /* What is added to its wall clock until `glitch_until_ms`. */

    /* In true time. */
    int64_t wake_at_ms, busy_until_ms, lag_until_ms, glitch_until_ms;

    struct list inbox;
    struct line_to_vault line;
    struct runtime runtime;
    struct space space;
    struct teller tellers[PROVIDERS];
};

void nodes_start(struct sim *sim);
void nodes_stop(struct sim *sim);

/* Retire all but one, which then has nobody to cover for it and no reason to watch the head. */
void nodes_leave_one(struct sim *sim);

int64_t node_steady_ms(const struct node *node);

/* The time of day that it believes in, at this reading of its steady clock. */
int64_t node_believed_ms(const struct node *node, int64_t steady_ms);

void node_submit(struct node *node, struct job *job);
void node_wake(struct node *node);

/* The true time at which node_work() should next be called. */
int64_t node_next_ms(const struct node *node);
void node_work(struct node *node);

/* Returns once the rest of the world has gone on for a while. */
void node_freeze_in_batch(struct node *node);

#endif
