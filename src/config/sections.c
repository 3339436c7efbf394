#include "config/sections.h"

#include <errno.h>
#include <ini.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/buffer.h"

#define LINE_BYTES_MAX 8192

struct reading {
    const char *path;
    FILE *file;
    int line;
    section_vector *sections;
    struct arena *arena;
    struct error *error;
    int failed_line; /* Where we, rather than inih, first found fault. */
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

static const char *origin_of(const struct reading *reading)
{
    return arena_format(reading->arena, "%s:%d", reading->path, reading->line).at;
}

/* The cause is in the error already. */
static bool fail(struct reading *reading)
{
    reading->failed_line = reading->line;
    return error_set(reading->error, "%s: %s", origin_of(reading), reading->error->message);
}

static void open_section(struct reading *reading, struct text line)
{
    struct text name = text_trim(text_split(&line, ']')), type = text_split(&name, ' ');

    *ARENA_PUSH(reading->arena, *reading->sections) = (struct section){
        .type = arena_copy(reading->arena, type).at,
        .name = arena_copy(reading->arena, text_or(text_trim(name), TEXT(""))).at,
        .origin = origin_of(reading),
    };
}

/* inih tells neither line numbers nor of a section without settings, so we watch the lines go by.
 * Indentation is removed, because inih would take it for the continuation of a value. */
static char *next_line(char *line, int size, void *context)
{
    struct reading *reading = context;

    if (reading->failed_line > 0 || fgets(line, size, reading->file) == NULL) {
        return NULL;
    }
    reading->line++;
    if (strchr(line, '\n') == NULL && !feof(reading->file)) {
        error_set(reading->error, "a line must be text of at most %d bytes", size - 2);
        fail(reading);
        return NULL;
    }
    struct text text = text_of(line);
    text_take(&text, TEXT("\xEF\xBB\xBF"));
    text = text_trim(text);
    memmove(line, text.at, text.size);
    line[text.size] = '\0';
    if (line[0] == '[') {
        open_section(reading, text_of(line + 1));
    }
    return line;
}

static bool expand(struct reading *reading, struct text value, struct buffer *out)
{
    while (value.size > 0) {
        if (text_take(&value, TEXT("$${"))) {
            buffer_add(out, TEXT("${"));
        } else if (text_take(&value, TEXT("${"))) {
            const char *name = arena_copy(reading->arena, text_split(&value, '}')).at;
            if (value.at == NULL) {
                return error_set(reading->error, "a ${ has no closing }");
            }
            const char *found = getenv(name);
            if (found == NULL) {
                return error_set(reading->error, "the environment variable %s is not set", name);
            }
            buffer_add(out, text_of(found));
        } else {
            buffer_add_byte(out, value.at[0]);
            value = text_after(value, 1);
        }
    }
    return true;
}

static struct text unquoted(struct text value)
{
    bool quoted = value.size >= 2 && value.at[0] == '"' && value.at[value.size - 1] == '"' &&
                  memchr(value.at + 1, '"', value.size - 2) == NULL;

    return quoted ? (struct text){value.at + 1, value.size - 2} : value;
}

static bool add_entry(struct reading *reading, const char *name, const char *value)
{
    if (reading->sections->count == 0) {
        return error_set(reading->error, "\"%s\" must be under a section, such as [server]", name);
    }
    struct section *section = &reading->sections->at[reading->sections->count - 1];
    const struct entry *earlier = section_find(section, name);
    if (earlier != NULL) {
        return error_set(reading->error, "%s is set already, at %s", name, earlier->origin);
    }
    struct buffer expanded = {0};
    bool sound = expand(reading, unquoted(text_of(value)), &expanded);
    *ARENA_PUSH(reading->arena, section->entries) = (struct entry){
        arena_copy(reading->arena, text_of(name)).at,
        arena_copy(reading->arena, buffer_text(&expanded)).at,
        origin_of(reading),
    };
    buffer_free(&expanded);
    return sound;
}

static int on_entry(void *context, const char *section, const char *name, const char *value)
{
    (void)section;
    return add_entry(context, name, value) || fail(context);
}

bool sections_read(const char *path, section_vector *sections, struct arena *arena,
                   struct error *error)
{
    struct reading reading = {path, fopen(path, "re"), 0, sections, arena, error, 0};

    if (reading.file == NULL) {
        return error_set(error, "cannot read %s: %s", path, strerror(errno));
    }
#ifdef LAPSE_INI_IS_TUNABLE /* Debian's build. Any other keeps its lines to 200 bytes. */
    ini_max_line = LINE_BYTES_MAX + 2;
    ini_inline_comment_prefixes = ";#";
#endif
    int bad_line = ini_parse_stream(next_line, &reading, on_entry, &reading);
    int cause = ferror(reading.file) ? errno : 0;
    fclose(reading.file);

    if (cause != 0) {
        return error_set(error, "cannot read %s: %s", path, strerror(cause));
    }
    if (bad_line != 0 && bad_line != reading.failed_line) {
        return error_set(error, "%s:%d: a line must be a [section], a name = value, or a comment",
                         path, bad_line);
    }
    return reading.failed_line == 0;
}
