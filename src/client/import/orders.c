/* lapse orders import. Each order is placed under the shop's own id, with an absolute deadline, so
 * a second run sends the same requests and the server knows them for repeats. */
#include <inttypes.h>

#include "base/duration.h"
#include "base/json_writer.h"
#include "base/timestamp.h"
#include "client/decimal.h"
#include "client/import/bulk.h"
#include "client/import/source.h"
#include "client/import/summary.h"
#include "client/reading.h"
#include "client/run.h"
#include "core/limits.h"
#include "core/record.h"

enum {
    ID,
    EXPIRES_AT,
    CREATED_AT,
    BUYER,
    SKU,
    QUANTITY,
    AMOUNT,
    CURRENCY,
    TOPIC,
    DATA,
    ITEMS,
    STATE
};

static const struct headings headings = {
    .at = {
        [ID] = {"id",
                .other_names = "order|order id|order no|order sn|order number|订单号|订单编号",
                .is_required = true},
        [EXPIRES_AT] =
            {"expires_at",
             .other_names =
                 "deadline|expires|expiry|expire at|expire time|过期时间|截止时间|支付截止时间"},
        [CREATED_AT] = {"created_at",
                        .other_names =
                            "created|create time|order date|下单时间|创建时间|订单创建时间"},
        [BUYER] = {"buyer",
                   .other_names = "buyer id|user id|customer id|member id|买家|买家会员名|用户id"},
        [SKU] = {"sku", .other_names = "sku id|sku code|lineitem sku|商家编码|商品编码"},
        [QUANTITY] = {"quantity", .other_names = "qty|lineitem quantity|数量|购买数量"},
        [AMOUNT] = {"amount",
                    .other_names = "total|total amount|pay amount|金额|订单金额|应付金额"},
        [CURRENCY] = {"currency", .other_names = "币种"},
        [TOPIC] = {.field = "topic"},
        [DATA] = {.field = "data"},
        [ITEMS] = {.field = "items"},
        [STATE] = {"state", .other_names = "status|order status|financial status|状态|订单状态"},
    }};

/* What a row says about its order as a whole. */
struct particulars {
    struct text buyer, currency, topic, data;
    int64_t expires_at_ms, amount;
};

/* The order whose rows are being read. */
struct draft {
    struct text id;
    int64_t row;
    struct particulars particulars;
    struct buffer lines;
    size_t line_count;
    bool is_skipped;
    struct arena arena;
};

struct order_import {
    struct intake intake;
    int64_t expires_in_ms, grace_ms, now_ms;
    struct draft draft;
    struct spool orders, lines, skus;
    int64_t overdue, skipped, imported, present, refused;
    bool has_asked_for_state;
};

static int64_t read_deadline(struct order_import *import)
{
    struct intake *intake = &import->intake;

    if (!intake_is_blank(intake, EXPIRES_AT)) {
        return intake_time(intake, EXPIRES_AT);
    }
    int64_t created_at_ms = intake_time(intake, CREATED_AT);
    return created_at_ms == ABSENT ? ABSENT
                                   : MIN(created_at_ms + import->expires_in_ms, TIMESTAMP_MS_MAX);
}

static struct particulars read_particulars(struct order_import *import)
{
    struct intake *intake = &import->intake;
    struct particulars row = {.expires_at_ms = read_deadline(import)};

    row.buyer = intake_id(intake, BUYER);
    row.topic = intake_id(intake, TOPIC);
    row.data = intake_text(intake, DATA, DATA_BYTES_MAX);
    if (row.data.at != NULL && json_or_absent(row.data).at == NULL) {
        intake_refuse(intake, DATA, "is not valid JSON");
    }
    row.currency = intake_text(intake, CURRENCY, ID_BYTES_MAX);
    if (row.currency.at != NULL && !decimal_is_currency(row.currency)) {
        intake_refuse(intake, CURRENCY, "is not a code such as CNY");
    }
    struct text currency = text_or(row.currency, import->draft.particulars.currency);
    row.amount = intake_money(intake, AMOUNT, text_or(currency, intake->invocation->currency));
    if (row.amount == 0) {
        intake_refuse(intake, AMOUNT, "is nothing to pay: leave it blank, or the order out");
    }
    return row;
}

static void start_draft(struct order_import *import)
{
    struct intake *intake = &import->intake;
    struct draft *draft = &import->draft;
    struct particulars row = read_particulars(import);
    struct text *texts[] = {&row.buyer, &row.currency, &row.topic, &row.data};

    if (intake_is_blank(intake, EXPIRES_AT) && intake_is_blank(intake, CREATED_AT)) {
        intake_refuse(intake, import->expires_in_ms > 0 ? CREATED_AT : EXPIRES_AT, "is blank");
    }
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        *texts[i] = arena_copy(&draft->arena, *texts[i]);
    }
    draft->row = intake->row;
    draft->particulars = row;
}

/* An order's later rows repeat its particulars, as a join does, or leave them blank. */
static void check_agreement(struct order_import *import)
{
    struct particulars first = import->draft.particulars, row = read_particulars(import);
    const bool differs[] = {
        [EXPIRES_AT] = row.expires_at_ms != ABSENT && row.expires_at_ms != first.expires_at_ms,
        [BUYER] = row.buyer.at && !text_equal(row.buyer, first.buyer),
        [AMOUNT] = row.amount != ABSENT && row.amount != first.amount,
        [CURRENCY] = row.currency.at && !text_equal(row.currency, first.currency),
        [TOPIC] = row.topic.at && !text_equal(row.topic, first.topic),
        [DATA] = row.data.at && !text_equal(row.data, first.data),
    };

    for (size_t field = 0; field < COUNT_OF(differs); field++) {
        if (differs[field]) {
            intake_refuse(&import->intake, field,
                          "differs from the order's first row, and must be the whole order's");
        }
    }
}

static void add_line(struct order_import *import, struct text sku, int64_t quantity)
{
    struct intake *intake = &import->intake;
    struct buffer *lines = &import->draft.lines;

    if (++import->draft.line_count > ORDER_LINES_MAX) {
        intake_fault(intake, intake->row, "an order may have %d items at most", ORDER_LINES_MAX);
        return;
    }
    json_open(lines, '{');
    json_string(json_key(lines, "sku"), sku);
    json_count(json_key(lines, "quantity"), quantity);
    json_close(lines, '}');
    spool_add(&import->lines, (struct spooled){.row = intake->row, .id = sku});
}

static void read_line(struct order_import *import)
{
    struct intake *intake = &import->intake;
    struct text sku = intake_id(intake, SKU);
    int64_t quantity = intake_quantity(intake, QUANTITY);

    if (intake_is_blank(intake, SKU) != intake_is_blank(intake, QUANTITY)) {
        intake_refuse(intake, intake_is_blank(intake, SKU) ? SKU : QUANTITY,
                      "is missing: an item needs both a sku and a quantity");
    } else if (quantity == 0) {
        intake_refuse(intake, QUANTITY, "must be at least 1");
    } else if (sku.at != NULL) {
        add_line(import, sku, quantity);
    }
}

/* All of an order's lines in one cell, as an export has them: tea=2, cup=1 */
static void read_items(struct order_import *import)
{
    struct intake *intake = &import->intake;

    for (struct text rest = intake_text(intake, ITEMS, DATA_BYTES_MAX); rest.at != NULL;) {
        struct text sku = text_split(&rest, '=');
        int64_t quantity;
        if (rest.at == NULL || sku.size == 0 || sku.size > ID_BYTES_MAX ||
            !text_to_integer(text_split(&rest, ','), &quantity) || quantity < 1 ||
            quantity > QUANTITY_MAX) {
            intake_refuse(intake, ITEMS,
                          "must be like tea=2, cup=1; or ignore it with --column items=");
            return;
        }
        add_line(import, sku, quantity);
        text_take(&rest, TEXT(" "));
    }
}

static void write_order(struct buffer *out, const struct draft *draft,
                        const struct invocation *invocation)
{
    const struct particulars *order = &draft->particulars;

    json_open(out, '{');
    json_string(json_key(out, "id"), draft->id);
    json_time(json_key(out, "expires_at"), order->expires_at_ms);
    json_string(json_key(out, "buyer"), order->buyer);
    if (draft->line_count > 0) {
        json_open(json_key(out, "items"), '[');
        buffer_add(out, buffer_text(&draft->lines));
        json_close(out, ']');
    }
    json_count(json_key(out, "amount"), order->amount);
    json_string(json_key(out, "currency"),
                text_or(order->currency, invocation_value(invocation, "--currency")));
    json_string(json_key(out, "topic"),
                text_or(order->topic, invocation_value(invocation, "--topic")));
    json_string(json_key(out, "grace"), invocation_value(invocation, "--grace"));
    json_raw(json_key(out, "data"), order->data);
    json_close(out, '}');
}

static void finish_draft(struct order_import *import)
{
    struct draft *draft = &import->draft;
    struct buffer body = {0};

    if (draft->id.at != NULL && !draft->is_skipped) {
        write_order(&body, draft, import->intake.invocation);
        spool_add(&import->orders, (struct spooled){draft->row, draft->id, buffer_text(&body)});
        import->overdue += draft->particulars.expires_at_ms <= import->now_ms;
    }
    buffer_free(&body);
    buffer_free(&draft->lines);
    arena_free(&draft->arena);
    *draft = (struct draft){0};
}

/* A paid order that was taken over would expire, and the shop would be told to cancel it. */
static bool is_unpaid(struct order_import *import)
{
    struct intake *intake = &import->intake;
    struct text named = invocation_value(intake->invocation, "--state");
    struct text state = intake_text(intake, STATE, ID_BYTES_MAX);

    for (struct text rest = text_or(named, TEXT("pending")); rest.at != NULL;) {
        if (text_equal_caseless(state, text_trim(text_split(&rest, ',')))) {
            return true;
        }
    }
    if (named.at == NULL && state.at != NULL && !import->has_asked_for_state) {
        import->has_asked_for_state = true;
        intake_refuse(intake, STATE,
                      "may not mean unpaid: name the states to take with --state, or take every "
                      "row with --column state=");
    }
    return named.at == NULL && state.at == NULL;
}

static void take_order_row(struct order_import *import, struct text id)
{
    struct intake *intake = &import->intake;
    struct draft *draft = &import->draft;

    if (!text_equal(id, draft->id)) {
        finish_draft(import);
        draft->id = arena_copy(&draft->arena, id);
        draft->is_skipped = !is_unpaid(import);
        import->skipped += draft->is_skipped;
        if (!draft->is_skipped) {
            start_draft(import);
        }
    } else if (!draft->is_skipped) {
        check_agreement(import);
    }
    if (draft->is_skipped) {
        return;
    }
    if (intake_is_blank(intake, SKU) && !intake_is_blank(intake, ITEMS)) {
        read_items(import);
    } else {
        read_line(import);
    }
}

static void take_row(struct intake *intake)
{
    struct order_import *import = OWNER_OF(intake, struct order_import, intake);
    struct text id = intake_id(intake, ID);

    if (intake_is_blank(intake, ID)) {
        intake_refuse(intake, ID, "is blank");
    } else if (intake_is_total(intake, ID)) {
        intake_remark(intake, intake->row, "skipped, because it is a total");
        import->skipped++;
    } else if (id.at != NULL) {
        take_order_row(import, id);
    }
}

/* Placing the first part alone would leave an order that holds too little, and cannot be mended. */
static void refuse_scattered(void *intake, struct spooled entry, int64_t earlier_row)
{
    if (earlier_row != 0) {
        intake_fault(intake, entry.row,
                     "order \"%.*s\" is also on row %" PRId64
                     ": sort by id, so that an order's rows are together",
                     TEXT_ARGS(entry.id), earlier_row);
    }
}

static void keep_first(void *skus, struct spooled entry, int64_t earlier_row)
{
    if (earlier_row == 0) {
        spool_add(skus, entry);
    }
}

static void refuse_unknown_sku(void *intake, struct spooled entry, struct reply reply)
{
    if (reply.status != 200) {
        intake_fault(intake, entry.row, "sku \"%.*s\" has no stock record: import the stock first",
                     TEXT_ARGS(entry.id));
    }
}

static void count_outcome(void *context, struct spooled entry, struct reply reply)
{
    struct order_import *import = context;
    struct error problem;

    if (remote_judge(reply, &problem) == EXIT_OK) {
        ++*(reply.status == 201 ? &import->imported : &import->present);
    } else {
        intake_fault(&import->intake, entry.row, "order \"%.*s\": %s", TEXT_ARGS(entry.id),
                     problem.message);
        import->refused++;
    }
}

static bool start(struct order_import *import, struct invocation *invocation)
{
    struct heading *fields = import->intake.headings.at;

    if (invocation_has(invocation, "--expires-in")) {
        fields[CREATED_AT].is_required = true;
    } else {
        fields[EXPIRES_AT].is_required = true;
        fields[CREATED_AT].chosen = TEXT("");
    }
    fields[STATE].is_required = invocation_has(invocation, "--state");
    if (invocation_value(invocation, "--topic").size > ID_BYTES_MAX) {
        return error_set(&invocation->error, "--topic has more than %d bytes", ID_BYTES_MAX);
    }
    return intake_start(&import->intake, invocation) &&
           (!fields[CREATED_AT].is_required ||
            invocation_duration(invocation, "--expires-in", SECOND_MS, DURATION_MS_MAX,
                                &import->expires_in_ms)) &&
           invocation_duration(invocation, "--grace", 0, DURATION_MS_MAX, &import->grace_ms);
}

static int check(struct order_import *import, struct invocation *invocation)
{
    struct intake *intake = &import->intake;
    struct error *error = &invocation->error;
    int status = start(import, invocation) ? source_read(intake) : EXIT_USAGE;

    finish_draft(import);
    if (status != EXIT_OK) {
        return status;
    }
    spool_sift(&import->orders, intake, refuse_scattered);
    spool_sift(&import->lines, &import->skus, keep_first);
    if (!spool_is_sound(&import->orders, error) || !spool_is_sound(&import->lines, error)) {
        return EXIT_FAILED;
    }
    if (intake->faults == 0) {
        status = bulk_send(
            &invocation->remote, &import->skus,
            (struct bulk){"Checking SKUs", "GET", "/v1/stock/{}", refuse_unknown_sku, intake},
            error);
    }
    return status == EXIT_OK ? intake_verdict(intake) : status;
}

static int place(struct order_import *import, struct invocation *invocation)
{
    int status = bulk_send(&invocation->remote, &import->orders,
                           (struct bulk){"Importing", "POST", "/v1/orders", count_outcome, import},
                           &invocation->error);

    summary_print(invocation, (const struct figure[]){{"orders", import->orders.count},
                                                      {"past_their_deadline", import->overdue},
                                                      {"imported", import->imported},
                                                      {"already_there", import->present},
                                                      {"refused", import->refused},
                                                      {"skipped", import->skipped},
                                                      {0}});
    return summary_status(invocation, status, import->refused);
}

int run_order_import(struct invocation *invocation)
{
    struct order_import import = {{.headings = headings, .take_row = take_row},
                                  .now_ms = clock_wall_us() / 1000};
    int status = check(&import, invocation);

    if (status == EXIT_OK && invocation_has(invocation, "--dry-run")) {
        summary_print(invocation, (const struct figure[]){{"orders", import.orders.count},
                                                          {"past_their_deadline", import.overdue},
                                                          {"skipped", import.skipped},
                                                          {0}});
    } else if (status == EXIT_OK) {
        status = place(&import, invocation);
    }
    spool_free(&import.orders);
    spool_free(&import.lines);
    spool_free(&import.skus);
    return status;
}
