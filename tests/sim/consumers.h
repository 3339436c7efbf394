/* The readers of the event log: workers that lease events from subscriptions, and may refuse them
 * or die; an operator who replays dead letters; and a follower of the log itself. */
#ifndef LAPSE_SIM_CONSUMERS_H
#define LAPSE_SIM_CONSUMERS_H

#include "audit.h"

void consumers_start(struct sim *sim);

/* Whether the subscription with this number has asked for such events. */
bool consumers_want(int subscription, const struct told_event *event);

/* The event must be the one that is durable under its number, with the same id. */
void consumers_recognise(struct sim *sim, const struct event *event);

#endif
