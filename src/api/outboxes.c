/* /v1/outboxes. An outbox is declared only in the configuration. */
#include "api/routes.h"
#include "core/source/outbox.h"

/* clang-format off */
static const struct field list_fields[] = {PAGE_FIELDS};

static const struct route routes[] = {
    {"GET", "/v1/outboxes", ROLE_READ, "listOutboxes", "List outboxes", .command = "outboxes list",
     .request = {SHAPE(struct listing_query, list_fields)}, .kind = &outbox_kind, .ok = "By name.",
     .list = listing_of_outboxes, .plural = "outboxes"},

    {"GET", "/v1/outboxes/{name}", ROLE_READ, "getOutbox", "Read an outbox", .command = "outboxes show",
     BY_ID("name", "The outbox's name."), .kind = &outbox_kind, .ok = "The outbox."},
};
/* clang-format on */

const struct route_table outbox_routes = {ROUTES(routes), .tag = "Outboxes",
                                          .doc = "Calls from the shop's own transactions."};
