#include "admin/facts.h"

#include <inttypes.h>

#include "base/codec.h"
#include "base/timestamp.h"

#define QUOTE_BYTES_MAX 300

static const struct {
    enum relation relation;
    const char *subject;
} fact_types[FACT_TYPE_COUNT] = {
#define X(name, relation, subject) {relation, subject},
    FACT_TYPES(X)
#undef X
};

static void code_fact(struct codec *codec, struct fact *fact)
{
    fact->type = codec_choice(codec, fact->type, FACT_TYPE_COUNT);
    codec_text(codec, &fact->a);
    codec_text(codec, &fact->b);
    codec_text(codec, &fact->c);
    codec_integer(codec, &fact->n);
    codec_integer(codec, &fact->m);
}

void fact_write_name(struct buffer *out, struct fact fact)
{
    code_fact(&(struct codec){.out = out}, &fact);
}

void fact_quote(struct buffer *out, struct text text)
{
    text.size = MIN(text.size, QUOTE_BYTES_MAX);
    buffer_add_byte(out, '"');
    while (text.size > 0) {
        unsigned char first = (unsigned char)text.at[0];
        size_t size = text_character_size(text);
        bool is_control = first < ' ' || first == 0x7F ||
                          (first == 0xC2 && size == 2 && (unsigned char)text.at[1] < 0xA0);
        if (size == 0 || is_control || first == '"' || first == '\\') {
            buffer_format(out, "\\x%02x", first);
            size = 1;
        } else {
            buffer_add(out, (struct text){text.at, size});
        }
        text = text_after(text, size);
    }
    buffer_add_byte(out, '"');
}

static void write_part(struct buffer *out, const struct fact *fact, char letter)
{
    if (letter >= 'a' && letter <= 'c') {
        fact_quote(out, (struct text[]){fact->a, fact->b, fact->c}[letter - 'a']);
    } else if (letter == 'k') {
        buffer_add(out, fact->a);
    } else if (letter == 't' && fact->n >= 0 && fact->n <= TIMESTAMP_MS_MAX) {
        timestamp_write(out, fact->n);
    } else {
        buffer_add_integer(out, letter == 'm' ? fact->m : fact->n);
    }
}

static void write_subject(struct buffer *out, const struct fact *fact)
{
    for (const char *at = fact_types[fact->type].subject; *at != '\0'; at++) {
        if (*at == '$') {
            write_part(out, fact, *++at);
        } else {
            buffer_add_byte(out, *at);
        }
    }
}

static bool holds(enum relation relation, struct side_totals stored, struct side_totals derived)
{
    switch (relation) {
    case EQUAL_IF_STORED:
        return stored.count == 0 || stored.sum == derived.sum;
    case AT_LEAST:
        return stored.sum >= derived.sum;
    case NEEDED:
        return derived.count == 0 || stored.count > 0;
    case BOUNDS:
        return derived.count == 0 || (stored.count > 0 && stored.max >= derived.max);
    default:
        return stored.sum == derived.sum;
    }
}

bool fact_explain(const struct aggregate *aggregate, struct buffer *out)
{
    struct side_totals stored = aggregate->sides[SIDE_STORED],
                       derived = aggregate->sides[SIDE_DERIVED];
    struct fact fact = {0};

    code_fact(&(struct codec){.in = aggregate->name}, &fact);
    enum relation relation = fact_types[fact.type].relation;
    if (holds(relation, stored, derived)) {
        return false;
    }
    write_subject(out, &fact);
    if (relation == PAIRED || relation == NEEDED) {
        buffer_add(out, stored.sum < derived.sum ? TEXT(" is missing")
                                                 : TEXT(" is there, but no record calls for it"));
    } else if (relation != BOUNDS && stored.count == 0) {
        buffer_format(out, " is missing; the records give %" PRId64, derived.sum);
    } else if (relation != BOUNDS) {
        buffer_format(out, " is %" PRId64 "; the records give %" PRId64, stored.sum, derived.sum);
    }
    return true;
}
