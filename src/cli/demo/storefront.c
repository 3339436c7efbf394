#include "cli/demo/storefront.h"

#include <inttypes.h>

#include "api/access.h"
#include "base/clock.h"
#include "base/currency.h"
#include "base/json_writer.h"
#include "base/url.h"
#include "core/order/order.h"

#define VIEWER "you"

/* The files beside this one, which the build embeds. */
extern const unsigned char storefront_html[], storefront_css[], storefront_js[];
extern const size_t storefront_html_size, storefront_css_size, storefront_js_size;

static const struct page {
    const char *path, *content_type;
    const unsigned char *bytes;
    const size_t *size;
} pages[] = {
    {"/", "text/html; charset=utf-8", storefront_html, &storefront_html_size},
    {"/storefront.css", "text/css; charset=utf-8", storefront_css, &storefront_css_size},
    {"/storefront.js", "text/javascript; charset=utf-8", storefront_js, &storefront_js_size},
};

/* The page shows a refusal like any other result, so each of these answers 200 with lapse's own
 * reply. */

static void show_state(struct storefront *storefront, struct text nothing, struct buffer *out)
{
    struct shop *shop = storefront->shop;

    (void)nothing;
    json_open(out, '{');
    json_string(json_key(out, "console"), shop->remote.url);
    json_string(json_key(out, "currency"), TEXT(CURRENCY_DEFAULT));
    json_count(json_key(out, "decimals"), currency_decimals(TEXT(CURRENCY_DEFAULT)));
    json_raw(json_key(out, "sale"), shop_call(shop, "GET", TEXT_ABSENT, SHOP_SALE_PATH).body);
    json_raw(json_key(out, "mine"),
             shop_call(shop, "GET", TEXT_ABSENT, SHOP_SALE_PATH "/buyers/" VIEWER).body);
    json_close(out, '}');
}

static void buy(struct storefront *storefront, struct text sku, struct buffer *out)
{
    char id[32];

    for (size_t item = 0; item < SHOP_ITEM_COUNT; item++) {
        if (text_equal(sku, text_of(shop_items[item].sku))) {
            snprintf(id, sizeof id, VIEWER "-%" PRId64, ++storefront->orders_made);
            json_raw(out, shop_order(storefront->shop, id, VIEWER, item).body);
        }
    }
}

static void call_on_order(struct storefront *storefront, struct text id, const char *action,
                          struct text body, struct buffer *out)
{
    struct text number = id;

    if (text_is_name(id) && text_take(&number, TEXT(VIEWER "-"))) {
        json_raw(out, shop_call(storefront->shop, "POST", body, "/v1/orders/%.*s/%s", TEXT_ARGS(id),
                                action)
                          .body);
    }
}

static void pay(struct storefront *storefront, struct text id, struct buffer *out)
{
    call_on_order(storefront, id, "payments",
                  TEXT("{\"provider\":\"sandbox\",\"description\":\"Tea house flash sale\"}"), out);
}

static void cancel(struct storefront *storefront, struct text id, struct buffer *out)
{
    call_on_order(storefront, id, "cancel", TEXT("{}"), out);
}

static const struct service {
    const char *method, *path_start;
    void (*answer)(struct storefront *, struct text rest_of_path, struct buffer *out);
} services[] = {
    {"GET", "/state", show_state},
    {"POST", "/buy/", buy},
    {"POST", "/pay/", pay},
    {"POST", "/cancel/", cancel},
};

/* Writes nothing if there is no such thing. */
static void answer(struct storefront *storefront, struct exchange *exchange)
{
    struct text path, query;

    url_split(exchange->target, &path, &query);
    for (const struct page *page = pages; page < pages + COUNT_OF(pages); page++) {
        if (text_equal(exchange->method, TEXT("GET")) && text_equal(path, text_of(page->path))) {
            exchange->content_type = page->content_type;
            buffer_add(&exchange->reply, (struct text){(const char *)page->bytes, *page->size});
        }
    }
    for (size_t i = 0; i < COUNT_OF(services); i++) {
        struct text rest = path;
        if (text_equal(exchange->method, text_of(services[i].method)) &&
            text_take(&rest, text_of(services[i].path_start))) {
            services[i].answer(storefront, rest, &exchange->reply);
        }
    }
}

/* The same guard as a server without keys has, against pages from elsewhere. */
static bool is_local(const struct exchange *exchange)
{
    struct credentials credentials = {.host = headers_find(exchange->headers, "Host"),
                                      .origin = headers_find(exchange->headers, "Origin")};

    return access_identify(&(struct access){0}, &credentials, &(const struct key *){NULL},
                           &(struct verdict){0}) == OUTCOME_OK;
}

static void on_request(void *context, struct exchange *exchange)
{
    exchange->content_type = "application/json";
    exchange->extra_headers =
        TEXT("Cache-Control: no-store\r\nContent-Security-Policy: default-src 'self'; "
             "img-src 'self' data:; frame-ancestors 'none'\r\n");
    if (exchange->fault != HTTP_NO_FAULT) {
        exchange->status = 400;
    } else if (!is_local(exchange)) {
        exchange->status = 403;
    } else {
        answer(context, exchange);
        exchange->status = exchange->reply.size > 0 ? 200 : 404;
    }
    http_reply(exchange);
}

static void on_hurry(void *context, struct exchange *exchange)
{
    (void)context, (void)exchange; /* Nothing is ever kept waiting. */
}

static void on_nothing(void *context)
{
    (void)context;
}

bool storefront_open(struct storefront *storefront, struct shop *shop, uv_loop_t *loop,
                     int64_t port, struct error *error)
{
    struct http_settings settings = {
        .connections_max = 100, .body_bytes_max = KIB, .idle_ms = MINUTE_MS};
    struct http_handler handler = {storefront, on_request, on_hurry, on_nothing, on_nothing};

    uv_ip4_addr("127.0.0.1", (int)port, &settings.address.v4);
    *storefront = (struct storefront){shop, .server = http_listen(loop, &settings, handler, error)};
    return storefront->server != NULL;
}

void storefront_close(struct storefront *storefront)
{
    http_stop(storefront->server);
}

int storefront_port(const struct storefront *storefront)
{
    return ntohs(http_address(storefront->server).v4.sin_port);
}
