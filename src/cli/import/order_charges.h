/* An order's shipping, discount and other charges.
 *
 * An amount in the file is the whole that is to be paid, so beside one the charges only explain it,
 * and one that cannot be read is reported and left out. Without an amount they are added to the
 * items' prices, and then it is a fault. */
#ifndef LAPSE_CLI_IMPORT_ORDER_CHARGES_H
#define LAPSE_CLI_IMPORT_ORDER_CHARGES_H

#include "cli/import/order_rows.h"

/* Take the current row's charges into the draft. Later rows repeat them, or leave them blank. */
void order_charges_read(struct order_rows *rows);

/* The draft's charges, in its arena. */
charge_vector order_charges_of(struct draft *draft);

#endif
