/* Whether an order is still unpaid. A paid one that was taken over would expire, and the shop would
 * be told to cancel it. So an order is taken only if no column says that it is paid or closed. A
 * value that is not understood is a doubt, which stops the import until a flag settles it. */
#ifndef LAPSE_CLI_IMPORT_UNPAID_H
#define LAPSE_CLI_IMPORT_UNPAID_H

#include "cli/import/state_columns.h"

struct unpaid {
    struct row_reader *reader;
    struct state_columns columns;
    struct first_seen unnamed;   /* Without --state: the first state that is not "pending". */
    struct first_seen bare_code; /* The first number of --state that could be either column's. */
};

/* Whether the current row is of an unpaid order. An order's later rows may leave the state blank.
 */
bool unpaid_check_row(struct unpaid *unpaid, bool is_first_row);

/* After the last row: say what was skipped and why, and report each doubt as an error. */
void unpaid_finish(struct unpaid *unpaid);

#endif
