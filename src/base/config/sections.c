#include "base/config/sections.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "base/config/lines.h"

struct parser {
    section_vector *sections;
    const char *origin; /* Of the line in hand. */
    struct arena *arena;
    struct error *error;
};

struct entry *section_find(const struct section *section, const char *name)
{
    for (size_t i = 0; i < section->entries.count; i++) {
        if (text_equal_caseless(text_of(section->entries.at[i].name), text_of(name))) {
            return &section->entries.at[i];
        }
    }
    return NULL;
}

bool section_is(const struct section *section, const char *type)
{
    return text_equal_caseless(text_of(section->type), text_of(type));
}

struct section *sections_find(const section_vector *sections, const char *type, const char *name)
{
    for (size_t i = 0; i < sections->count; i++) {
        if (section_is(&sections->at[i], type) && strcmp(sections->at[i].name, name) == 0) {
            return &sections->at[i];
        }
    }
    return NULL;
}

const char *section_comment(const struct section *section, const struct entry *entry)
{
    for (size_t i = 0; i < section->comments.count; i++) {
        if (section->comments.at[i].origin == entry->origin) {
            return section->comments.at[i].text;
        }
    }
    return NULL;
}

static bool starts_comment(char byte)
{
    return byte == ';' || byte == '#';
}

static bool is_blank_or_comment(struct text text)
{
    text = text_trim(text);
    return text.size == 0 || starts_comment(text.at[0]);
}

/* Remove and return what precedes the first of the `stops`, which stays in `rest`. */
static struct text take_until(struct text *rest, const char *stops)
{
    struct text first = {rest->at, 0};

    while (first.size < rest->size && strchr(stops, rest->at[first.size]) == NULL) {
        first.size++;
    }
    *rest = text_after(*rest, first.size);
    return first;
}

/* `rest` is what follows the [. */
static bool add_section(struct parser *parser, struct text rest)
{
    struct text name = text_trim(text_split(&rest, ']')), type = take_until(&name, " \t");

    if (rest.at == NULL) {
        return error_set(parser->error, "a [ has no closing ]");
    }
    if (!is_blank_or_comment(rest)) {
        return error_set(parser->error,
                         "only a comment may follow ]: put each setting on a line of its own");
    }
    *ARENA_PUSH(parser->arena, *parser->sections) = (struct section){
        .type = arena_copy(parser->arena, type).at,
        .name = arena_copy(parser->arena, text_trim(name)).at,
        .origin = parser->origin,
    };
    return true;
}

static bool expand(struct parser *parser, struct text value, struct buffer *out)
{
    while (value.size > 0) {
        if (text_take(&value, TEXT("$${"))) {
            buffer_add(out, TEXT("${"));
        } else if (text_take(&value, TEXT("${"))) {
            const char *name = arena_copy(parser->arena, text_split(&value, '}')).at;
            if (value.at == NULL) {
                return error_set(parser->error, "a ${ has no closing }");
            }
            const char *found = getenv(name);
            if (found == NULL) {
                return error_set(parser->error, "the environment variable %s is not set", name);
            }
            buffer_add(out, text_of(found));
        } else {
            buffer_add_byte(out, value.at[0]);
            value = text_after(value, 1);
        }
    }
    return true;
}

/* `rest` is what follows the opening quote. Two quotes stand for one. */
static bool read_quoted(struct text rest, struct buffer *value, struct error *error)
{
    buffer_add(value, text_split(&rest, '"'));
    while (text_take(&rest, TEXT("\""))) {
        buffer_add_byte(value, '"');
        buffer_add(value, text_split(&rest, '"'));
    }
    bool closed = rest.at != NULL && (rest.size == 0 || isblank((unsigned char)rest.at[0]));
    return (closed && is_blank_or_comment(rest)) ||
           error_set(error, "a value that starts with \" must end with one, on the same line. "
                            "Write each \" inside it twice.");
}

/* Returns the value, and gives the section any comment after it. */
static struct text read_unquoted(struct parser *parser, struct section *section, struct text rest)
{
    for (size_t i = 1; i < rest.size; i++) {
        if (starts_comment(rest.at[i]) && isblank((unsigned char)rest.at[i - 1])) {
            *ARENA_PUSH(parser->arena, section->comments) =
                (struct comment){arena_copy(parser->arena, text_after(rest, i)).at, parser->origin};
            return text_trim((struct text){rest.at, i});
        }
    }
    return text_trim(rest);
}

/* `rest` is what follows the =. */
static bool read_value(struct parser *parser, struct section *section, struct text rest,
                       const char **value)
{
    struct text quoted = text_trim(rest);
    struct buffer written = {0}, expanded = {0};
    bool valid = true;

    if (text_take(&quoted, TEXT("\""))) {
        valid = read_quoted(quoted, &written, parser->error);
    } else {
        buffer_add(&written, read_unquoted(parser, section, rest));
    }
    if (valid && !text_is_utf8(buffer_text(&written))) {
        valid = error_set(parser->error, "the value is not UTF-8: save the file as UTF-8");
    }
    valid = valid && expand(parser, buffer_text(&written), &expanded);
    *value = buffer_move(&expanded, parser->arena).at;
    buffer_free(&written);
    return valid;
}

static bool add_entry(struct parser *parser, struct text rest)
{
    struct text name = arena_copy(parser->arena, text_trim(take_until(&rest, "=:")));

    /* Such a line is not quoted, because it may be a stray part of a secret. */
    if (rest.size == 0 || !text_is_name(name)) {
        return error_set(parser->error, "a line must be a [section], a name = value, or a comment");
    }
    if (parser->sections->count == 0) {
        return error_set(parser->error, "\"%s\" must be under a section, such as [server]",
                         name.at);
    }
    struct section *section = &parser->sections->at[parser->sections->count - 1];
    const struct entry *earlier = section_find(section, name.at);
    if (earlier != NULL) {
        return error_set(parser->error, "%s is set already, at %s", name.at, earlier->origin);
    }
    struct entry *entry = ARENA_PUSH(parser->arena, section->entries);
    *entry = (struct entry){name.at, .origin = parser->origin};
    return read_value(parser, section, text_after(rest, 1), &entry->value);
}

static bool add_line(struct parser *parser, struct text line)
{
    if (is_blank_or_comment(line)) {
        return true;
    }
    return text_take(&line, TEXT("[")) ? add_section(parser, line) : add_entry(parser, line);
}

bool sections_read(const char *path, section_vector *sections, struct arena *arena,
                   struct error *error)
{
    struct parser parser = {sections, NULL, arena, error};
    struct lines lines = {.file = fopen(path, "re")};
    bool valid = true;

    if (lines.file == NULL) {
        return error_set(error, "cannot read %s: %s", path, strerror(errno));
    }
    for (struct text line = TEXT(""); valid && line.at != NULL;) {
        valid = lines_next(&lines, &line, error);
        parser.origin = arena_format(arena, "%s:%d", path, lines.number).at;
        valid = valid && add_line(&parser, text_trim(line));
    }
    fclose(lines.file);
    return valid || error_set(error, "%s: %s", parser.origin, error->message);
}
