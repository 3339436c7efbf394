#include "client/armour.h"

#include <ctype.h>

#include "base/buffer.h"

#define PLAIN_DIGITS_MAX 11 /* Excel shows a longer number as 1.23457E+11, and saves it so. */

static const struct text blanks[] = {
    TEXT_INIT(" "),      TEXT_INIT("\t"),     TEXT_INIT("\r"),     TEXT_INIT("\n"),
    TEXT_INIT("\u00A0"), TEXT_INIT("\u200B"), TEXT_INIT("\u3000"),
};

static bool take_from_end(struct text *text, struct text suffix)
{
    bool is_there = text->size >= suffix.size &&
                    text_equal(text_after(*text, text->size - suffix.size), suffix);

    text->size -= is_there ? suffix.size : 0;
    return is_there;
}

static struct text trim(struct text text)
{
    for (size_t i = 0; i < COUNT_OF(blanks);) {
        i = text_take(&text, blanks[i]) || take_from_end(&text, blanks[i]) ? 0 : i + 1;
    }
    return text;
}

static bool is_among(char byte, const char *bytes)
{
    return byte != '\0' && strchr(bytes, byte) != NULL;
}

/* Apostrophes are looked past, so that a text's own are told from the one that is added. */
static bool starts_formula(struct text text)
{
    while (text.size > 0 && is_among(text.at[0], "' ")) {
        text = text_after(text, 1);
    }
    return text.size > 0 && is_among(text.at[0], "=+-@\t\r\n");
}

/* Whether it could be taken for a number or a date, and come back spelled another way. */
static bool looks_numeric(struct text text)
{
    size_t digits = 0;

    for (size_t i = 0; i < text.size; i++) {
        if (isdigit((unsigned char)text.at[i])) {
            digits++;
        } else if (!is_among(text.at[i], ".,eE+-/:% ")) {
            return false;
        }
    }
    return digits > 0 && (digits < text.size || digits > PLAIN_DIGITS_MAX || text.at[0] == '0');
}

struct text armour_put_on(struct text text, struct arena *arena)
{
    struct buffer out = {0};
    bool is_formula = starts_formula(text);
    bool is_quoted = trim(text).size < text.size || (!is_formula && looks_numeric(text));

    buffer_format(&out, "%s%s", is_quoted ? "=\"" : "", is_formula ? "'" : "");
    for (size_t i = 0; i < text.size; i++) {
        buffer_add(&out,
                   is_quoted && text.at[i] == '"' ? TEXT("\"\"") : (struct text){text.at + i, 1});
    }
    buffer_add(&out, is_quoted ? TEXT("\"") : TEXT(""));
    return buffer_move(&out, arena);
}

static struct text unquote(struct text cell, struct arena *arena)
{
    struct text inside = cell;
    struct buffer out = {0};

    if (!text_take(&inside, TEXT("=\"")) || !take_from_end(&inside, TEXT("\""))) {
        return cell;
    }
    while (inside.size > 0) {
        buffer_add_byte(&out, inside.at[0]);
        if (!text_take(&inside, TEXT("\"\""))) {
            inside = text_after(inside, 1);
        }
    }
    return buffer_move(&out, arena);
}

struct text armour_take_off(struct text cell, struct arena *arena)
{
    struct text text = unquote(trim(cell), arena);

    if (starts_formula(text)) {
        text_take(&text, TEXT("'"));
    }
    return text;
}
