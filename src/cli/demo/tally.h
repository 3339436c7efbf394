/* The demo's last word: the orders, counted one by one, against the sale's figures, the stock's,
 * and what the buyers were told. */
#ifndef LAPSE_CLI_DEMO_TALLY_H
#define LAPSE_CLI_DEMO_TALLY_H

#include "cli/demo/crowd.h"

/* Print it. False if anything does not add up. */
bool tally_print(struct shop *shop, const struct crowd *crowd);

#endif
