/* How often each value of a column was seen, in bounded memory: the first few by name, and the rest
 * together. A zeroed one is empty. */
#ifndef LAPSE_CLI_IMPORT_VALUE_COUNTS_H
#define LAPSE_CLI_IMPORT_VALUE_COUNTS_H

#include "base/buffer.h"

struct value_count {
    struct text value;
    int64_t count;
};

struct value_counts {
    VECTOR_OF(struct value_count) values;
    int64_t total;
};

void value_counts_add(struct value_counts *counts, struct text value, struct arena *arena);

/* Tell the user, as in: LABEL: 3 "paid", 1 blank, 20 other. */
void value_counts_say(const struct value_counts *counts, const char *label);

#endif
