/* The fields of an import of orders, and the headings that shops give them. */
#ifndef LAPSE_CLI_IMPORT_ORDER_FIELDS_H
#define LAPSE_CLI_IMPORT_ORDER_FIELDS_H

#include "cli/import/headings.h"

enum {
    ID,
    EXPIRES_AT,
    CREATED_AT,
    BUYER,
    SKU,
    QUANTITY,
    AMOUNT,
    LINE_AMOUNT,
    CURRENCY,
    TOPIC,
    DATA,
    ITEMS,
    PART_PAID,

    /* In this order, for order_charges.c. */
    CHARGES,
    SHIPPING,
    DISCOUNT,

    /* A file may have several of each. Unless they are chosen, they are found by heading_kinds().
     */
    STATE,
    PAID_AT,
    CLOSED_AT,
};

extern const struct headings order_fields;

/* Choose between fields that overlap, and require those that go together. */
bool order_fields_settle(struct headings *headings, struct cells row, struct error *error);

#endif
