/* Whether an order is still unpaid. A paid one that was taken over would expire, and the shop would
 * be told to cancel it. So an order is taken only if no column speaks against it, and what is not
 * understood becomes a question, which stops the import. */
#ifndef LAPSE_CLI_IMPORT_UNPAID_H
#define LAPSE_CLI_IMPORT_UNPAID_H

#include "cli/import/state_columns.h"

struct unpaid {
    struct intake *intake;
    struct state_columns columns;
    struct sighting unnamed;   /* Without --state: the first state that is not "pending". */
    struct sighting bare_code; /* The first number of --state that could be either column's. */
};

/* Judge the present row. An order's later rows may leave the state blank. */
bool unpaid_judge(struct unpaid *unpaid, bool is_first_row);

/* After the last row: say what was skipped and why, and ask the questions, as faults. */
void unpaid_finish(struct unpaid *unpaid);

#endif
