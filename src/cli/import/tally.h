/* How often each value of a column was seen, in bounded memory: the first few by name, and the rest
 * together. A zeroed tally is empty. */
#ifndef LAPSE_CLI_IMPORT_TALLY_H
#define LAPSE_CLI_IMPORT_TALLY_H

#include "base/buffer.h"

struct tallied {
    struct text value;
    int64_t count;
};

struct tally {
    VECTOR_OF(struct tallied) values;
    int64_t total;
};

void tally_add(struct tally *tally, struct text value, struct arena *arena);

/* Tell the user, as in: LABEL: 3 "paid", 1 blank, 20 other. */
void tally_say(const struct tally *tally, const char *label);

#endif
