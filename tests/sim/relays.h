/* Each node's reader of the simulated outbox: it makes the rows' calls through the real rules, and
 * then settles the rows, if it lives that long and the database lets it. */
#ifndef LAPSE_SIM_RELAYS_H
#define LAPSE_SIM_RELAYS_H

#include "sim.h"

void relays_start(struct sim *sim);

#endif
