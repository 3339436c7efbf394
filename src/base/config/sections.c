#include "base/config/sections.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "base/config/lines.h"

#define VALUE_BYTES_MAX (64 * KIB)
#define TAB_COLUMNS     8

static const char *const sql_names[] = {"query", "statement", "then", NULL};

struct parser {
    section_vector *sections;
    const char *origin; /* Of the line in hand. */

    /* The entry whose value may go on, and its lines so far. */
    struct entry *entry;
    size_t indentation;
    struct buffer value;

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

const struct entry *section_find_next(const struct section *section, const struct entry *entry)
{
    size_t next = (size_t)(entry - section->entries.at) + 1;
    struct section rest = {
        .entries = {section->entries.at + next, section->entries.count - next, 0}};

    return section_find(&rest, entry->name);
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

static const char *copy_string(struct arena *arena, const char *string)
{
    return arena_copy(arena, text_of(string)).at;
}

struct section section_copy(const struct section *section, struct arena *arena)
{
    struct section copy = {copy_string(arena, section->type), copy_string(arena, section->name),
                           .origin = copy_string(arena, section->origin)};

    for (size_t i = 0; i < section->entries.count; i++) {
        const struct entry *entry = &section->entries.at[i];
        struct comment comment = {copy_string(arena, section_comment(section, entry)),
                                  copy_string(arena, entry->origin)};
        *ARENA_PUSH(arena, copy.entries) = (struct entry){
            copy_string(arena, entry->name), copy_string(arena, entry->value), comment.origin};
        if (comment.text != NULL) {
            *ARENA_PUSH(arena, copy.comments) = comment;
        }
    }
    return copy;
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
           error_set(
               error,
               "a value that starts with \" must end with one. Write each \" inside it twice.");
}

/* Returns the line's part of the value, and gives the section any comment after it. */
static struct text read_unquoted(struct parser *parser, struct text rest)
{
    struct section *section = &parser->sections->at[parser->sections->count - 1];

    for (size_t i = 1; i < rest.size; i++) {
        if (starts_comment(rest.at[i]) && isblank((unsigned char)rest.at[i - 1])) {
            *ARENA_PUSH(parser->arena, section->comments) = (struct comment){
                arena_copy(parser->arena, text_after(rest, i)).at, parser->entry->origin};
            return text_trim((struct text){rest.at, i});
        }
    }
    return text_trim(rest);
}

static bool is_quoted(struct text value)
{
    return text_take(&value, TEXT("\""));
}

static bool is_within_quotes(struct text value)
{
    size_t quotes = 0;

    for (size_t i = 0; i < value.size && is_quoted(value); i++) {
        quotes += value.at[i] == '"';
        if (quotes % 2 == 0 && value.at[i] != '"') {
            break;
        }
    }
    return quotes % 2 == 1;
}

static bool has_sql(const struct entry *entry)
{
    return text_choice_caseless(text_of(entry->name), sql_names) >= 0;
}

static bool add_to_value(struct parser *parser, struct text line)
{
    struct buffer *value = &parser->value;
    bool has_quotes = is_quoted(value->size > 0 ? buffer_text(value) : text_trim(line));

    if (value->size > 0 && has_sql(parser->entry)) {
        buffer_add_byte(value, '\n');
    }
    buffer_add(value, has_quotes ? text_trim(line) : read_unquoted(parser, line));
    return value->size <= VALUE_BYTES_MAX ||
           error_set(parser->error, "a value can have at most %zu bytes", VALUE_BYTES_MAX);
}

static bool end_entry(struct parser *parser)
{
    struct text written = buffer_text(&parser->value);
    struct buffer unquoted = {0}, expanded = {0};
    bool valid = true;

    if (parser->entry == NULL) {
        return true;
    }
    if (text_take(&written, TEXT("\""))) {
        valid = read_quoted(written, &unquoted, parser->error);
        written = buffer_text(&unquoted);
    }
    if (valid && !text_is_utf8(written)) {
        valid = error_set(parser->error, "the value is not UTF-8: save the file as UTF-8");
    }
    valid = valid && expand(parser, written, &expanded);
    parser->entry->value = buffer_move(&expanded, parser->arena).at;
    parser->origin = valid ? parser->origin : parser->entry->origin;
    parser->entry = NULL;
    parser->value.size = 0;
    buffer_free(&unquoted);
    return valid;
}

static bool add_entry(struct parser *parser, struct text rest)
{
    struct text name = arena_copy(parser->arena, text_trim(take_until(&rest, "=:")));

    /* Such a line is not quoted, because it may be a stray part of a secret. */
    if (rest.size == 0 || !text_is_name(name)) {
        return error_set(parser->error,
                         "a line must be a [section], a name = value, or a comment. To go on with "
                         "SQL or a list, indent the line further than the setting's name.");
    }
    if (parser->sections->count == 0) {
        return error_set(parser->error, "\"%s\" must be under a section, such as [server]",
                         name.at);
    }
    struct section *section = &parser->sections->at[parser->sections->count - 1];
    parser->entry = ARENA_PUSH(parser->arena, section->entries);
    *parser->entry = (struct entry){name.at, .origin = parser->origin};
    return add_to_value(parser, text_after(rest, 1));
}

static size_t indentation_of(struct text line)
{
    size_t columns = 0;

    for (size_t i = 0; i < line.size && isblank((unsigned char)line.at[i]); i++) {
        columns += line.at[i] == '\t' ? TAB_COLUMNS - columns % TAB_COLUMNS : 1;
    }
    return columns;
}

static bool is_header(struct text line)
{
    line = text_trim(line);
    return line.size > 1 && line.at[0] == '[' && isalpha((unsigned char)line.at[1]);
}

static bool continues_value(const struct parser *parser, struct text line)
{
    struct text value = buffer_text(&parser->value);

    return parser->entry != NULL && indentation_of(line) > parser->indentation &&
           !is_header(line) &&
           (has_sql(parser->entry) || value.size == 0 || text_take_end(&value, TEXT(",")));
}

static bool add_line(struct parser *parser, struct text line)
{
    bool continues = continues_value(parser, line);

    if (is_blank_or_comment(line) &&
        !(continues && is_within_quotes(buffer_text(&parser->value)))) {
        return true;
    }
    if (continues) {
        return add_to_value(parser, line);
    }
    parser->indentation = indentation_of(line);
    line = text_trim(line);
    return end_entry(parser) &&
           (text_take(&line, TEXT("[")) ? add_section(parser, line) : add_entry(parser, line));
}

bool sections_read(const char *path, section_vector *sections, struct arena *arena,
                   struct error *error)
{
    struct parser parser = {sections, .arena = arena, .error = error};
    struct lines lines = {.file = fopen(path, "re")};
    bool valid = true;

    if (lines.file == NULL) {
        return error_set(error, "cannot read %s: %s", path, strerror(errno));
    }
    for (struct text line = TEXT(""); valid && line.at != NULL;) {
        valid = lines_next(&lines, &line, error);
        parser.origin = arena_format(arena, "%s:%d", path, lines.number).at;
        valid = valid && add_line(&parser, line);
    }
    valid = valid && end_entry(&parser);
    buffer_free(&parser.value);
    fclose(lines.file);
    return valid || error_set(error, "%s: %s", parser.origin, error->message);
}
