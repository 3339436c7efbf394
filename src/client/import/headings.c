#include "client/import/headings.h"

#include <ctype.h>

#include "base/buffer.h"

#define SHOWN_BYTES_MAX 200

enum likeness {
    UNLIKE,
    BY_OTHER_NAME,
    BY_NAME
};

/* The next byte that counts, in lower case; 0 at the end. Forms mark what is required with '*'. */
static int next_letter(struct text *text)
{
    while (text->size > 0) {
        unsigned char byte = (unsigned char)text->at[0];
        *text = text_after(*text, 1);
        if (strchr(" _-*\r\n", byte) == NULL) {
            return byte < 0x80 ? tolower(byte) : byte;
        }
    }
    return 0;
}

static bool reads_as(struct text cell, struct text name)
{
    for (int letter; (letter = next_letter(&cell)) == next_letter(&name);) {
        if (letter == 0) {
            return true;
        }
    }
    return false;
}

static enum likeness likeness_of(const struct heading *heading, struct text cell)
{
    struct text name = text_or(heading->chosen, text_of(heading->field));

    if (name.size > 0 && reads_as(cell, name)) {
        return BY_NAME;
    }
    for (struct text rest = text_of(heading->other_names); !heading->chosen.at && rest.at;) {
        if (reads_as(cell, text_split(&rest, '|'))) {
            return BY_OTHER_NAME;
        }
    }
    return UNLIKE;
}

/* The column that is most like the heading, and in `*rival` another that is just as like it. */
static size_t find(const struct heading *heading, struct cells row, size_t *rival)
{
    enum likeness best = UNLIKE;
    size_t found = *rival = NO_COLUMN;

    for (size_t i = 0; i < row.count; i++) {
        enum likeness likeness = likeness_of(heading, row.at[i]);
        if (likeness > best) {
            best = likeness;
            found = i;
            *rival = NO_COLUMN;
        } else if (likeness == best && best != UNLIKE) {
            *rival = i;
        }
    }
    return found;
}

bool headings_choose(struct headings *headings, struct text pair, struct error *error)
{
    struct text field = text_split(&pair, '=');

    error_set(error, "--column must be FIELD=HEADING, where FIELD is one of");
    for (struct heading *heading = headings->at; heading->field != NULL; heading++) {
        if (pair.at != NULL && text_equal(field, text_of(heading->field))) {
            heading->chosen = pair;
            heading->is_required |= pair.size > 0;
            return true;
        }
        error_set(error, "%s%s %s", error->message, heading == headings->at ? "" : ",",
                  heading->field);
    }
    return false;
}

size_t headings_count_in(const struct headings *headings, struct cells row)
{
    size_t count = 0, rival;

    for (const struct heading *heading = headings->at; heading->field != NULL; heading++) {
        count += find(heading, row, &rival) != NO_COLUMN;
    }
    return count;
}

static bool fail_missing(const struct heading *heading, struct cells row, struct error *error)
{
    struct buffer shown = {0};
    size_t i = 0;

    for (; i < row.count && shown.size < SHOWN_BYTES_MAX; i++) {
        buffer_format(&shown, "%s\"%.*s\"", i > 0 ? ", " : "", TEXT_ARGS(row.at[i]));
    }
    error_set(error, "no column holds %s: name it with --column '%s=HEADING'. There are %.*s%s",
              heading->field, heading->field, TEXT_ARGS(buffer_text(&shown)),
              i < row.count ? " and more" : "");
    buffer_free(&shown);
    return false;
}

bool headings_locate(struct headings *headings, struct cells row, struct error *error)
{
    for (size_t i = 0; headings->at[i].field != NULL; i++) {
        const struct heading *heading = &headings->at[i];
        size_t rival, found = headings->columns[i] = find(heading, row, &rival);

        if (found == NO_COLUMN && heading->is_required) {
            return fail_missing(heading, row, error);
        }
        if (rival != NO_COLUMN) {
            return error_set(error,
                             "both \"%.*s\" and \"%.*s\" could hold %s: rename one, or choose with "
                             "--column '%s=HEADING'",
                             TEXT_ARGS(row.at[found]), TEXT_ARGS(row.at[rival]), heading->field,
                             heading->field);
        }
    }
    return true;
}
