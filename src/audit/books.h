/* Double-entry books for any number of accounts, in bounded memory.
 *
 * The first accounts to be named are kept in a table. Postings to the others go to temporary files,
 * chosen by a hash of the name, and each file is later balanced as books of its own. */
#ifndef LAPSE_AUDIT_BOOKS_H
#define LAPSE_AUDIT_BOOKS_H

#include "base/error.h"
#include "base/text.h"

enum side {
    SIDE_STORED,  /* What a counter or an index says. */
    SIDE_DERIVED, /* What the records that it is about say. */
    SIDE_COUNT
};

struct column {
    int64_t postings, sum, max;
};

struct account {
    struct text name;
    struct column sides[SIDE_COUNT];
};

typedef void account_reader(void *context, const struct account *account);

struct books *books_new(size_t accounts_in_memory_max);
void books_free(struct books *books);

/* A failure is kept for books_balance() to report. */
void books_post(struct books *books, struct text name, enum side side, int64_t amount);

/* Show each account once, in no particular order. After this the books can only be freed. */
bool books_balance(struct books *books, account_reader *read, void *context, struct error *error);

#endif
