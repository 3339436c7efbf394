/* A namespace's status, for readiness and metrics. It holds no pointers, so a copy can be read on
 * another thread, and while the store is down. */
#ifndef LAPSE_ENGINE_REPORT_H
#define LAPSE_ENGINE_REPORT_H

#include "base/histogram.h"
#include "core/subscription/subscription.h"
#include "core/txn/limits.h"
#include "engine/format.h"

struct subscription_report {
    char name[NAME_BYTES_MAX + 1];
    int64_t lag, in_flight, delivered, dead, paused, failing, last_error_at_s;
};

struct space_report {
    bool ready; /* Its last batch succeeded. */
    struct head head;
    int64_t clock_step_ms; /* A step of the wall clock that is not accepted yet. */
    int64_t jobs_waiting, polls_waiting, batches_failed;
    struct histogram lateness_us, commit_us, batch_jobs;
    size_t subscription_count;
    struct subscription_report subscriptions[SUBSCRIPTIONS_MAX];
};

/* NULL if the report does not have this subscription. */
struct subscription_report *report_find(struct space_report *report, struct text name);

/* False if the report does not have this subscription yet. */
bool report_update(struct space_report *report, const struct totals *totals,
                   const struct subscription *subscription);

void report_replace(struct space_report *report, const struct totals *totals,
                    struct record *const *subscriptions, size_t count);

#endif
