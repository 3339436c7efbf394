/* The readers of the event log: workers that lease events from subscriptions, and may refuse them
 * or die; an operator who replays dead letters; and a follower of the log itself. */
#ifndef LAPSE_SIM_CONSUMERS_H
#define LAPSE_SIM_CONSUMERS_H

#include "audit.h"
#include "core/node.h"

void consumers_start(struct sim *sim);

/* Add the pushed subscription, if the run has one, to a node's settings. */
void consumers_configure(struct sim *sim, bool narrow, struct node_settings *settings);

/* A description of what is still undelivered behind poison events, or NULL. */
const char *consumers_unfinished(struct sim *sim);

/* Whether the subscription with this number has asked for such events. */
bool consumers_want(int subscription, const struct tracked_event *event, bool narrow);
bool consumers_is_poison(const struct sim *sim, int subscription, enum event_type type);

/* The event must be the one that is durable under its number, with the same id. */
void consumers_recognise(struct sim *sim, const struct event *event);

#endif
