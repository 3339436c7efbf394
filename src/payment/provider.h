/* A provider is a payment service that trades are opened at. Its driver only speaks the protocol,
 * and does no I/O: it words a call, and reads a reply or a notice as a result. What to call, when,
 * and what a result means for an order are the core's business.
 *
 * `verify` runs on the network thread, and the calls on the provider's provider worker's. */
#ifndef LAPSE_PAYMENT_PROVIDER_H
#define LAPSE_PAYMENT_PROVIDER_H

#include <stdatomic.h>

#include "base/buffer.h"
#include "base/config/settings.h"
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
    int64_t next_complaint_ms; /* When a refused notice may next be logged. */
};

/* A provider op with all that is needed to word it. The same op is always worded alike, but for
 * its nonce and time, so that a provider can tell a repeat. */
struct assignment {
    enum op_kind kind;
    struct text trade_id, currency;
    int64_t amount; /* The trade's, or what was paid. */

    /* For a trade. */
    struct text description, topic, scheme;
    int64_t created_at_ms, expires_at_ms;

    /* For a refund. */
    struct text transaction_id, reference;
    int64_t refund_amount;

    int variant; /* Once it is worded: that of its call. */
};

struct provider_call {
    struct text path; /* After the base URL, with any query. */
    struct text body; /* Absent for a GET. */
    VECTOR_OF(const char *) headers;
    bool with_client_certificate;
    int variant; /* For a driver that has more than one way to word a call: which it took. */
};

/* A reply or a notice. Nothing in it can be trusted until it is verified. */
struct provider_message {
    int status;
    struct text headers; /* Each name and each value is followed by a NUL. */
    struct text body;
    int64_t received_at_ms;
};

/* What a notice is answered with. */
struct receipts {
    const char *content_type, *accepted, *refused;
};

struct provider_driver {
    size_t size;                    /* Of its struct. */
    const struct setting *settings; /* Its own, with offsets into that struct. */
    const char *base_url;           /* NULL for one that is played by the server itself. */
    struct provider_policy policy;  /* Those that are facts about it. */
    struct receipts receipts;

    /* Check the settings and read the keys. `close` is called whatever the result. */
    bool (*configure)(struct provider *provider, const struct section *section, struct arena *arena,
                      struct error *error);
    void (*close)(struct provider *provider);

    /* What these three give borrows from the arena and the message. */
    void (*word)(struct provider *provider, const struct assignment *assignment, int64_t now_ms,
                 struct provider_call *call, struct arena *arena);
    struct provider_result (*read)(struct provider *provider, const struct assignment *assignment,
                                   const struct provider_message *reply, struct arena *arena);

    /* Checks the signature, the merchant and the age. UNKNOWN, with the cause, is a refusal. */
    struct provider_result (*verify)(struct provider *provider,
                                     const struct provider_message *notice, struct arena *arena);

    /* Optional: whether to run an OP_REFRESH now. */
    bool (*needs_refresh)(struct provider *provider, int64_t steady_ms);

    /* Only for one that the server plays: the page at which a trade is paid, as HTML. */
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

/* A trade's id is its namespace's tag and random digits, so that a notice can find its way. */
#define TRADE_TAG_BYTES 8
#define TRADE_ID_BYTES  32

struct text provider_trade_tag(struct text space, struct arena *arena);
struct text provider_new_trade_id(struct text space, struct arena *arena);

extern const struct provider_driver wechat_v2_driver, wechat_v3_driver, alipay_driver,
    sandbox_driver;

#endif
