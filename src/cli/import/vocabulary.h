/* The words that shops put in cells, and what they mean. A word matches whole, in any case, and
 * with or without its spaces, dashes and underscores. */
#ifndef LAPSE_CLI_IMPORT_VOCABULARY_H
#define LAPSE_CLI_IMPORT_VOCABULARY_H

#include "base/arena.h"

enum meaning {
    MEANS_UNKNOWN,
    MEANS_UNPAID,  /* unpaid, 待付款 */
    MEANS_OPEN,    /* new, open: not closed, and silent about payment. */
    MEANS_SETTLED, /* paid, cancelled */
    MEANS_LATER,   /* shipped, closed: past payment if said of an order, but said of much else. */
};

/* Of a state. In a phrase such as 买家已付款，等待卖家发货, the start decides. */
enum meaning vocabulary_meaning(struct text state);

/* What stands in an empty cell: -, N/A, null. Also true of an absent text. */
bool vocabulary_is_placeholder(struct text value);

/* Whether a time, a sum, a flag or a reason says that its event has not happened: a placeholder, a
 * zero, a zero date, "no" or 订单未关闭. */
bool vocabulary_is_nothing(struct text value);

/* In the place of a count: "not stocked", and "sold out". */
bool vocabulary_is_uncounted(struct text value);
bool vocabulary_is_sold_out(struct text value);

/* In the place of a price of shipping. */
bool vocabulary_is_free(struct text value);

/* 1 for yes, true or 是; 0 for their opposites; else ABSENT. */
int64_t vocabulary_yes_or_no(struct text value);

/* 分, cents. */
bool vocabulary_is_minor_unit(struct text unit);

/* Take one byte from a text that is not empty. A full-width character, as a Chinese keyboard types
 * in ｐａｉｄ or １９．９, is taken whole and gives its ASCII form: U+FF01 to U+FF5E are '!' to
 * '~'. */
unsigned char vocabulary_take_byte(struct text *text);

/* Whether two words are the same but for case, width, spaces, dashes, underscores, and a full stop
 * or a colon at the end. */
bool vocabulary_reads_as(struct text a, struct text b);

/* A word in lower case and without those, as a C string. */
const char *vocabulary_normalise(struct text word, struct arena *arena);

#endif
