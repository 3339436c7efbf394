/* A subscription as a queue: its rules, joined to the event log and to its dead letters. Each
 * function runs inside a batch, and notifies the long polls that its change concerns.
 *
 * Invariant: an event in a window can always be read, from the log or from its dead letter. Pruning
 * stops at delivery_queue_floor(). */
#ifndef LAPSE_ENGINE_DELIVERY_QUEUE_H
#define LAPSE_ENGINE_DELIVERY_QUEUE_H

#include "core/subscription/dead_letter.h"
#include "engine/event_log.h"

/* Load and settle a subscription, write its dead letters, and continue any replay. The other
 * functions take a subscription for which this returned OK. */
enum outcome delivery_queue_open(struct batch *batch, struct text name,
                                 struct subscription **subscription, struct verdict *verdict);

/* Read an event of the window, from the log or its dead letter. False if the batch has failed. */
bool delivery_queue_read_event(struct batch *batch, const struct subscription *subscription,
                               const struct unacked *unacked, struct event_log_reader *reader,
                               struct event *event);

/* Turn the events that have run out of attempts into dead letters, while the batch has room. */
void delivery_queue_write_dead_letters(struct batch *batch, struct subscription *subscription);

void delivery_queue_report(struct batch *batch, struct subscription *subscription,
                           struct attempt *attempts, size_t count);

/* Replay one dead letter or, with `sequence` absent, all of them as the window has room. */
enum outcome delivery_queue_replay(struct batch *batch, struct subscription *subscription,
                                   int64_t sequence, struct verdict *verdict);

void delivery_queue_pause(struct batch *batch, struct subscription *subscription, bool paused);

/* Every subscription of the namespace, not settled. */
record_vector delivery_queue_all(struct batch *batch);

/* Read more of the log, so that the lag of these subscriptions counts only events that match their
 * filters. False if another batch is needed to finish. */
bool delivery_queue_count_lag(struct batch *batch, struct record *const *subscriptions,
                              size_t count);

/* The first event that any subscription still needs. */
int64_t delivery_queue_floor(struct batch *batch);

#endif
