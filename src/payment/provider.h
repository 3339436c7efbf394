/* A provider is a payment service at which trades are opened. Its driver only speaks the protocol:
 * it builds an HTTP call, and turns a reply or a notice into a result. The core decides what to
 * call, when, and what a result means for an order.
 *
 * Invariants:
 * - A driver never uses the network itself.
 * - `verify` runs on the network thread; `build_call`, `read` and `needs_refresh` on the provider
 *   worker's.
 * - A reply or notice that cannot be verified is never read as a payment or a close. */
#ifndef LAPSE_PAYMENT_PROVIDER_H
#define LAPSE_PAYMENT_PROVIDER_H

#include <stdatomic.h>

#include "base/buffer.h"
#include "base/config/settings.h"
#include "core/order/order.h"
#include "core/payment/trade.h"

/* A driver's own struct starts with this. It is zeroed, and lives in the configuration's arena. */
struct provider {
    const struct provider_driver *driver;
    const char *name;
    struct provider_policy policy;
    const char *base_url, *notify_url, *description;
    const char *proxy, *ca_file;
    const char *client_certificate_file, *client_key_file; /* For calls that ask for them. */
    int64_t timeout_ms, rate, refund_rate, concurrency;

    atomic_llong notices_accepted, notices_refused, calls_answered, calls_unknown;
    int64_t next_log_ms; /* When a refused notice may next be logged. */
};

/* A provider op, with all that a driver needs to build its call. The same op always gives the same
 * call, apart from its nonce and time, so that a provider can recognise a repeat. */
struct provider_request {
    enum op_kind kind;
    struct text trade_id, currency;
    int64_t amount; /* The trade's, or what was paid. */

    /* For a trade. */
    struct text description, topic, scheme;
    int64_t created_at_ms, expires_at_ms;

    /* For a refund. */
    struct text transaction_id, reference;
    int64_t refund_amount;

    int variant; /* Copied from its call, for `read`. */
};

struct provider_call {
    struct text path; /* After the base URL, with any query. */
    struct text body; /* Absent for a GET. */
    VECTOR_OF(const char *) headers;
    bool with_client_certificate;
    int variant; /* Which form a driver chose, if it has several for this call. */
};

/* A reply or a notice. Nothing in it can be trusted until it is verified. */
struct provider_message {
    int status;
    struct text headers; /* Each name and each value is followed by a NUL. */
    struct text body;
    int64_t received_at_ms;
};

/* The HTTP replies to a notice. */
struct notice_replies {
    const char *content_type, *accepted, *refused;
};

struct provider_driver {
    size_t size;                    /* Of its struct. */
    const struct setting *settings; /* Its own, with offsets into that struct. */
    const char *base_url;           /* NULL for the sandbox, which makes no calls. */
    struct provider_policy policy;  /* Its limits, and the defaults of the settings. */
    struct notice_replies notice_replies;

    /* Check the settings and read the keys. `close` is called whatever the result. */
    bool (*configure)(struct provider *provider, const struct section *section, struct arena *arena,
                      struct error *error);
    void (*close)(struct provider *provider);

    /* The results of these three borrow from the arena and the message. */
    void (*build_call)(struct provider *provider, const struct provider_request *request,
                       int64_t now_ms, struct provider_call *call, struct arena *arena);
    struct provider_result (*read)(struct provider *provider,
                                   const struct provider_request *request,
                                   const struct provider_message *reply, struct arena *arena);

    /* Checks the signature, the merchant and the age. UNKNOWN, with the cause, is a refusal. */
    struct provider_result (*verify)(struct provider *provider,
                                     const struct provider_message *notice, struct arena *arena);

    /* Optional: whether to run an OP_REFRESH now. */
    bool (*needs_refresh)(struct provider *provider, int64_t steady_ms);

    /* Only for the sandbox: the HTML page at which a trade is paid. Runs on the engine's thread. */
    void (*write_page)(const struct provider *provider, const struct trade *trade,
                       const struct order *order, int64_t now_ms, struct buffer *out);
};

/* Make a provider from a [provider NAME] section. NULL on failure. */
struct provider *provider_open(const struct section *section, struct arena *arena,
                               struct error *error);
void provider_close(struct provider *provider);

static inline bool provider_is_real(const struct provider *provider)
{
    return provider->driver->base_url != NULL;
}

/* A trade's id is a hash of its namespace's name and then random digits, so that a notice can be
 * routed to its namespace. */
#define TRADE_TAG_BYTES 8
#define TRADE_ID_BYTES  32

struct text provider_trade_tag(struct text space, struct arena *arena);
struct text provider_new_trade_id(struct text space, struct arena *arena);

extern const struct provider_driver wechat_v2_driver, wechat_v3_driver, alipay_driver,
    sandbox_driver;

#endif
