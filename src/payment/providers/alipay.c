/* Alipay's gateway.do protocol, with precreate: forms in, JSON out, signed with RSA2. */
#include <inttypes.h>

#include "base/clock.h"
#include "base/json_reader.h"
#include "base/json_writer.h"
#include "base/url.h"
#include "payment/crypto.h"
#include "payment/providers/dialect.h"

#define TIME_PATTERN "%Y-%m-%d %H:%M:%S"

struct alipay {
    struct provider provider;
    const char *app_id, *seller_id, *product_code;
    const char *private_key_file, *public_key_file;
    const char *app_certificate_file, *certificate_file, *root_certificate_file;

    EVP_PKEY *private_key, *public_key;
    struct text app_serial, root_serial; /* Absent unless in certificate mode. */
};

static const struct setting settings[] = {
    {"app_id", offsetof(struct alipay, app_id), SETTING_TEXT, .required = true},
    {"seller_id", offsetof(struct alipay, seller_id), SETTING_TEXT, .required = true},
    {"product_code", offsetof(struct alipay, product_code), SETTING_TEXT,
     .fallback = "FACE_TO_FACE_PAYMENT"},
    {"private_key_file", offsetof(struct alipay, private_key_file), SETTING_FILE, .required = true},
    {"alipay_public_key_file", offsetof(struct alipay, public_key_file), .type = SETTING_FILE},
    {"app_certificate_file", offsetof(struct alipay, app_certificate_file), .type = SETTING_FILE},
    {"alipay_certificate_file", offsetof(struct alipay, certificate_file), .type = SETTING_FILE},
    {"alipay_root_certificate_file", offsetof(struct alipay, root_certificate_file),
     .type = SETTING_FILE},
    {0},
};

/* Alipay's name for a certificate: the MD5 of its issuer, last attribute first, and its number. */
static struct text serial_of(const X509 *certificate, struct arena *arena)
{
    BIO *named = BIO_new(BIO_s_mem());
    BIGNUM *number = ASN1_INTEGER_to_BN(X509_get0_serialNumber(certificate), NULL);
    char *digits = BN_bn2dec(number), *bytes = NULL;

    X509_NAME_print_ex(named, X509_get_issuer_name(certificate), 0,
                       XN_FLAG_RFC2253 & ~ASN1_STRFLGS_ESC_MSB);
    BIO_puts(named, digits);
    size_t size = (size_t)BIO_get_mem_data(named, &bytes);
    struct text serial = crypto_md5((struct text){bytes, size}, arena);
    OPENSSL_free(digits);
    BN_free(number);
    BIO_free(named);
    return serial;
}

static struct text root_serial_of(STACK_OF(X509) * roots, struct arena *arena)
{
    struct buffer joined = {0};

    for (int i = 0; i < sk_X509_num(roots); i++) {
        int algorithm = NID_undef;
        OBJ_find_sigid_algs(X509_get_signature_nid(sk_X509_value(roots, i)), NULL, &algorithm);
        if (algorithm == NID_rsaEncryption) {
            buffer_add(&joined, joined.size > 0 ? TEXT("_") : TEXT(""));
            buffer_add(&joined, serial_of(sk_X509_value(roots, i), arena));
        }
    }
    return buffer_move(&joined, arena);
}

static bool read_certificates(struct alipay *alipay, const struct section *section,
                              struct arena *arena, struct error *error)
{
    STACK_OF(X509) *ours = crypto_read_certificates(section, "app_certificate_file", error);
    STACK_OF(X509) *theirs =
        ours ? crypto_read_certificates(section, "alipay_certificate_file", error) : NULL;
    STACK_OF(X509) *roots =
        theirs ? crypto_read_certificates(section, "alipay_root_certificate_file", error) : NULL;
    bool sound = roots != NULL &&
                 (X509_check_private_key(sk_X509_value(ours, 0), alipay->private_key) == 1 ||
                  settings_blame(section, "private_key_file",
                                 "is not the key of app_certificate_file", error));

    if (sound) {
        alipay->app_serial = serial_of(sk_X509_value(ours, 0), arena);
        alipay->root_serial = root_serial_of(roots, arena);
        alipay->public_key = X509_get_pubkey(sk_X509_value(theirs, 0));
        sound = alipay->public_key != NULL || settings_blame(section, "alipay_certificate_file",
                                                             "has no key that can be read", error);
    }
    sk_X509_pop_free(roots, X509_free);
    sk_X509_pop_free(theirs, X509_free);
    sk_X509_pop_free(ours, X509_free);
    return sound;
}

static bool configure(struct provider *provider, const struct section *section, struct arena *arena,
                      struct error *error)
{
    struct alipay *alipay = (struct alipay *)provider;
    int certificates = !!alipay->app_certificate_file + !!alipay->certificate_file +
                       !!alipay->root_certificate_file;
    const char *theirs = certificates > 0 ? "alipay_certificate_file" : "alipay_public_key_file";

    if (certificates != (alipay->public_key_file ? 0 : 3)) {
        return settings_blame(section, "alipay_public_key_file",
                              "is required, or else all of app_certificate_file, "
                              "alipay_certificate_file and alipay_root_certificate_file; not both",
                              error);
    }
    alipay->private_key = crypto_read_private_key(section, "private_key_file", error);
    if (alipay->private_key == NULL ||
        (certificates > 0 && !read_certificates(alipay, section, arena, error))) {
        return false;
    }
    if (certificates == 0) {
        alipay->public_key = crypto_read_public_key(section, theirs, error);
    }
    return alipay->public_key != NULL &&
           (EVP_PKEY_eq(alipay->public_key, alipay->private_key) != 1 ||
            settings_blame(section, theirs, "has your app's own public key: it must be Alipay's",
                           error));
}

static void close_provider(struct provider *provider)
{
    EVP_PKEY_free(((struct alipay *)provider)->private_key);
    EVP_PKEY_free(((struct alipay *)provider)->public_key);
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

static const char *const methods[ERRAND_KIND_COUNT] = {
    [ERRAND_CREATE] = "alipay.trade.precreate",
    [ERRAND_QUERY] = "alipay.trade.query",
    [ERRAND_CLOSE] = "alipay.trade.close",
    [ERRAND_REVERSE] = "alipay.trade.cancel",
    [ERRAND_REFUND] = "alipay.trade.refund",
    [ERRAND_REFUND_QUERY] = "alipay.trade.fastpay.refund.query",
};

static void word_create(const struct alipay *alipay, const struct assignment *assignment,
                        struct buffer *out, struct arena *arena)
{
    struct text subject = plain_text(assignment->description, "/=&", 256, arena);
    int64_t minutes = MAX((assignment->expires_at_ms - assignment->created_at_ms) / MINUTE_MS, 1);
    struct buffer topic = {0};

    url_encode(&topic, assignment->topic);
    json_string(json_key(out, "total_amount"), yuan_of(assignment->amount, arena));
    json_string(json_key(out, "subject"), subject.size > 0 ? subject : assignment->trade_id);
    json_string(json_key(out, "product_code"), text_of(alipay->product_code));
    json_string(json_key(out, "passback_params"), buffer_move(&topic, arena));
    json_string(json_key(out, "time_expire"),
                beijing_time(assignment->expires_at_ms, TIME_PATTERN, arena));
    json_string(json_key(out, "qr_code_timeout_express"),
                arena_format(arena, "%" PRId64 "m", minutes));
}

static struct text word_content(const struct alipay *alipay, const struct assignment *assignment,
                                struct arena *arena)
{
    struct buffer out = {0};

    json_open(&out, '{');
    json_string(json_key(&out, "out_trade_no"), assignment->trade_id);
    if (assignment->kind == ERRAND_CREATE) {
        word_create(alipay, assignment, &out, arena);
    }
    if (assignment->kind == ERRAND_REFUND || assignment->kind == ERRAND_REFUND_QUERY) {
        json_string(json_key(&out, "out_request_no"), assignment->reference);
    }
    if (assignment->kind == ERRAND_REFUND) {
        json_string(json_key(&out, "refund_amount"), yuan_of(assignment->refund_amount, arena));
    }
    json_close(&out, '}');
    return buffer_move(&out, arena);
}

/* All is signed together; then the content travels in the body, and the rest in the query. */
static void word(struct provider *provider, const struct assignment *assignment, int64_t now_ms,
                 struct provider_call *call, struct arena *arena)
{
    const struct alipay *alipay = (struct alipay *)provider;
    struct params query = {.arena = arena}, form = {.arena = arena}, all = {.arena = arena};

    params_add(&query, "app_id", text_of(alipay->app_id));
    params_add(&query, "method", text_of(methods[assignment->kind]));
    params_add(&query, "format", TEXT("JSON"));
    params_add(&query, "charset", TEXT("utf-8"));
    params_add(&query, "sign_type", TEXT("RSA2"));
    params_add(&query, "timestamp", beijing_time(now_ms, TIME_PATTERN, arena));
    params_add(&query, "version", TEXT("1.0"));
    params_add(&query, "app_cert_sn", alipay->app_serial);
    params_add(&query, "alipay_root_cert_sn", alipay->root_serial);
    params_add(&query, "notify_url",
               assignment->kind == ERRAND_CREATE ? text_of(provider->notify_url) : TEXT_ABSENT);
    params_add(&form, "biz_content", word_content(alipay, assignment, arena));
    for (size_t i = 0; i < query.list.count; i++) {
        params_put(&all, query.list.at[i].name, query.list.at[i].value);
    }
    params_add(&all, "biz_content", params_get(&form, "biz_content"));
    params_add(
        &query, "sign",
        crypto_sign(alipay->private_key, params_join(&all, (const char *[]){NULL}, false), arena));

    call->path = arena_format(arena, "/gateway.do?%s", params_write_form(&query).at);
    call->body = params_write_form(&form);
    *ARENA_PUSH(arena, call->headers) =
        "Content-Type: application/x-www-form-urlencoded; charset=utf-8";
}

/* Replies and notices */

static const struct state_word trade_states[] = {
    {"WAIT_BUYER_PAY", FINDING_UNPAID},
    {"TRADE_SUCCESS", FINDING_PAID},
    {"TRADE_FINISHED", FINDING_PAID},
    {"TRADE_CLOSED", FINDING_CLOSED},
    {NULL, FINDING_UNKNOWN},
};

/* A low balance, and any code that is not here, are tried again. */
static const struct meaning meanings[] = {
    {"ACQ.SYSTEM_ERROR", ON_ANY, FINDING_UNKNOWN},
    {"ACQ.TRADE_NOT_EXIST", ON(REFUND), FINDING_REFUSED},
    {"ACQ.TRADE_NOT_EXIST", ON_ANY & ~ON(CREATE), FINDING_ABSENT},
    {"ACQ.TRADE_HAS_SUCCESS", ON(CREATE), FINDING_MOVED_ON},
    {"ACQ.TRADE_HAS_CLOSE", ON(CREATE) | ON(REFUND), FINDING_MOVED_ON},
    {"ACQ.CONTEXT_INCONSISTENT", ON(CREATE), FINDING_MOVED_ON},
    {"ACQ.TRADE_STATUS_ERROR", ON(CLOSE) | ON(REFUND), FINDING_MOVED_ON},
    {"ACQ.REASON_TRADE_STATUS_INVALID", ON(CLOSE), FINDING_MOVED_ON},
    {"ACQ.REASON_ILLEGAL_STATUS", ON(CLOSE), FINDING_MOVED_ON},
    {"ACQ.TRADE_HAS_FINISHED", ON(REFUND), FINDING_REFUSED},
    {"ACQ.DISCORDANT_REPEAT_REQUEST", ON(REFUND), FINDING_REFUSED},
    {"ACQ.REFUND_AMT_NOT_EQUAL_TOTAL", ON(REFUND), FINDING_REFUSED},
    {"ACQ.REASON_TRADE_REFUND_FEE_ERR", ON(REFUND), FINDING_REFUSED},
    {"ACQ.TRADE_NOT_ALLOW_REFUND", ON(REFUND), FINDING_REFUSED},
    {"", ON(CREATE) | ON(REVERSE), FINDING_REFUSED},
    {0},
};

static bool member_is(struct text object, const char *name, const char *value, struct arena *arena)
{
    return text_equal(json_member_text(object, name, arena), text_of(value));
}

static struct finding read_reversal(const struct assignment *assignment, struct text answer,
                                    struct arena *arena)
{
    if (member_is(answer, "action", "refund", arena)) {
        struct finding finding = finding_paid(json_member_text(answer, "trade_no", arena),
                                              assignment->amount, assignment->currency);
        finding.kind = finding.kind == FINDING_PAID ? FINDING_REVERSED : FINDING_MOVED_ON;
        return finding;
    }
    return (struct finding){.kind = member_is(answer, "action", "close", arena) ? FINDING_CLOSED
                                                                                : FINDING_ABSENT};
}

static struct finding read_success(const struct assignment *assignment, struct text answer,
                                   struct arena *arena)
{
    switch (assignment->kind) {
    case ERRAND_CREATE:
        return (struct finding){FINDING_CREATED,
                                .code_url = json_member_text(answer, "qr_code", arena)};
    case ERRAND_CLOSE:
        return (struct finding){.kind = FINDING_CLOSED};
    case ERRAND_REVERSE:
        return read_reversal(assignment, answer, arena);
    case ERRAND_REFUND:
        /* A repeat succeeds without moving money, and so may a refund that has not happened. */
        return (struct finding){.kind = member_is(answer, "fund_change", "Y", arena)
                                            ? FINDING_REFUNDED
                                            : FINDING_PROCESSING};
    case ERRAND_REFUND_QUERY:
        return (struct finding){.kind = member_is(answer, "refund_status", "REFUND_SUCCESS", arena)
                                            ? FINDING_REFUNDED
                                            : FINDING_ABSENT};
    default: {
        struct finding finding =
            finding_of_state(trade_states, json_member_text(answer, "trade_status", arena), arena);
        return finding.kind != FINDING_PAID
                   ? finding
                   : finding_paid(json_member_text(answer, "trade_no", arena),
                                  fen_of(json_member_text(answer, "total_amount", arena)),
                                  TEXT_ABSENT);
    }
    }
}

static struct text answer_in(struct text body, enum errand_kind kind, struct arena *arena)
{
    char *name = (char *)arena_format(arena, "%s_response", methods[kind]).at;

    for (char *dot; (dot = strchr(name, '.')) != NULL;) {
        *dot = '_';
    }
    return text_or(json_member(body, name), json_member(body, "error_response"));
}

static struct finding read_reply(struct provider *provider, const struct assignment *assignment,
                                 const struct message *reply, struct arena *arena)
{
    struct text body = json_or_absent(reply->body),
                answer = answer_in(body, assignment->kind, arena);

    if (reply->status != 200 || answer.at == NULL) {
        return finding_unknown(
            arena_format(arena, "HTTP %d without Alipay's JSON", reply->status).at);
    }
    /* What is signed is the answer's bytes as they came, escapes and all. */
    bool believed =
        crypto_verify(((struct alipay *)provider)->public_key, answer,
                      json_member_text(body, "sign", arena), arena) &&
        text_equal(text_or(json_member_text(answer, "out_trade_no", arena), assignment->trade_id),
                   assignment->trade_id);
    bool again =
        member_is(answer, "code", "20000", arena) || member_is(answer, "retry_flag", "Y", arena);
    if (member_is(answer, "code", "10000", arena) && !again) {
        return believed ? read_success(assignment, answer, arena)
                        : finding_unknown("the reply's signature is missing or wrong, or it is "
                                          "about another trade: check Alipay's key");
    }
    struct finding finding = finding_of_error(
        meanings, assignment->kind,
        text_or(json_member_text(answer, "sub_code", arena),
                json_member_text(answer, "code", arena)),
        text_or(json_member_text(answer, "sub_msg", arena), json_member_text(answer, "msg", arena)),
        arena);
    if (member_is(answer, "code", "40005", arena)) {
        finding.kind = FINDING_BUSY;
    } else if (!believed || again) {
        finding.kind = FINDING_UNKNOWN;
    }
    return finding;
}

/* It may be in GBK. Its bytes are verified as they are, and all that we read of it is ASCII. */
static struct finding verify(struct provider *provider, const struct message *notice,
                             struct arena *arena)
{
    const struct alipay *alipay = (struct alipay *)provider;
    struct params params = {.arena = arena};

    if (!params_read_form(&params, notice->body) ||
        !crypto_verify(alipay->public_key,
                       params_join(&params, (const char *[]){"sign", "sign_type", NULL}, false),
                       params_get(&params, "sign"), arena)) {
        return finding_unknown("it is not a form with a sound signature");
    }
    if (!params_is(&params, "app_id", alipay->app_id) ||
        !params_is(&params, "seller_id", alipay->seller_id)) {
        return finding_unknown("it is for another seller or app");
    }
    if (!beijing_time_is_recent(params_get(&params, "notify_time"), TIME_PATTERN,
                                notice->received_at_ms, arena)) {
        return finding_unknown("its notify_time is not within the last 48 hours");
    }
    struct finding finding =
        finding_of_state(trade_states, params_get(&params, "trade_status"), arena);
    if (finding.kind == FINDING_UNPAID || params_get(&params, "gmt_refund").size > 0 ||
        params_get(&params, "out_biz_no").size > 0) {
        finding.kind = FINDING_NOTHING; /* A scan, or news of a refund. */
    } else if (finding.kind == FINDING_CLOSED) {
        finding.kind = FINDING_FAILED;
    } else if (finding.kind == FINDING_PAID) {
        finding = finding_paid(params_get(&params, "trade_no"),
                               fen_of(params_get(&params, "total_amount")), TEXT_ABSENT);
        finding.is_echo = params_is(&params, "trade_status", "TRADE_FINISHED");
    }
    finding.trade_id = params_get(&params, "out_trade_no");
    return finding;
}

const struct provider_driver alipay_driver = {
    .size = sizeof(struct alipay),
    .settings = settings,
    .base_url = "https://openapi.alipay.com",
    /* A code lives two hours at most, and a scan of it then leaves three more to pay. */
    .terms = {.currency = TEXT_INIT("CNY"),
              .amount_max = INT64_C(10000000000),
              .life_ms_min = MINUTE_MS,
              .life_ms_max = 2 * HOUR_MS,
              .exists_from_scan = true,
              .watch_ms = 5 * HOUR_MS},
    .receipts = {"text/plain; charset=utf-8", "success", "failure"},
    .configure = configure,
    .close = close_provider,
    .word = word,
    .read = read_reply,
    .verify = verify,
};
