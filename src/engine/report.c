#include "engine/report.h"

static struct subscription_report report_of(const struct totals *totals,
                                            const struct subscription *subscription)
{
    struct subscription_report report = {
        .lag = subscription_lag(totals, subscription),
        .in_flight = (int64_t)subscription->window.count,
        .delivered = subscription->delivered,
        .dead = subscription->dead,
        .paused = subscription->paused,
        .failing = subscription->failing,
        .last_error_at_s = number_or(subscription->last_error_at_ms, 0) / SECOND_MS,
    };

    memcpy(report.name, subscription->record.id.at,
           MIN(subscription->record.id.size, NAME_BYTES_MAX));
    return report;
}

struct subscription_report *report_find(struct space_report *report, struct text name)
{
    for (size_t i = 0; i < report->subscription_count; i++) {
        if (text_equal(text_of(report->subscriptions[i].name), name)) {
            return &report->subscriptions[i];
        }
    }
    return NULL;
}

bool report_update(struct space_report *report, const struct totals *totals,
                   const struct subscription *subscription)
{
    struct subscription_report *found = report_find(report, subscription->record.id);

    if (found != NULL) {
        *found = report_of(totals, subscription);
    }
    return found != NULL;
}

void report_replace(struct space_report *report, const struct totals *totals,
                    struct record *const *subscriptions, size_t count)
{
    report->subscription_count = MIN(count, SUBSCRIPTIONS_MAX);
    for (size_t i = 0; i < report->subscription_count; i++) {
        report->subscriptions[i] = report_of(totals, (const struct subscription *)subscriptions[i]);
    }
}
