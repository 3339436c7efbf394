#include "api/problem.h"

#include "core/payment/refund.h"
#include "core/sale/sale.h"
#include "core/task/task.h"
#include "engine/render.h"

static void render_stock_figures(struct buffer *out, const struct stock *stock)
{
    json_count(json_key(out, "on_hand"), stock_on_hand(stock));
    json_count(json_key(out, "available"), stock->available);
    json_count(json_key(out, "held"), stock->held);
    json_count(json_key(out, "allotted"), stock->allotted);
    json_count(json_key(out, "sold"), stock->sold);
}

static void render_resolution(struct buffer *out, const struct refund *refund)
{
    json_string(json_key(out, "state"), text_of(refund_state_names[refund->state]));
    json_string(json_key(out, "note"), refund->note);
    json_time(json_key(out, "resolved_at"), refund->resolved_at_ms);
    json_string(json_key(out, "resolved_by"), refund_resolved_by(refund));
}

static void render_detail(struct buffer *out, const struct verdict *verdict, enum outcome outcome)
{
    const char *advice = verdict->advice ? verdict->advice : outcome_facts[outcome].advice;

    if (verdict->field == NULL) {
        json_string(out, text_of(advice));
        return;
    }
    struct buffer sentence = {0};
    buffer_format(&sentence, "`%s` %s.", verdict->field, advice);
    json_string(out, buffer_text(&sentence));
    buffer_free(&sentence);
}

static void render_if_present(struct buffer *out, const char *name, struct text text)
{
    if (text.at != NULL) {
        json_string(json_key(out, name), text);
    }
}

static void render_particulars(struct buffer *out, const struct verdict *verdict)
{
    render_if_present(out, "field", text_of(verdict->field));
    render_if_present(out, "sku", verdict->sku);
    render_if_present(out, "order", verdict->order);
    render_if_present(out, "provider_error", verdict->provider_error);
    if (verdict->refund != NULL) {
        render_if_present(out, "refund", verdict->refund->record.id);
        render_if_present(out, "reason", text_of(refund_reason_names[verdict->refund->reason]));
    }
    if (verdict->stock != NULL) {
        render_stock_figures(out, verdict->stock);
    }
    if (verdict->item != NULL) {
        json_count(json_key(out, "held"), verdict->item->held);
        json_count(json_key(out, "sold"), verdict->item->sold);
    }
}

void problem_render(const struct call *call, enum outcome outcome)
{
    const struct outcome_facts *facts = &outcome_facts[outcome];
    struct buffer *out = call->out;

    json_open(out, '{');
    json_raw(json_key(out, "type"), TEXT("\"about:blank\""));
    json_string(json_key(out, "title"), text_of(http_status_phrase(facts->status)));
    json_count(json_key(out, "status"), facts->status);
    json_string(json_key(out, "code"), text_of(facts->code));
    render_detail(json_key(out, "detail"), &call->verdict, outcome);
    render_particulars(out, &call->verdict);
    if (outcome == OUTCOME_TASK_CHANGED) {
        json_time(json_key(out, "due_at"), ((const struct task *)call->verdict.record)->due_at_ms);
    } else if (outcome == OUTCOME_ALREADY_RESOLVED || outcome == OUTCOME_REFUND_CHANGED) {
        render_resolution(out, (const struct refund *)call->verdict.record);
    } else if (outcome == OUTCOME_CURSOR_TOO_OLD || outcome == OUTCOME_CURSOR_AHEAD) {
        json_count(json_key(out, "after"), call->page.next);
    }
    json_close(out, '}');
}

void problem_add_headers(struct exchange *exchange)
{
    if (exchange->status == 401) {
        exchange->extra_headers = TEXT("WWW-Authenticate: Bearer\r\n");
    } else if (exchange->status == 503) {
        exchange->extra_headers = TEXT("Retry-After: 1\r\n");
    }
}
