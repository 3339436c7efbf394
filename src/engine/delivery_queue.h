/* Subscriptions at work: their rules joined to the event log and to their dead letters. Each
 * function is a rule for a batch, and wakes the long polls that its change concerns. */
#ifndef LAPSE_ENGINE_DELIVERY_QUEUE_H
#define LAPSE_ENGINE_DELIVERY_QUEUE_H

#include "core/subscription/dead_letter.h"
#include "engine/event_log.h"

/* Load and settle a subscription, move its doomed events to dead letters, and go on with a replay.
 * The rest take what this has given with OK. */
enum outcome delivery_queue_open(struct batch *batch, struct text name,
                                 struct subscription **subscription, struct verdict *verdict);

/* Read an event of the window, from the log or its dead letter. False if the batch has failed. */
bool delivery_queue_read_event(struct batch *batch, const struct subscription *subscription,
                               const struct unacked *unacked, struct event_log_reader *reader,
                               struct event *event);

/* Move doomed events to dead letters, as far as the batch has room. */
void delivery_queue_bury(struct batch *batch, struct subscription *subscription);

void delivery_queue_report(struct batch *batch, struct subscription *subscription,
                           struct attempt *attempts, size_t count);

/* One dead letter or, with `sequence` absent, all of them as the window has room. */
enum outcome delivery_queue_replay(struct batch *batch, struct subscription *subscription,
                                   int64_t sequence, struct verdict *verdict);

void delivery_queue_pause(struct batch *batch, struct subscription *subscription, bool paused);

/* Every subscription of the namespace, not settled. */
record_vector delivery_queue_all(struct batch *batch);

/* Read on in the log, so that the lag of these subscriptions has only their own events. False if
 * that takes more than one batch. */
bool delivery_queue_count_lag(struct batch *batch, struct record *const *subscriptions,
                              size_t count);

/* The first event that any subscription still needs. */
int64_t delivery_queue_floor(struct batch *batch);

#endif
