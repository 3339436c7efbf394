/* WeChat Pay API v2, Native: XML, signed with a shared key. */
#include "payment/providers/wechat_v2.h"

#include <ctype.h>

#include "base/clock.h"
#include "payment/crypto.h"
#include "payment/providers/xml.h"

#define TIME_PATTERN "%Y%m%d%H%M%S"

struct wechat {
    struct provider provider;
    const char *app_id, *merchant_id, *api_key, *server_ip;
    const char *certificate_file, *private_key_file;
    int64_t scheme;
};

static const char *const scheme_names[] = {"HMAC-SHA256", "MD5", NULL};

static const struct setting settings[] = {
    {"app_id", offsetof(struct wechat, app_id), SETTING_TEXT, .required = true},
    {"merchant_id", offsetof(struct wechat, merchant_id), SETTING_TEXT, .required = true},
    {"api_key", offsetof(struct wechat, api_key), SETTING_TEXT, .required = true},
    {"sign_type", offsetof(struct wechat, scheme), SETTING_CHOICE, .choices = scheme_names},
    {"server_ip", offsetof(struct wechat, server_ip), SETTING_TEXT, .fallback = "127.0.0.1"},
    {"certificate_file", offsetof(struct wechat, certificate_file), SETTING_FILE, .required = true},
    {"private_key_file", offsetof(struct wechat, private_key_file), SETTING_FILE, .required = true},
    {0},
};

static bool configure(struct provider *provider, const struct section *section, struct arena *arena,
                      struct error *error)
{
    const struct wechat *wechat = (struct wechat *)provider;

    (void)arena;
    provider->policy.scheme = text_of(scheme_names[wechat->scheme]);
    provider->client_certificate_file = wechat->certificate_file;
    provider->client_key_file = wechat->private_key_file;
    if (strlen(wechat->api_key) != 32) {
        return settings_blame(section, "api_key", "must be the 32 characters of the API v2 key",
                              error);
    }
    EVP_PKEY *key = crypto_read_private_key(section, "private_key_file", error);
    STACK_OF(X509) *chain =
        key ? crypto_read_certificates(section, "certificate_file", error) : NULL;
    bool ok = chain != NULL && (X509_check_private_key(sk_X509_value(chain, 0), key) == 1 ||
                                settings_blame(section, "private_key_file",
                                               "is not the key of certificate_file", error));
    sk_X509_pop_free(chain, X509_free);
    EVP_PKEY_free(key);
    return ok;
}

struct text wechat_v2_sign(struct params *params, struct text scheme, const char *api_key)
{
    struct arena *arena = params->arena;
    struct text joined = params_join(params, (const char *[]){"sign", NULL}, true);
    struct text keyed = arena_format(arena, "%.*s&key=%s", TEXT_ARGS(joined), api_key);
    struct text hex = text_equal(scheme, TEXT("MD5"))
                          ? crypto_md5(keyed, arena)
                          : crypto_hmac_sha256(text_of(api_key), keyed, arena);

    for (char *at = (char *)hex.at; *at != '\0'; at++) {
        *at = (char)toupper((unsigned char)*at);
    }
    return hex;
}

/* A trade keeps the scheme that it was opened with, whatever the setting has become. */
static struct text scheme_of(const struct provider *provider,
                             const struct provider_request *request)
{
    return text_or(request->scheme, provider->policy.scheme);
}

static void add_create_fields(const struct wechat *wechat, const struct provider_request *request,
                              struct params *params)
{
    struct arena *arena = params->arena;
    struct text description = plain_text(request->description, "", 128, arena);

    params_add(params, "body", description.size > 0 ? description : request->trade_id);
    params_add(params, "attach", plain_text(request->topic, "", 127, arena));
    params_add_number(params, "total_fee", request->amount);
    params_add(params, "time_expire", beijing_time(request->expires_at_ms, TIME_PATTERN, arena));
    params_add(params, "spbill_create_ip", text_of(wechat->server_ip));
    params_add(params, "notify_url", text_of(wechat->provider.notify_url));
    params_add(params, "trade_type", TEXT("NATIVE"));
    params_add(params, "product_id", request->trade_id);
}

static void build_call(struct provider *provider, const struct provider_request *request,
                       int64_t now_ms, struct provider_call *call, struct arena *arena)
{
    static const char *const paths[OP_KIND_COUNT] = {
        [OP_CREATE] = "/pay/unifiedorder",      [OP_QUERY] = "/pay/orderquery",
        [OP_CLOSE] = "/pay/closeorder",         [OP_REFUND] = "/secapi/pay/refund",
        [OP_REFUND_QUERY] = "/pay/refundquery",
    };
    const struct wechat *wechat = (struct wechat *)provider;
    struct params params = {.arena = arena};

    (void)now_ms;
    params_add(&params, "appid", text_of(wechat->app_id));
    params_add(&params, "mch_id", text_of(wechat->merchant_id));
    params_add(&params, "nonce_str", crypto_random_hex(32, arena));
    params_add(&params, "sign_type", scheme_of(provider, request));
    params_add(&params, "out_refund_no", request->reference);
    if (request->kind != OP_REFUND_QUERY) {
        params_add(&params, "out_trade_no", request->trade_id);
    }
    if (request->kind == OP_CREATE) {
        add_create_fields(wechat, request, &params);
    } else if (request->kind == OP_REFUND) {
        params_add_number(&params, "total_fee", request->amount);
        params_add_number(&params, "refund_fee", request->refund_amount);
        call->with_client_certificate = true;
    }
    params_add(&params, "sign",
               wechat_v2_sign(&params, scheme_of(provider, request), wechat->api_key));
    call->path = text_of(paths[request->kind]);
    call->body = xml_write(&params);
    *ARENA_PUSH(arena, call->headers) = "Content-Type: text/xml; charset=utf-8";
}

static bool is_signed(const struct wechat *wechat, struct params *params, struct text scheme)
{
    return crypto_equal(params_get(params, "sign"),
                        wechat_v2_sign(params, scheme, wechat->api_key));
}

static bool is_ours(const struct wechat *wechat, const struct params *params)
{
    return params_is(params, "appid", wechat->app_id) &&
           params_is(params, "mch_id", wechat->merchant_id);
}

/* total_fee is the order's; cash_fee would be less any coupon. */
static struct provider_result read_payment(const struct params *params)
{
    int64_t amount = 0;

    text_to_integer(params_get(params, "total_fee"), &amount);
    return result_paid(
        params_get(params, "transaction_id"), amount, params_get(params, "fee_type"),
        beijing_time_read(params_get(params, "time_end"), TIME_PATTERN, params->arena));
}

static struct provider_result read_refund_state(const struct params *params, struct text reference)
{
    for (size_t i = 0; i < params->list.count; i++) {
        struct text index = params->list.at[i].name;
        if (text_take(&index, TEXT("out_refund_no_")) &&
            text_equal(params->list.at[i].value, reference)) {
            const char *name =
                arena_format(params->arena, "refund_status_%.*s", TEXT_ARGS(index)).at;
            return wechat_refund_result(params_get(params, name), params->arena);
        }
    }
    return result_unknown("the reply is about another refund");
}

static struct provider_result read_success(const struct params *params,
                                           const struct provider_request *request)
{
    switch (request->kind) {
    case OP_CREATE:
        return (struct provider_result){RESULT_CREATED, .code_url = params_get(params, "code_url")};
    case OP_CLOSE:
        return (struct provider_result){.kind = RESULT_CLOSED};
    case OP_REFUND:
        return (struct provider_result){.kind = RESULT_PROCESSING}; /* Accepted, not yet made. */
    case OP_REFUND_QUERY:
        return read_refund_state(params, request->reference);
    default: {
        struct provider_result result =
            result_of_state(wechat_trade_states, params_get(params, "trade_state"), params->arena);
        return result.kind == RESULT_PAID ? read_payment(params) : result;
    }
    }
}

/* A call that fails WeChat's first checks gets only a message, such as "invalid refund_fee", with
 * no code or signature. */
static const struct error_rule unsigned_error_rules[] = {
    {"FAIL", ON(REFUND), RESULT_REFUSED, "invalid ", .is_doubtful = true},
    {0},
};

static struct provider_result read_reply(struct provider *provider,
                                         const struct provider_request *request,
                                         const struct provider_message *reply, struct arena *arena)
{
    const struct wechat *wechat = (struct wechat *)provider;
    struct params params = {.arena = arena};

    if (reply->status != 200 || !xml_read(reply->body, &params)) {
        return result_unknown(
            arena_format(arena, "HTTP %d without WeChat's XML", reply->status).at);
    }
    if (!params_is(&params, "return_code", "SUCCESS")) {
        return result_of_error(unsigned_error_rules, &provider->policy, request->kind,
                               params_get(&params, "return_code"),
                               params_get(&params, "return_msg"), arena);
    }
    if (!is_signed(wechat, &params, scheme_of(provider, request))) {
        return result_unknown("the reply's signature is missing or wrong: check api_key");
    }
    if (!text_equal(text_or(params_get(&params, "out_trade_no"), request->trade_id),
                    request->trade_id)) {
        return result_unknown("the reply is about another trade");
    }
    if (!params_is(&params, "result_code", "SUCCESS")) {
        return result_of_error(wechat_error_rules, &provider->policy, request->kind,
                               params_get(&params, "err_code"), params_get(&params, "err_code_des"),
                               arena);
    }
    return read_success(&params, request);
}

/* A refund notice is encrypted but not signed, so it is ignored: refunds are queried instead. */
static struct provider_result verify_refund_notice(const struct wechat *wechat,
                                                   const struct params *params)
{
    struct text key = crypto_md5(text_of(wechat->api_key), params->arena);
    struct text xml = crypto_decrypt_ecb(key, params_get(params, "req_info"), params->arena);

    if (!xml_read(text_or(xml, TEXT("")), &(struct params){.arena = params->arena})) {
        return result_unknown("req_info cannot be decrypted");
    }
    return (struct provider_result){.kind = RESULT_NOTHING};
}

static struct provider_result verify(struct provider *provider,
                                     const struct provider_message *notice, struct arena *arena)
{
    const struct wechat *wechat = (struct wechat *)provider;
    struct params params = {.arena = arena};

    if (!xml_read(notice->body, &params) || !params_is(&params, "return_code", "SUCCESS")) {
        return result_unknown("it is not a flat XML notice with return_code SUCCESS");
    }
    if (!is_ours(wechat, &params)) {
        return result_unknown("it is for another merchant or app");
    }
    if (params_get(&params, "req_info").at != NULL) {
        return verify_refund_notice(wechat, &params);
    }
    /* A notice does not name its scheme. The core compares this guess with the trade's. */
    struct text scheme = text_of(scheme_names[params_get(&params, "sign").size != 64]);
    if (!is_signed(wechat, &params, scheme)) {
        return result_unknown("its signature is missing or wrong");
    }
    /* Replies to our calls are signed in the same way, and must not pass for notices. */
    bool paid = params_is(&params, "result_code", "SUCCESS");
    struct text ended = params_get(&params, "time_end");
    if (params_get(&params, "trade_state").at != NULL ||
        !(paid || params_is(&params, "result_code", "FAIL"))) {
        return result_unknown("it is not a payment notice");
    }
    if ((paid || ended.size > 0) &&
        !beijing_time_is_recent(ended, TIME_PATTERN, notice->received_at_ms, arena)) {
        return result_unknown("its time_end is missing, or not within the last 48 hours");
    }
    struct provider_result result =
        paid ? read_payment(&params) : (struct provider_result){.kind = RESULT_FAILED};
    result.trade_id = params_get(&params, "out_trade_no");
    result.scheme = scheme;
    return result;
}

const struct provider_driver wechat_v2_driver = {
    .size = sizeof(struct wechat),
    .settings = settings,
    .base_url = "https://api.mch.weixin.qq.com",
    .policy = {.currency = TEXT_INIT("CNY"),
               .amount_max = INT32_MAX,
               .life_ms_min = 6 * MINUTE_MS,
               .life_ms_max = 2 * HOUR_MS,
               .refund_gap_ms = MINUTE_MS,
               .close_after_ms = 5 * MINUTE_MS,
               .refund_query_after_ms = MINUTE_MS},
    .notice_replies =
        {"text/xml; charset=utf-8",
         "<xml><return_code><![CDATA[SUCCESS]]></return_code><return_msg><![CDATA[OK]]></"
         "return_msg></xml>",
         "<xml><return_code><![CDATA[FAIL]]></return_code><return_msg><![CDATA[REFUSED]]></"
         "return_msg></xml>"},
    .configure = configure,
    .build_call = build_call,
    .read = read_reply,
    .verify = verify,
};
