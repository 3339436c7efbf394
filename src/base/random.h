/* Random numbers for tokens, ids and jitter, which must not repeat but need not be secret. */
#ifndef LAPSE_BASE_RANDOM_H
#define LAPSE_BASE_RANDOM_H

#include <stdint.h>

/* The same state gives the same sequence. */
struct random {
    uint64_t state;
};

/* Seeded by the operating system. */
struct random random_new(void);

uint64_t random_next(struct random *random);

/* From `low` to `high`, both included. */
int64_t random_between(struct random *random, int64_t low, int64_t high);

#endif
