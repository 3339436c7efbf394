/* What a heading says that its column could tell about whether an order is still unpaid. Shops
 * word these in too many ways to list, so headings are matched by their parts. */
#ifndef LAPSE_CLI_IMPORT_SIGNS_H
#define LAPSE_CLI_IMPORT_SIGNS_H

#include "cli/import/headings.h"

enum sign {
    SIGN_UNKNOWN,        /* Only its values can show. */
    SIGN_NONE,           /* A deadline, a method of payment, an invoice's status. */
    SIGN_ADDRESS,        /* City, Zip */
    SIGN_STATE,          /* Of the order or its payment. */
    SIGN_STATE_OR_PLACE, /* "State", which an address has too. */
    SIGN_SOME_STATE,     /* Of something that is not known. */
    SIGN_PAID_FLAG,      /* is_paid */
    SIGN_PAID,           /* A time of payment. */
    SIGN_CLOSED,         /* A time, a reason or a flag of cancelling. */
    SIGN_TRACE,  /* A sum paid, a transaction, a mere "Payment": some shops fill them beforehand. */
    SIGN_SEQUEL, /* What comes after payment, as a rule: a shipment, a refund. */
};

/* A sign for each heading. */
enum sign *signs_of(struct cells headings, struct arena *arena);

#endif
