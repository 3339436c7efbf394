/* Alipay's gateway.do protocol, with precreate: forms in, JSON out, signed with RSA2. */
#include <inttypes.h>

#include "base/base64.h"
#include "base/clock.h"
#include "base/json_reader.h"
#include "base/json_writer.h"
#include "base/url.h"
#include "payment/providers/alipay_reply.h"
#include "payment/providers/protocol.h"

#define TIME_PATTERN "%Y-%m-%d %H:%M:%S"

/* Precreate is a separate product in new contracts, and part of face-to-face payment in old ones.
 * Without `product_code`, lapse uses whichever Alipay allows the merchant. */
enum contract {
    CONTRACT_NEW,
    CONTRACT_OLD,
};

static const char *const product_codes[] = {"QR_CODE_OFFLINE", "FACE_TO_FACE_PAYMENT"};

struct alipay {
    struct provider provider;
    const char *app_id, *seller_id, *product_code;
    struct alipay_keys keys;
    enum contract contract;
};

#define IN_KEYS(member) offsetof(struct alipay, keys.member)

static const struct setting settings[] = {
    {"app_id", offsetof(struct alipay, app_id), SETTING_TEXT, .required = true},
    {"seller_id", offsetof(struct alipay, seller_id), SETTING_TEXT, .required = true},
    {"product_code", offsetof(struct alipay, product_code), .type = SETTING_TEXT},
    {"private_key_file", IN_KEYS(private_key_file), SETTING_FILE, .required = true},
    {"alipay_public_key_file", IN_KEYS(public_key_file), .type = SETTING_FILE},
    {"app_certificate_file", IN_KEYS(app_certificate_file), .type = SETTING_FILE},
    {"alipay_certificate_file", IN_KEYS(certificate_file), .type = SETTING_FILE},
    {"alipay_root_certificate_file", IN_KEYS(root_certificate_file), .type = SETTING_FILE},
    {"refresh_gap", IN_KEYS(refresh_gap_ms), SETTING_DURATION, "1m", .min = 1, HOUR_MS},
    {0},
};

static struct alipay_keys *keys_of(struct provider *provider)
{
    return &((struct alipay *)provider)->keys;
}

static bool configure(struct provider *provider, const struct section *section, struct arena *arena,
                      struct error *error)
{
    struct provider_policy *policy = &provider->policy;

    /* Alipay takes a code's life only in whole minutes. */
    policy->life_ms_min = MAX((policy->life_ms_min + MINUTE_MS - 1) / MINUTE_MS, 1) * MINUTE_MS;
    return alipay_keys_open(keys_of(provider), section, arena, error);
}

static void close_provider(struct provider *provider)
{
    alipay_keys_close(keys_of(provider));
}

static bool needs_refresh(struct provider *provider, int64_t steady_ms)
{
    return alipay_keys_start_refresh(keys_of(provider), steady_ms);
}

static struct text yuan_of(int64_t fen, struct arena *arena)
{
    return arena_format(arena, "%" PRId64 ".%02" PRId64, fen / 100, fen % 100);
}

/* 20, 20.5 or 20.50; 0 for anything else. */
static int64_t fen_of(struct text yuan)
{
    struct text whole = text_split(&yuan, '.');
    int64_t units, fraction = 0;

    if (whole.size == 0 || whole.size > 12 || whole.at[0] == '-' ||
        !text_to_integer(whole, &units) || yuan.size > 2 ||
        (yuan.at != NULL && (!text_to_integer(yuan, &fraction) || yuan.at[0] == '-'))) {
        return 0;
    }
    return units * 100 + fraction * (yuan.size == 1 ? 10 : 1);
}

/* Calls */

static const char *const methods[OP_KIND_COUNT] = {
    [OP_CREATE] = "alipay.trade.precreate",
    [OP_QUERY] = "alipay.trade.query",
    [OP_CLOSE] = "alipay.trade.close",
    [OP_REVERSE] = "alipay.trade.cancel",
    [OP_REFUND] = "alipay.trade.refund",
    [OP_REFUND_QUERY] = "alipay.trade.fastpay.refund.query",
    [OP_REFRESH] = "alipay.open.app.alipaycert.download",
};

/* A refresh that has no serial to download yet is a query, of a trade that cannot exist. */
static const struct provider_request *as_sent(const struct alipay *alipay,
                                              const struct provider_request *request)
{
    static const struct provider_request probe = {OP_QUERY,
                                                  .trade_id = TEXT_INIT("lapse_certificate_probe")};

    return request->kind == OP_REFRESH && alipay->keys.fetched_serial[0] == '\0' ? &probe : request;
}

static void add_create_fields(const struct alipay *alipay, const struct provider_request *request,
                              struct buffer *out, struct arena *arena)
{
    struct text subject = plain_text(request->description, "/=&", 256, arena);
    int64_t minutes = MAX((request->expires_at_ms - request->created_at_ms) / MINUTE_MS, 1);
    struct buffer topic = {0};

    url_encode(&topic, request->topic);
    json_string(json_key(out, "total_amount"), yuan_of(request->amount, arena));
    json_string(json_key(out, "subject"), subject.size > 0 ? subject : request->trade_id);
    json_string(json_key(out, "product_code"),
                text_or(text_of(alipay->product_code), text_of(product_codes[alipay->contract])));
    json_string(json_key(out, "passback_params"), buffer_move(&topic, arena));
    json_string(json_key(out, "time_expire"),
                beijing_time(request->expires_at_ms, TIME_PATTERN, arena));
    json_string(json_key(out, "qr_code_timeout_express"),
                arena_format(arena, "%" PRId64 "m", minutes));
}

static struct text build_content(const struct alipay *alipay,
                                 const struct provider_request *request, struct arena *arena)
{
    struct buffer out = {0};

    json_open(&out, '{');
    if (request->kind == OP_REFRESH) {
        json_string(json_key(&out, "alipay_cert_sn"), text_of(alipay->keys.fetched_serial));
    } else {
        json_string(json_key(&out, "out_trade_no"), request->trade_id);
    }
    if (request->kind == OP_CREATE) {
        add_create_fields(alipay, request, &out, arena);
    }
    if (request->kind == OP_REFUND || request->kind == OP_REFUND_QUERY) {
        json_string(json_key(&out, "out_request_no"), request->reference);
    }
    if (request->kind == OP_REFUND) {
        json_string(json_key(&out, "refund_amount"), yuan_of(request->refund_amount, arena));
    }
    json_close(&out, '}');
    return buffer_move(&out, arena);
}

/* All is signed together; then the content travels in the body, and the rest in the query. */
static void build_call(struct provider *provider, const struct provider_request *request,
                       int64_t now_ms, struct provider_call *call, struct arena *arena)
{
    const struct alipay *alipay = (struct alipay *)provider;
    struct params query = {.arena = arena}, form = {.arena = arena}, all = {.arena = arena};

    request = as_sent(alipay, request);
    params_add(&query, "app_id", text_of(alipay->app_id));
    params_add(&query, "method", text_of(methods[request->kind]));
    params_add(&query, "format", TEXT("JSON"));
    params_add(&query, "charset", TEXT("utf-8"));
    params_add(&query, "sign_type", TEXT("RSA2"));
    params_add(&query, "timestamp", beijing_time(now_ms, TIME_PATTERN, arena));
    params_add(&query, "version", TEXT("1.0"));
    params_add(&query, "app_cert_sn", alipay->keys.app_serial);
    params_add(&query, "alipay_root_cert_sn", alipay->keys.root_serial);
    params_add(&query, "notify_url",
               request->kind == OP_CREATE ? text_of(provider->notify_url) : TEXT_ABSENT);
    params_add(&form, "biz_content", build_content(alipay, request, arena));
    for (size_t i = 0; i < query.list.count; i++) {
        params_put(&all, query.list.at[i].name, query.list.at[i].value);
    }
    params_add(&all, "biz_content", params_get(&form, "biz_content"));
    params_add(&query, "sign",
               crypto_sign(alipay->keys.private_key,
                           params_join(&all, (const char *[]){NULL}, false), arena));

    call->path = arena_format(arena, "/gateway.do?%s", params_write_form(&query).at);
    call->body = params_write_form(&form);
    call->variant = (int)alipay->contract;
    *ARENA_PUSH(arena, call->headers) =
        "Content-Type: application/x-www-form-urlencoded; charset=utf-8";
}

/* Replies and notices */

static const struct state_name trade_states[] = {
    {"WAIT_BUYER_PAY", RESULT_UNPAID},
    {"TRADE_SUCCESS", RESULT_PAID},
    {"TRADE_FINISHED", RESULT_PAID},
    {"TRADE_CLOSED", RESULT_CLOSED},
    {NULL, RESULT_UNKNOWN},
};

/* A low balance, and any code that is not here, are tried again. */
static const struct error_rule error_rules[] = {
    {"ACQ.SYSTEM_ERROR", ON_ANY, .kind = RESULT_UNKNOWN},
    {"ACQ.TRADE_NOT_EXIST", ON(REFUND), .kind = RESULT_REFUSED},
    {"ACQ.TRADE_NOT_EXIST", ON_ANY & ~ON(CREATE), .kind = RESULT_ABSENT},
    {"TRADE_NOT_EXIST", ON(REFUND_QUERY), .kind = RESULT_ABSENT},
    {"ACQ.TRADE_HAS_SUCCESS", ON(CREATE), .kind = RESULT_MOVED_ON},
    {"ACQ.TRADE_HAS_CLOSE", ON(CREATE) | ON(REFUND), .kind = RESULT_MOVED_ON},
    {"ACQ.CONTEXT_INCONSISTENT", ON(CREATE), .kind = RESULT_MOVED_ON},
    {"ACQ.TRADE_STATUS_ERROR", ON(CLOSE) | ON(REFUND), .kind = RESULT_MOVED_ON},
    {"ACQ.REASON_TRADE_STATUS_INVALID", ON(CLOSE) | ON(REFUND), .kind = RESULT_MOVED_ON},
    {"ACQ.REASON_ILLEGAL_STATUS", ON(CLOSE), .kind = RESULT_MOVED_ON},
    {"ACQ.TRADE_HAS_FINISHED", ON(REFUND), .kind = RESULT_REFUSED},
    {"ACQ.DISCORDANT_REPEAT_REQUEST", ON(REFUND), .kind = RESULT_REFUSED},
    {"ACQ.REFUND_AMT_NOT_EQUAL_TOTAL", ON(REFUND), .kind = RESULT_REFUSED},
    {"ACQ.REASON_TRADE_REFUND_FEE_ERR", ON(REFUND), .kind = RESULT_REFUSED},
    {"ACQ.TRADE_NOT_ALLOW_REFUND", ON(REFUND), .kind = RESULT_REFUSED},
    {"ACQ.REFUND_FEE_ERROR", ON(REFUND), .kind = RESULT_REFUSED},
    {"ACQ.NOT_ALLOW_PARTIAL_REFUND", ON(REFUND), .kind = RESULT_REFUSED},
    {"ACQ.ONLINE_TRADE_VOUCHER_NOT_ALLOW_REFUND", ON(REFUND), .kind = RESULT_REFUSED},
    {"ACQ.REASON_TRADE_BEEN_FREEZEN", ON(REFUND), .kind = RESULT_REFUSED},
    {"ACQ.BUYER_NOT_EXIST", ON(REFUND), .kind = RESULT_REFUSED},
    {"ACQ.BUYER_ERROR", ON(REFUND), .kind = RESULT_REFUSED},
    {"ACQ.BUYER_ENABLE_STATUS_FORBID", ON(REFUND), .kind = RESULT_REFUSED},
    {"ACQ.CUSTOMER_VALIDATE_ERROR", ON(REFUND), .kind = RESULT_REFUSED},
    {"ACQ.USER_NOT_MATCH_ERR", ON(REFUND), .kind = RESULT_REFUSED},
    {"ACQ.CURRENCY_NOT_SUPPORT", ON(REFUND), .kind = RESULT_REFUSED},
    {"ACQ.INVALID_PARAMETER", ON(REFUND), .kind = RESULT_REFUSED},
    {"", ON(CREATE) | ON(REVERSE), .kind = RESULT_REFUSED},
    {0},
};

static bool member_is(struct text object, const char *name, const char *value, struct arena *arena)
{
    return text_equal(json_member_text(object, name, arena), text_of(value));
}

static struct provider_result read_reversal(const struct provider_request *request,
                                            struct text answer, struct arena *arena)
{
    if (member_is(answer, "action", "refund", arena)) {
        struct provider_result result = result_paid(json_member_text(answer, "trade_no", arena),
                                                    request->amount, request->currency, 0);
        result.kind = result.kind == RESULT_PAID ? RESULT_REVERSED : RESULT_MOVED_ON;
        return result;
    }
    return (struct provider_result){
        .kind = member_is(answer, "action", "close", arena) ? RESULT_CLOSED : RESULT_ABSENT};
}

static struct provider_result read_success(const struct provider_request *request,
                                           struct text answer, struct arena *arena)
{
    switch (request->kind) {
    case OP_CREATE:
        return (struct provider_result){RESULT_CREATED,
                                        .code_url = json_member_text(answer, "qr_code", arena)};
    case OP_CLOSE:
        return (struct provider_result){.kind = RESULT_CLOSED};
    case OP_REVERSE:
        return read_reversal(request, answer, arena);
    case OP_REFUND:
        /* Success alone does not prove a refund: a repeat succeeds without moving money, and so may
         * a refund that has not happened. */
        return (struct provider_result){.kind = member_is(answer, "fund_change", "Y", arena)
                                                    ? RESULT_REFUNDED
                                                    : RESULT_PROCESSING};
    case OP_REFUND_QUERY:
        return (struct provider_result){
            .kind = member_is(answer, "refund_status", "REFUND_SUCCESS", arena) ? RESULT_REFUNDED
                                                                                : RESULT_ABSENT};
    default: {
        struct provider_result result =
            result_of_state(trade_states, json_member_text(answer, "trade_status", arena), arena);
        return result.kind != RESULT_PAID
                   ? result
                   : result_paid(json_member_text(answer, "trade_no", arena),
                                 fen_of(json_member_text(answer, "total_amount", arena)),
                                 TEXT_ABSENT,
                                 beijing_time_read(json_member_text(answer, "send_pay_date", arena),
                                                   TIME_PATTERN, arena));
    }
    }
}

static bool is_success(struct text answer, struct arena *arena)
{
    return member_is(answer, "code", "10000", arena) &&
           !member_is(answer, "retry_flag", "Y", arena);
}

static struct provider_result read_error(const struct provider *provider, enum op_kind op,
                                         const struct alipay_reply *reply, struct arena *arena)
{
    struct text answer = reply->answer;
    struct provider_result result = result_of_error(
        error_rules, &provider->policy, op,
        text_or(json_member_text(answer, "sub_code", arena),
                json_member_text(answer, "code", arena)),
        text_or(alipay_reply_text(reply, "sub_msg", arena), json_member_text(answer, "msg", arena)),
        arena);

    if (member_is(answer, "code", "40005", arena)) {
        result.kind = RESULT_BUSY;
    } else if (member_is(answer, "code", "20000", arena) ||
               member_is(answer, "retry_flag", "Y", arena)) {
        result.kind = RESULT_UNKNOWN;
    }
    return result;
}

/* A create that is forbidden under the new contract is made again under the old. One that is
 * forbidden there too is refused, and the next starts from the new again. */
static struct provider_result try_other_contract(struct alipay *alipay, enum contract forbidden,
                                                 struct provider_result refusal,
                                                 struct arena *arena)
{
    alipay->contract = forbidden == CONTRACT_NEW ? CONTRACT_OLD : CONTRACT_NEW;
    refusal.kind = forbidden == CONTRACT_NEW ? RESULT_UNKNOWN : RESULT_REFUSED;
    refusal.error = arena_format(arena, "%.*s (product_code %s)", TEXT_ARGS(refusal.error),
                                 product_codes[forbidden]);
    return refusal;
}

/* A download is not signed. Its certificate is verified against the root instead. */
static struct provider_result read_download(struct provider *provider,
                                            const struct alipay_reply *reply, struct arena *arena)
{
    if (!is_success(reply->answer, arena)) {
        return result_unverified(read_error(provider, OP_REFRESH, reply, arena), OP_REFRESH);
    }
    struct text content = json_member_text(reply->answer, "alipay_cert_content", arena);
    const char *fault = alipay_keys_add(keys_of(provider), base64_decode(content, arena), arena);
    return fault ? result_unknown(fault) : (struct provider_result){.kind = RESULT_NOTHING};
}

static struct provider_result read_unverified(struct provider *provider, enum op_kind op,
                                              const struct alipay_reply *reply, struct arena *arena)
{
    if (alipay_keys_request_download(keys_of(provider), reply->serial, arena)) {
        return result_unknown("the reply is signed under a certificate that we do not have");
    }
    return is_success(reply->answer, arena)
               ? result_unknown("the reply's signature is missing or wrong: check Alipay's key")
               : result_unverified(read_error(provider, op, reply, arena), op);
}

static struct provider_result read_reply(struct provider *provider,
                                         const struct provider_request *request,
                                         const struct provider_message *message,
                                         struct arena *arena)
{
    struct alipay *alipay = (struct alipay *)provider;
    struct alipay_reply reply;

    request = as_sent(alipay, request);
    if (!alipay_reply_read(message, methods[request->kind], &reply, arena)) {
        return result_unknown(
            arena_format(arena, "HTTP %d without Alipay's JSON", message->status).at);
    }
    if (request->kind == OP_REFRESH) {
        return read_download(provider, &reply, arena);
    }
    if (!alipay_reply_is_signed(&reply, &alipay->keys, arena)) {
        return read_unverified(provider, request->kind, &reply, arena);
    }
    struct text trade_id = json_member_text(reply.answer, "out_trade_no", arena);
    if (!text_equal(text_or(trade_id, request->trade_id), request->trade_id)) {
        return result_unknown("the reply is about another trade");
    }
    if (is_success(reply.answer, arena)) {
        return read_success(request, reply.answer, arena);
    }
    struct provider_result result = read_error(provider, request->kind, &reply, arena);
    if (request->kind == OP_CREATE && alipay->product_code == NULL &&
        member_is(reply.answer, "sub_code", "ACQ.ACCESS_FORBIDDEN", arena)) {
        return try_other_contract(alipay, (enum contract)request->variant, result, arena);
    }
    return result;
}

/* It may be in GBK. Its bytes are verified as they are, and all that we read of it is ASCII. */
static struct provider_result verify(struct provider *provider,
                                     const struct provider_message *notice, struct arena *arena)
{
    const struct alipay *alipay = (struct alipay *)provider;
    struct params params = {.arena = arena};

    if (!params_read_form(&params, notice->body) ||
        !alipay_keys_verify(
            keys_of(provider),
            params_join(&params, (const char *[]){"sign", "sign_type", NULL}, false),
            params_get(&params, "sign"), arena)) {
        alipay_keys_request_probe(keys_of(provider));
        return result_unknown("it is not a form with a sound signature");
    }
    if (!params_is(&params, "app_id", alipay->app_id) ||
        !params_is(&params, "seller_id", alipay->seller_id)) {
        return result_unknown("it is for another seller or app");
    }
    if (!beijing_time_is_recent(params_get(&params, "notify_time"), TIME_PATTERN,
                                notice->received_at_ms, arena)) {
        return result_unknown("its notify_time is not within the last 48 hours");
    }
    struct provider_result result =
        result_of_state(trade_states, params_get(&params, "trade_status"), arena);
    if (result.kind == RESULT_UNPAID || params_get(&params, "gmt_refund").size > 0 ||
        params_get(&params, "out_biz_no").size > 0) {
        result.kind = RESULT_NOTHING; /* A scan of the code, or a refund. */
    } else if (result.kind == RESULT_CLOSED) {
        result.kind = RESULT_FAILED;
    } else if (result.kind == RESULT_PAID) {
        result =
            result_paid(params_get(&params, "trade_no"),
                        fen_of(params_get(&params, "total_amount")), TEXT_ABSENT,
                        beijing_time_read(params_get(&params, "gmt_payment"), TIME_PATTERN, arena));
        result.is_echo = params_is(&params, "trade_status", "TRADE_FINISHED");
    }
    result.trade_id = params_get(&params, "out_trade_no");
    return result;
}

const struct provider_driver alipay_driver = {
    .size = sizeof(struct alipay),
    .settings = settings,
    .base_url = "https://openapi.alipay.com",
    /* A code lives two hours at most, and a scan of it then leaves three more to pay. */
    .policy = {.currency = TEXT_INIT("CNY"),
               .amount_max = INT64_C(10000000000),
               .life_ms_min = MINUTE_MS,
               .life_ms_max = 2 * HOUR_MS,
               .life_step_ms = MINUTE_MS,
               .refund_gap_ms = 3 * SECOND_MS,
               .exists_from_scan = true,
               .watch_ms = 5 * HOUR_MS,
               .refund_query_after_ms = 10 * SECOND_MS},
    .notice_replies = {"text/plain; charset=utf-8", "success", "failure"},
    .configure = configure,
    .close = close_provider,
    .build_call = build_call,
    .read = read_reply,
    .verify = verify,
    .needs_refresh = needs_refresh,
};
