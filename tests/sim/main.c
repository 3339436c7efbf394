/* lapse_sim [--trace] FIRST_SEED [COUNT]: see docs/testing.md. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/log.h"
#include "sim.h"

/* This many seeds are enough to reach every fault and every coverage point. */
#define THOROUGH_SEEDS 100

#define X(name, words) words,
static const char *const fault_words[FAULT_COUNT] = {FAULTS(X)};
static const char *const coverage_words[COVER_COUNT] = {COVERAGE(X)};
#undef X

/* Returns whether all came up. */
static bool print_counts(const int64_t *counts, const char *const *words, size_t count)
{
    bool all = true;

    for (size_t i = 0; i < count; i++) {
        printf("%12" PRId64 " %s\n", counts[i], words[i]);
        all &= counts[i] > 0;
    }
    return all;
}

int main(int argc, char **argv)
{
    bool tracing = argc > 1 && strcmp(argv[1], "--trace") == 0;
    int given = argc - 1 - tracing;
    int64_t first = 0, count = 1;
    struct counters counters = {0};

    argv += 1 + tracing;
    if (given < 1 || given > 2 || !text_to_integer(text_of(argv[0]), &first) ||
        (given == 2 && !text_to_integer(text_of(argv[1]), &count)) || first < 0 || count < 1) {
        fputs("usage: lapse_sim [--trace] FIRST_SEED [COUNT]\n", stderr);
        return 2;
    }
    log_configure(LOG_ERROR + 1, LOG_TEXT); /* No logs: the failures are injected. */
    for (uint64_t seed = (uint64_t)first; seed - (uint64_t)first < (uint64_t)count; seed++) {
        printf("seed %" PRIu64 " history %016" PRIx64 "\n", seed,
               sim_run(seed, tracing, &counters));
        fflush(stdout); /* So that a sanitizer's report is known to be of the next seed. */
    }
    bool all = print_counts(counters.faults, fault_words, FAULT_COUNT);
    all &= print_counts(counters.covered, coverage_words, COVER_COUNT);
    if (!all && count >= THOROUGH_SEEDS) {
        puts("Something above never came up: the workload no longer reaches it.");
        return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
