#include "cli/client/cell.h"

#include <ctype.h>

#include "base/buffer.h"

#define PLAIN_DIGITS_MAX 11 /* Excel shows a longer number as 1.23457E+11, and saves it so. */

static const struct text blanks[] = {
    TEXT_INIT(" "),      TEXT_INIT("\t"),     TEXT_INIT("\r"),     TEXT_INIT("\n"),
    TEXT_INIT("\u00A0"), TEXT_INIT("\u200B"), TEXT_INIT("\u3000"),
};

static bool is_visible_ascii(char byte)
{
    return byte > ' ' && byte <= '~';
}

static struct text trim(struct text text)
{
    if (text.size == 0 ||
        (is_visible_ascii(text.at[0]) && is_visible_ascii(text.at[text.size - 1]))) {
        return text; /* A fast path: most cells need no trimming. */
    }
    for (size_t i = 0; i < COUNT_OF(blanks);) {
        i = text_take(&text, blanks[i]) || text_take_end(&text, blanks[i]) ? 0 : i + 1;
    }
    return text;
}

static bool is_among(char byte, const char *bytes)
{
    return byte != '\0' && strchr(bytes, byte) != NULL;
}

/* An East Asian Excel takes the full-width forms for the same. */
static const char *const formula_starts[] = {"=",  "+",  "-",  "@",  "\t", "\r",
                                             "\n", "＝", "＋", "－", "＠", NULL};

/* What a number, a date or a time may hold besides digits. A month comes before its short form. */
static const char *const number_parts[] = {
    "january", "february", "march",    "april", "june", "july", "august", "september",
    "october", "november", "december", "jan",   "feb",  "mar",  "apr",    "may",
    "jun",     "jul",      "aug",      "sept",  "sep",  "oct",  "nov",    "dec",
    "am",      "pm",       "年",       "月",    "日",   ".",    ",",      "e",
    "+",       "-",        "/",        ":",     "%",    " ",    "(",      ")",
    "$",       "¥",        "￥",       "€",     "£",    NULL};

static bool take_word(struct text *text, const char *const *words)
{
    for (; *words != NULL; words++) {
        struct text word = text_of(*words);
        if (text->size >= word.size &&
            text_equal_caseless((struct text){text->at, word.size}, word)) {
            *text = text_after(*text, word.size);
            return true;
        }
    }
    return false;
}

/* Skips leading apostrophes, so that '=A1 gains another and unescaping can always remove one. */
static bool starts_formula(struct text text)
{
    while (text.size > 0 && is_among(text.at[0], "' ")) {
        text = text_after(text, 1);
    }
    return take_word(&text, formula_starts);
}

/* Whether it could be taken for a number, a date or a boolean, and come back spelled another way.
 */
static bool looks_numeric(struct text text)
{
    size_t digits = 0;

    for (struct text rest = text; rest.size > 0;) {
        if (isdigit((unsigned char)rest.at[0])) {
            digits++;
            rest = text_after(rest, 1);
        } else if (!take_word(&rest, number_parts)) {
            return text_equal_caseless(text, TEXT("true")) ||
                   text_equal_caseless(text, TEXT("false"));
        }
    }
    return digits > 0 && (digits < text.size || digits > PLAIN_DIGITS_MAX || text.at[0] == '0');
}

/* How databases' own tools write a value that is missing. */
static bool is_null(struct text text)
{
    return text_equal(text, TEXT("NULL")) || text_equal(text, TEXT("\\N"));
}

/* The apostrophe that marks a cell as text. With another at the end, it is a quotation mark. */
static bool has_text_mark(struct text text)
{
    return text.size > 1 && text.at[0] == '\'' && text.at[text.size - 1] != '\'';
}

struct text cell_escape(struct text text, struct arena *arena)
{
    struct buffer out = {0};
    bool is_formula = starts_formula(text);
    bool is_quoted = trim(text).size < text.size || is_null(text) ||
                     (!is_formula && (looks_numeric(text) || has_text_mark(text)));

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

    if (!text_take(&inside, TEXT("=\"")) || !text_take_end(&inside, TEXT("\""))) {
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

struct text cell_unescape(struct text cell, bool is_prose, struct arena *arena)
{
    struct text bare = trim(cell), text = unquote(bare, arena);
    bool was_quoted = text.at != bare.at;

    if (text.size > 0 && text.at[0] == '\'' &&
        (starts_formula(text) || (!was_quoted && !is_prose && has_text_mark(text)))) {
        text = text_after(text, 1);
    }
    return is_null(bare) ? TEXT("") : text;
}
