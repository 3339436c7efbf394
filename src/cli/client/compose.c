#include "cli/client/compose.h"

#include "api/routes.h"
#include "base/currency.h"
#include "base/duration.h"
#include "base/json_reader.h"
#include "base/json_writer.h"
#include "base/random.h"
#include "base/timestamp.h"
#include "base/url.h"
#include "cli/client/decimal.h"
#include "cli/client/local_time.h"

/* Each writer below returns NULL, or the rest of a sentence about the value. */

static const char *write_integer(struct buffer *out, struct text text)
{
    int64_t number = 0;

    text_take(&text, TEXT("+"));
    bool sound = text_to_integer(text, &number);
    json_integer(out, number);
    return sound ? NULL : "is not a whole number";
}

static const char *write_money(struct buffer *out, struct text text, struct text currency)
{
    struct decimal money = {0};
    const char *advice = decimal_parse(text, '.', currency_decimals(currency), &money);

    json_count(out, money.scaled);
    return advice;
}

static const char *read_time(const struct invocation *invocation, struct text text,
                             int64_t *time_ms)
{
    int64_t ahead_ms = 0;

    if (!text_equal(text, TEXT("now")) && text.at[0] != '+') {
        struct local_time_hints hints = {invocation_has(invocation, "--timezone"), DATES_UNSAID};
        return local_time_parse(text, hints, time_ms);
    }
    const char *advice = text_take(&text, TEXT("+")) ? duration_parse(text, &ahead_ms) : NULL;
    *time_ms = clock_wall_us() / 1000 + ahead_ms;
    return advice;
}

/* Remove and return what follows the last `separator`, so that a SKU may hold one too. */
static struct text take_last(struct text *text, char separator)
{
    const char *found = memrchr(text->at, separator, text->size);

    if (found == NULL) {
        return TEXT_ABSENT;
    }
    struct text last = text_after(*text, (size_t)(found - text->at) + 1);
    text->size -= last.size + 1;
    return last;
}

static const char *write_item(struct buffer *out, struct text text, bool is_sale_item,
                              struct text currency)
{
    struct text price = is_sale_item ? take_last(&text, '@') : TEXT_ABSENT;
    struct text quantity = take_last(&text, '=');

    if (is_sale_item && (price.at == NULL || quantity.at == NULL)) {
        return "must be SKU=QUANTITY@PRICE, such as tea=100@19.99";
    }
    json_open(out, '{');
    json_string(json_key(out, "sku"), text);
    if (write_integer(json_key(out, "quantity"), text_or(quantity, TEXT("1"))) != NULL) {
        return "has a quantity that is not a whole number";
    }
    const char *advice = is_sale_item ? write_money(json_key(out, "price"), price, currency) : NULL;
    json_close(out, '}');
    return advice;
}

static const char *write_json(const struct invocation *invocation, struct argument argument,
                              struct buffer *out)
{
    struct text text = argument.value;
    int64_t time_ms = 0;
    const char *advice = NULL;

    switch (argument.flag->kind) {
    case FLAG_INTEGER:
        return write_integer(out, text);
    case FLAG_MONEY:
        return write_money(out, text, invocation->currency);
    case FLAG_LINES:
    case FLAG_SALE_ITEMS:
        return write_item(out, text, argument.flag->kind == FLAG_SALE_ITEMS, invocation->currency);
    case FLAG_TIME:
        advice = read_time(invocation, text, &time_ms);
        json_time(out, advice ? 0 : time_ms);
        return advice;
    case FLAG_SWITCH:
    case FLAG_JSON:
        json_raw(out, text);
        return json_or_absent(text).at ? NULL : "is not valid JSON";
    case FLAG_WORDS:
        while (text.at != NULL) {
            json_string(out, text_trim(text_split(&text, ',')));
        }
        return NULL;
    default:
        json_string(out, text);
        return NULL;
    }
}

/* All that was given for one flag, as JSON values with commas between. */
static bool write_values(struct invocation *invocation, const struct flag *flag, struct buffer *out)
{
    for (size_t i = 0; i < invocation->arguments.count; i++) {
        struct argument argument = invocation->arguments.at[i];
        const char *advice = argument.flag == flag ? write_json(invocation, argument, out) : NULL;
        if (advice != NULL) {
            return error_set(&invocation->error, "%s \"%.100s\" %s", flag->name, argument.value.at,
                             advice);
        }
    }
    return true;
}

static void write_new_id(struct buffer *out)
{
    struct random random = random_new();

    json_open(out, '"');
    buffer_add(out, TEXT("cli-"));
    buffer_add_hex(out, random_next(&random));
    json_close(out, '"');
}

static bool write_member(struct invocation *invocation, const struct flag *flag, struct buffer *out)
{
    bool is_list = flag->kind >= FLAG_WORDS;

    if (!invocation_has(invocation, flag->name)) {
        if (flag->kind == FLAG_NEW_ID) {
            write_new_id(json_key(out, flag->field));
        }
        return true;
    }
    buffer_add(json_key(out, flag->field), is_list ? TEXT("[") : TEXT(""));
    bool sound = write_values(invocation, flag, out);
    buffer_add(out, is_list ? TEXT("]") : TEXT(""));
    return sound;
}

static void write_query_value(struct buffer *out, struct text value, struct arena *arena)
{
    if (json_type_of(value) != JSON_ARRAY) {
        url_encode(out, json_type_of(value) == JSON_STRING ? json_unquote(value, arena) : value);
        return;
    }
    for (struct text entry, comma = TEXT(""); json_next_element(&value, &entry);
         comma = TEXT(",")) {
        buffer_add(out, comma);
        write_query_value(out, entry, arena);
    }
}

/* A query says what the body would have said. */
static void write_query(struct buffer *out, struct text fields, struct arena *arena)
{
    buffer_add_byte(out, '?');
    for (struct text name, value; json_next_member(&fields, &name, &value);) {
        buffer_add(out, json_unquote(name, arena));
        buffer_add_byte(out, '=');
        write_query_value(out, value, arena);
        buffer_add_byte(out, '&');
    }
}

bool compose_request(struct invocation *invocation, struct text *path, struct text *body)
{
    const struct route *route = invocation->action->route;
    struct buffer target = {0}, fields = {0};
    struct text pattern = text_of(route->path);
    bool sound = true;

    json_open(&fields, '{');
    for (const struct flag **flag = invocation->flags.at; sound && *flag != NULL; flag++) {
        if ((*flag)->kind == FLAG_PATH) {
            buffer_add(&target, text_split(&pattern, '{'));
            url_encode(&target, invocation_value(invocation, (*flag)->name));
            text_split(&pattern, '}');
        } else if ((*flag)->field != NULL) {
            sound = write_member(invocation, *flag, &fields);
        }
    }
    json_close(&fields, '}');
    *body = buffer_move(&fields, &invocation->arena);

    buffer_add(&target, pattern);
    if (sound && route_is_get(route)) {
        write_query(&target, *body, &invocation->arena);
        *body = TEXT_ABSENT;
    }
    *path = buffer_move(&target, &invocation->arena);
    return sound;
}
