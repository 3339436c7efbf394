/* The watch on the simulated table: each node's passes and firings, through the real rules, and an
 * operator who pauses it. */
#ifndef LAPSE_SIM_WATCHERS_H
#define LAPSE_SIM_WATCHERS_H

#include "sim.h"

void watchers_start(struct sim *sim);

#endif
