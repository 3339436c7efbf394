/* Classifies a heading by what its column can tell about whether an order is still unpaid. Shops
 * word these in too many ways to list, so headings are matched by their parts. */
#ifndef LAPSE_CLI_IMPORT_HEADING_KIND_H
#define LAPSE_CLI_IMPORT_HEADING_KIND_H

#include "cli/import/headings.h"

enum heading_kind {
    HEADING_UNKNOWN,        /* Only its values can show. */
    HEADING_IRRELEVANT,     /* A deadline, a method of payment, an invoice's status. */
    HEADING_ADDRESS,        /* City, Zip */
    HEADING_STATE,          /* Of the order or its payment. */
    HEADING_STATE_OR_PLACE, /* "State", which an address has too. */
    HEADING_OTHER_STATE,    /* Of something that is not known. */
    HEADING_PAID_FLAG,      /* is_paid */
    HEADING_PAID,           /* A time of payment. */
    HEADING_CLOSED,         /* A time, a reason or a flag of cancelling. */
    HEADING_PAYMENT_DETAIL, /* A sum paid, a transaction, a mere "Payment": some shops fill them
                               beforehand. */
    HEADING_AFTER_PAYMENT,  /* What comes after payment, as a rule: a shipment, a refund. */
};

/* An array with the kind of each heading. */
enum heading_kind *heading_kinds(struct cells headings, struct arena *arena);

#endif
