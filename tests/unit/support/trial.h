/* One seeded run of a shop beside its model. trial_commands.c makes up the requests, and
 * trial_checks.c compares what they left behind. */
#ifndef LAPSE_SUPPORT_TRIAL_H
#define LAPSE_SUPPORT_TRIAL_H

#include "support/model.h"
#include "support/request.h"

struct trial {
    struct shop *shop;
    struct model model;
    struct random random;
    int64_t events_read;
    int64_t *outcome_counts; /* By outcome; added to. */
};

static inline int64_t trial_between(struct trial *trial, int64_t low, int64_t high)
{
    return random_between(&trial->random, low, high);
}

static inline bool trial_one_in(struct trial *trial, int64_t count)
{
    return trial_between(trial, 1, count) == 1;
}

/* Submit a random request. Once the shop has decided it, the model must decide alike. */
void trial_ask(struct trial *trial);

/* Compare the store, the head and the new events with the model. What has been pruned must have
 * been past retention, and is then forgotten by the model too. */
void trial_check_state(struct trial *trial);

/* Compare some lists with the model. Nothing may be overdue. */
void trial_check_lists(struct trial *trial);

#endif
