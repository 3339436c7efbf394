/* The demo's shop: its sale, and the calls that its parts make to the server. */
#ifndef LAPSE_CLI_DEMO_SHOP_H
#define LAPSE_CLI_DEMO_SHOP_H

#include "cli/client/remote.h"

#define SHOP_SALE      "demo"
#define SHOP_SALE_PATH "/v1/sales/" SHOP_SALE

/* The crowd fights over the first. There are enough of the second for the viewer to get one. */
enum {
    SHOP_SCARCE,
    SHOP_AMPLE,
    SHOP_ITEM_COUNT
};

struct shop_item {
    const char *sku, *name;
    int64_t price, sale_price;
};

extern const struct shop_item shop_items[SHOP_ITEM_COUNT];

struct shop {
    int64_t buyers, duration_ms, expires_in_ms;
    int64_t units[SHOP_ITEM_COUNT];

    struct remote remote;
    bool has_failed; /* After which no call is made. */
    struct error error;
};

/* Units in the warehouse at the start: more than the sale offers. */
int64_t shop_on_hand(const struct shop *shop, size_t item);

/* Stock the warehouse, and start the sale. */
void shop_open(struct shop *shop);

/* A refusal or a 404 is returned like a success; any other failure sets `has_failed`. The reply is
 * valid until the next call. */
struct reply shop_call(struct shop *shop, const char *method, struct text body, const char *path,
                       ...) PRINTF_LIKE(4, 5);

/* Order one unit, and queue for it if need be. */
struct reply shop_order(struct shop *shop, const char *id, const char *buyer, size_t item);

/* Visit every record of a list. `path` ends with '?' or '&'. */
void shop_walk(struct shop *shop, const char *path, bool (*take)(void *, struct text record),
               void *context);

#endif
