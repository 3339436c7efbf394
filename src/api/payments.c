/* /v1/orders/{id}/payments, and the two routes that providers and buyers reach without a key:
 * /notify/{name}, whose callers sign, and the sandbox's page, whose address is a secret. */
#include "api/routes.h"
#include "base/log.h"
#include "core/payment/trade.h"
#include "core/settlement/trade_open.h"
#include "core/settlement/trade_provider.h"

#define NOTICE_BYTES_MAX (64 * KIB)
#define LOG_GAP_MS       (10 * SECOND_MS)

static struct provider *provider_named(const struct call *call, struct text name)
{
    const struct api_settings *settings = call->api->settings;

    for (size_t i = 0; i < settings->provider_count; i++) {
        if (text_equal(name, settings->providers[i]->policy.provider)) {
            return settings->providers[i];
        }
    }
    return NULL;
}

/* A trade that bears no namespace's tag is not ours, and is dealt with in the default one. */
static void go_to_space_of(struct call *call, struct text trade_id)
{
    const struct api_settings *settings = call->api->settings;

    for (size_t space = 0; space < settings->space_count; space++) {
        if (text_take(&trade_id,
                      provider_trade_tag(settings->spaces[space].name, &call->exchange->arena))) {
            call->job.space = space;
            return;
        }
    }
}

struct opening {
    struct trade_request request;
    struct text provider;
};

static const struct field open_fields[] = {
    INPUT(struct opening, request.order_id, "id", ID, IN_PATH, ""),
    INPUT(struct opening, provider, "provider", ID, REQUIRED, ""),
    INPUT(struct opening, request.description, "description", TEXT, OPTIONAL, "",
          .max = DESCRIPTION_BYTES_MAX),
    INPUT(struct opening, request.replaces, "replaces", ID, OPTIONAL, ""),
};

static enum outcome prepare_open(struct call *call)
{
    struct opening *opening = call->input;
    struct trade_request *request = &opening->request;
    const struct provider *provider = provider_named(call, opening->provider);

    if (provider == NULL) {
        return verdict_invalid(&call->verdict, "provider",
                               "must be the name of a [provider] in the configuration");
    }
    if (call->bundle != NULL) {
        return verdict_invalid(&call->verdict, "path", "cannot be called within a batch");
    }
    request->policy = &provider->policy;
    request->description =
        text_or(request->description, text_or(text_of(provider->description), request->order_id));
    request->new_id = provider_new_trade_id(call->api->settings->spaces[call->job.space].name,
                                            &call->exchange->arena);
    call->job.watch = request->order_id;
    call->job.outcome_of_waiting = OUTCOME_PROVIDER_UNAVAILABLE;
    return call_wait(call, provider->timeout_ms + SECOND_MS);
}

static enum outcome open_trade(struct call *call, struct batch *batch)
{
    return trade_open(&batch->txn, call->input, &call->verdict);
}

const struct endpoint api_trade_open = {
    {SHAPE(struct opening, open_fields)}, .prepare = prepare_open, .decide = open_trade};

struct visit {
    struct text name, trade_id;

    struct provider *provider;
    struct provider_report report;
    const struct order *order;
};

static const struct field notice_fields[] = {INPUT(struct visit, name, "name", ID, IN_PATH, "")};

static enum outcome verify_notice(struct call *call)
{
    struct visit *visit = call->input;
    struct exchange *exchange = call->exchange;
    struct provider_message notice = {0, exchange->headers, exchange->body, clock_wall_us() / 1000};

    visit->provider = call->bundle ? NULL : provider_named(call, visit->name);
    if (visit->provider == NULL) {
        call->verdict.advice = "No provider has this name.";
        return OUTCOME_NOT_FOUND;
    }
    if (notice.body.size > NOTICE_BYTES_MAX) {
        call->verdict.advice = "it has more than 64 KiB";
        return OUTCOME_TOO_LARGE;
    }
    struct provider_result result =
        visit->provider->driver->verify(visit->provider, &notice, &exchange->arena);
    if (result.kind == RESULT_UNKNOWN ||
        (result.kind != RESULT_NOTHING && !text_is_name(result.trade_id))) {
        call->verdict.advice = result.error.at ? result.error.at : "it names no trade";
        return OUTCOME_INVALID_REQUEST;
    }
    visit->report =
        (struct provider_report){&visit->provider->policy, result.trade_id, .result = result};
    go_to_space_of(call, result.trade_id);
    return OUTCOME_OK;
}

static enum outcome apply_notice(struct call *call, struct batch *batch)
{
    const struct provider_report *report = &((const struct visit *)call->input)->report;

    return report->result.kind == RESULT_NOTHING
               ? OUTCOME_OK
               : trade_apply_report(&batch->txn, report, &call->verdict);
}

static void render_nothing(struct call *call, struct batch *batch)
{
    (void)call, (void)batch;
}

/* Only here, with the commit behind us, is the provider told that it may stop repeating itself. */
static void acknowledge(struct call *call, enum outcome outcome)
{
    struct provider *provider = call->input ? ((const struct visit *)call->input)->provider : NULL;
    int64_t now_ms = clock_steady_us() / 1000;

    if (provider == NULL) {
        return;
    }
    const struct notice_replies *notice_replies = &provider->driver->notice_replies;
    atomic_fetch_add(
        outcome == OUTCOME_OK ? &provider->notices_accepted : &provider->notices_refused, 1);
    call->exchange->content_type = notice_replies->content_type;
    call->out->size = 0;
    buffer_add(call->out,
               text_of(outcome == OUTCOME_OK ? notice_replies->accepted : notice_replies->refused));
    if (call->verdict.advice != NULL && now_ms >= provider->next_log_ms) {
        provider->next_log_ms = now_ms + LOG_GAP_MS;
        log_warn("provider %s: refused a notification: %s", provider->name, call->verdict.advice);
    }
}

const struct endpoint api_notice = {
    {SHAPE(struct visit, notice_fields)},
    .prepare = verify_notice,
    .decide = apply_notice,
    .render = render_nothing,
    .finalize = acknowledge,
    .urgent = true,
    .path_only = true,
};

static const struct field page_fields[] = {
    INPUT(struct visit, name, "name", ID, IN_PATH, ""),
    INPUT(struct visit, trade_id, "trade", ID, IN_PATH, ""),
};

static enum outcome prepare_page(struct call *call)
{
    struct visit *visit = call->input;

    visit->provider = call->bundle ? NULL : provider_named(call, visit->name);
    go_to_space_of(call, visit->trade_id);
    return visit->provider && visit->provider->driver->write_page ? OUTCOME_OK : OUTCOME_NOT_FOUND;
}

static enum outcome find_trade(struct call *call, struct batch *batch)
{
    struct visit *visit = call->input;
    struct trade *trade = txn_get(&batch->txn, &trade_kind, visit->trade_id);

    visit->order =
        trade->record.exists ? record_open(&batch->txn, &order_kind, trade->order_id) : NULL;
    enum outcome outcome = record_found(&batch->txn, &trade->record, &call->verdict);
    return outcome == OUTCOME_OK && !text_equal(trade->op.provider, visit->name) ? OUTCOME_NOT_FOUND
                                                                                 : outcome;
}

static void render_page(struct call *call, struct batch *batch)
{
    const struct visit *visit = call->input;

    visit->provider->driver->write_page(visit->provider, (const struct trade *)call->verdict.record,
                                        visit->order, batch->txn.now_ms, call->out);
}

static void finalize_page(struct call *call, enum outcome outcome)
{
    if (outcome == OUTCOME_OK) {
        call->exchange->content_type = "text/html; charset=utf-8";
        call->exchange->extra_headers =
            TEXT("Cache-Control: no-store\r\nReferrer-Policy: "
                 "no-referrer\r\nContent-Security-Policy: default-src 'none'; style-src "
                 "'unsafe-inline'; script-src 'self'; form-action 'self'; frame-src 'self'\r\n");
    }
}

const struct endpoint api_sandbox_page = {
    {SHAPE(struct visit, page_fields)},
    .prepare = prepare_page,
    .decide = find_trade,
    .render = render_page,
    .finalize = finalize_page,
    .path_only = true,
};
