/* The report that ends the demo. It counts the orders one by one, and checks them against the
 * sale's figures, the stock's, and what the buyers were told. */
#ifndef LAPSE_CLI_DEMO_REPORT_H
#define LAPSE_CLI_DEMO_REPORT_H

#include "cli/demo/crowd.h"

/* Print it. False if anything does not add up. */
bool report_print(struct shop *shop, const struct crowd *crowd);

#endif
