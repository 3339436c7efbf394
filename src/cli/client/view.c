#include "cli/client/view.h"

#include "base/currency.h"
#include "base/timestamp.h"
#include "cli/client/local_time.h"
#include "cli/client/reply.h"

#define LISTED(name, how)                                                                          \
    {                                                                                              \
        .member = (name), .look = LOOK_##how                                                       \
    }
#define DETAIL(name, how)                                                                          \
    {                                                                                              \
        .member = (name), .look = LOOK_##how, .is_detail = true                                    \
    }
#define INSIDE(name, its_view)                                                                     \
    {                                                                                              \
        .member = (name), .look = LOOK_TABLE, .is_detail = true, .view = (its_view)                \
    }
#define FOUND(name, how, finder)                                                                   \
    {                                                                                              \
        .member = (name), .look = LOOK_##how, .is_detail = true, .find = (finder)                  \
    }

/* The payment that paid an order. Any other is unfinished, or has a refund that lists it. */
static struct text payment_of(struct text order)
{
    for (struct text rest = reply_array(json_member(order, "payments")), payment;
         json_next_element(&rest, &payment);) {
        if (text_equal(json_member(payment, "state"), TEXT("\"paid\""))) {
            return payment;
        }
    }
    return TEXT_ABSENT;
}

static struct text find_provider(struct text order)
{
    return json_member(payment_of(order), "provider");
}

static struct text find_transaction_id(struct text order)
{
    return json_member(payment_of(order), "transaction_id");
}

/* A payment that had no trade goes by its transaction's id. */
static struct text find_trade_id(struct text order)
{
    struct text id = json_member(payment_of(order), "id");

    return text_equal(id, find_transaction_id(order)) ? TEXT_ABSENT : id;
}

static struct text find_amount_paid(struct text order)
{
    return json_member(payment_of(order), "amount");
}

/* clang-format off */
const struct column stock_view[] = {
    LISTED("sku", ID), LISTED("name", TEXT), LISTED("price", MONEY), LISTED("on_hand", COUNT),
    LISTED("available", COUNT), LISTED("held", COUNT), LISTED("allotted", COUNT),
    LISTED("sold", COUNT), {0},
};

const struct column refund_view[] = {
    LISTED("id", ID), LISTED("order", ID), LISTED("state", TEXT), LISTED("amount", MONEY),
    LISTED("currency", TEXT), LISTED("reason", TEXT), DETAIL("provider", TEXT),
    DETAIL("transaction_id", ID), DETAIL("restock", LINES), LISTED("created_at", TIME),
    DETAIL("resolved_at", TIME), DETAIL("error", TEXT), DETAIL("note", TEXT),
    DETAIL("trade_id", ID), DETAIL("reference", ID), LISTED("needs_attention", TEXT),
    DETAIL("resolved_by", TEXT), {0},
};

static const struct column history_view[] = {
    LISTED("at", TIME), LISTED("state", TEXT), LISTED("cause", TEXT), LISTED("reason", TEXT), {0},
};

static const struct column payment_view[] = {
    LISTED("at", TIME), LISTED("state", TEXT), LISTED("amount", MONEY), LISTED("provider", TEXT),
    LISTED("transaction_id", ID), {0},
};

const struct column order_view[] = {
    LISTED("id", ID), LISTED("state", TEXT), LISTED("buyer", ID), LISTED("items", LINES),
    LISTED("amount", MONEY), LISTED("currency", TEXT), DETAIL("sale", ID),
    DETAIL("position", COUNT), DETAIL("topic", TEXT), DETAIL("created_at", TIME),
    LISTED("expires_at", TIME), DETAIL("paid_at", TIME), DETAIL("closed_at", TIME),
    DETAIL("close_reason", TEXT), DETAIL("data", JSON), FOUND("provider", TEXT, find_provider),
    FOUND("transaction_id", ID, find_transaction_id), FOUND("trade_id", ID, find_trade_id),
    FOUND("amount_paid", MONEY, find_amount_paid), DETAIL("amount_refunded", MONEY),
    DETAIL("amount_refundable", MONEY), INSIDE("history", history_view),
    INSIDE("payments", payment_view), INSIDE("refunds", refund_view), {0},
};

static const struct column sale_item_view[] = {
    LISTED("sku", ID), LISTED("price", MONEY), LISTED("quantity", COUNT),
    LISTED("available", COUNT), LISTED("held", COUNT), LISTED("sold", COUNT),
    LISTED("queued", COUNT), LISTED("limit_per_buyer", COUNT), {0},
};

const struct column sale_view[] = {
    LISTED("id", ID), LISTED("name", TEXT), LISTED("state", TEXT), LISTED("starts_at", TIME),
    LISTED("ends_at", TIME), DETAIL("ended_at", TIME), DETAIL("expires_in", TEXT),
    LISTED("available", TOTAL), LISTED("held", TOTAL), LISTED("sold", TOTAL),
    LISTED("queued", TOTAL), DETAIL("max_open_per_buyer", COUNT), DETAIL("queue_limit", COUNT),
    DETAIL("topic", TEXT), DETAIL("data", JSON), INSIDE("items", sale_item_view), {0},
};

const struct column task_view[] = {
    LISTED("id", ID), LISTED("state", TEXT), LISTED("topic", TEXT), LISTED("due_at", TIME),
    DETAIL("fired_at", TIME), LISTED("data", JSON), {0},
};

const struct column event_view[] = {
    LISTED("sequence", COUNT), LISTED("time", TIME), LISTED("type", TEXT), LISTED("topic", TEXT),
    LISTED("subject", ID), {0},
};

const struct column subscription_view[] = {
    LISTED("name", ID), LISTED("target", TEXT), DETAIL("types", WORDS), DETAIL("topics", WORDS),
    LISTED("paused", TEXT), LISTED("failing", TEXT), DETAIL("cursor", COUNT), LISTED("lag", COUNT),
    LISTED("in_flight", COUNT), LISTED("delivered", COUNT), LISTED("dead", COUNT),
    DETAIL("max_attempts", COUNT), DETAIL("backoff", TEXT), LISTED("last_error", TEXT),
    DETAIL("last_error_at", TIME), {0},
};

const struct column dead_letter_view[] = {
    LISTED("sequence", COUNT), LISTED("event.type", TEXT), LISTED("event.subject", ID),
    LISTED("attempts", COUNT), LISTED("dead_at", TIME), LISTED("error", TEXT), {0},
};

static const struct column disagreement_view[] = {
    LISTED("setting", TEXT), LISTED("subscription", ID), {0},
};

static const struct column node_view[] = {
    LISTED("host", ID), LISTED("pid", COUNT), LISTED("seen_at", TIME), LISTED("stopped", TEXT),
    LISTED("retention", TEXT), LISTED("paid_retention", TEXT), LISTED("providers", WORDS),
    LISTED("subscriptions", JSON), {0},
};

const struct column namespace_view[] = {
    LISTED("name", ID), LISTED("retention", TEXT), LISTED("paid_retention", TEXT),
    LISTED("last_sequence", COUNT), LISTED("restore_grace_ends_at", TIME),
    INSIDE("disagreements", disagreement_view), INSIDE("nodes", node_view), {0},
};
/* clang-format on */

struct text view_title(const struct column *column)
{
    const char *dot = strchr(column->member, '.');

    return text_of(dot ? dot + 1 : column->member);
}

struct text view_member(const struct column *column, struct text record)
{
    char outer[NAME_BYTES_MAX] = {0};
    struct text title = view_title(column);

    if (title.at != column->member) {
        memcpy(outer, column->member, (size_t)(title.at - column->member) - 1);
        record = json_member(record, outer);
    }
    const char *name = column->look == LOOK_TOTAL ? "items" : title.at;
    struct text value = column->find ? column->find(record) : json_member(record, name);
    return value.at && json_type_of(value) != JSON_NULL ? value : TEXT_ABSENT;
}

struct text view_currency(struct text record, struct text fallback, struct arena *arena)
{
    return text_or(json_member_text(record, "currency", arena), fallback);
}

static struct text words_of(struct text value, struct arena *arena)
{
    switch (json_type_of(value)) {
    case JSON_STRING:
        return json_unquote(value, arena);
    case JSON_BOOLEAN:
        return value.at[0] == 't' ? TEXT("yes") : TEXT("no");
    default:
        return value;
    }
}

static void write_list(struct buffer *out, struct text array, enum look look, struct arena *arena)
{
    for (struct text rest = reply_array(array), entry; json_next_element(&rest, &entry);) {
        buffer_add(out, out->size > 0 ? TEXT(", ") : TEXT(""));
        if (look == LOOK_WORDS) {
            buffer_add(out, words_of(entry, arena));
        } else {
            buffer_add(out, json_member_text(entry, "sku", arena));
            buffer_add_byte(out, '=');
            buffer_add_integer(out, reply_integer(entry, "quantity"));
        }
    }
}

struct text view_cell(const struct column *column, struct text record, struct text currency,
                      struct arena *arena)
{
    struct text value = view_member(column, record);
    struct buffer out = {0};
    int64_t number;

    if (value.at == NULL || column->look == LOOK_JSON) {
        return text_or(value, TEXT(""));
    }
    if (column->look == LOOK_TOTAL) {
        buffer_add_integer(&out, reply_sum(value, column->member));
    } else if (column->look == LOOK_LINES || column->look == LOOK_WORDS) {
        write_list(&out, value, column->look, arena);
    } else if (column->look == LOOK_MONEY && text_to_integer(value, &number)) {
        currency_write_amount(&out, number, view_currency(record, currency, arena));
    } else if (column->look == LOOK_TIME && !timestamp_parse(words_of(value, arena), &number)) {
        local_time_write(&out, number);
    } else {
        return words_of(value, arena);
    }
    return buffer_move(&out, arena);
}
