#include "base/duration.h"

#include <ctype.h>

#include "base/macros.h"

#define MALFORMED                                                                                  \
    "must be a duration with a unit, such as \"1500ms\", \"90s\", \"1h30m\", \"15d\" or \"PT15M\""
#define TOO_LONG "must be at most 10 years (3653d)"

#define BILLION INT64_C(1000000000)

enum notation {
    PLAIN = 1,
    ISO_DATE = 2,
    ISO_TIME = 4
};

/* Largest first, which is also the order in which they must be written. */
static const struct unit {
    struct text name;
    int64_t length_ms;
    int notations;
} units[] = {
    {TEXT_INIT("w"), 7 * DAY_MS, ISO_DATE},        {TEXT_INIT("d"), DAY_MS, PLAIN | ISO_DATE},
    {TEXT_INIT("h"), HOUR_MS, PLAIN | ISO_TIME},   {TEXT_INIT("m"), MINUTE_MS, PLAIN | ISO_TIME},
    {TEXT_INIT("s"), SECOND_MS, PLAIN | ISO_TIME}, {TEXT_INIT("ms"), 1, PLAIN},
};

static struct text take_unit_name(struct text *text, enum notation notation)
{
    bool two = notation == PLAIN && text->size >= 2 && isalpha((unsigned char)text->at[1]);
    struct text name = {text->at, MIN(text->size, 1U + two)};

    *text = text_after(*text, name.size);
    return name;
}

/* Add one number with its unit to `*total_ms`. Units before `*unit` are no longer allowed. */
static const char *take_part(struct text *text, enum notation notation, const struct unit **unit,
                             int64_t *total_ms)
{
    struct text whole = text_take_digits(text);
    struct text fraction = text_take(text, TEXT(".")) ? text_take_digits(text) : TEXT("0");
    struct text name = take_unit_name(text, notation);

    if (whole.size == 0 || fraction.size == 0 || fraction.size > 9) {
        return MALFORMED;
    }
    if (notation == ISO_DATE && (text_equal(name, TEXT("Y")) || text_equal(name, TEXT("M")))) {
        return "cannot use years or months, whose length varies: give days, such as \"P30D\"";
    }
    for (; *unit < units + COUNT_OF(units); ++*unit) {
        /* A plain "1M" could mean a month, so only ISO 8601 may use capitals. */
        bool named = (notation == PLAIN ? text_equal : text_equal_caseless)(name, (*unit)->name);
        if (named && ((*unit)->notations & (int)notation)) {
            break;
        }
    }
    if (*unit == units + COUNT_OF(units)) {
        return MALFORMED;
    }
    int64_t length_ms = (*unit)++->length_ms, count, billionths = 0;
    if (!text_to_integer(whole, &count) || count > DURATION_MS_MAX / length_ms) {
        return TOO_LONG;
    }
    for (size_t i = 0; i < 9; i++) {
        billionths = billionths * 10 + (i < fraction.size ? fraction.at[i] - '0' : 0);
    }
    *total_ms += count * length_ms + (billionths * length_ms + BILLION - 1) / BILLION;
    return *total_ms > DURATION_MS_MAX ? TOO_LONG : NULL;
}

const char *duration_parse(struct text text, int64_t *duration_ms)
{
    enum notation notation = text_take(&text, TEXT("P")) ? ISO_DATE : PLAIN;
    const struct unit *unit = units;
    const char *problem;

    *duration_ms = 0;
    do {
        if (notation == ISO_DATE && text_take(&text, TEXT("T"))) {
            notation = ISO_TIME;
        }
        problem = take_part(&text, notation, &unit, duration_ms);
    } while (problem == NULL && text.size > 0);
    return problem;
}
