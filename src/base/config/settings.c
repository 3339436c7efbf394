#include "base/config/settings.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/address.h"
#include "base/duration.h"
#include "base/url.h"

static const struct setting *settings_find(const struct setting *table, struct text name)
{
    for (; table->name != NULL; table++) {
        if (text_equal_caseless(text_of(table->name), name)) {
            return table;
        }
    }
    return NULL;
}

static bool parse_size(struct text text, int64_t *bytes)
{
    static const struct {
        const char *name;
        size_t bytes;
    } units[] = {{"", 1},      {"B", 1},   {"K", KIB},  {"KB", KIB},
                 {"KiB", KIB}, {"M", MIB}, {"MB", MIB}, {"MiB", MIB}};
    struct text digits = text_take_digits(&text);

    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (text_equal_caseless(text_trim(text), text_of(units[i].name))) {
            return text_to_integer(digits, bytes) &&
                   !__builtin_mul_overflow(*bytes, (int64_t)units[i].bytes, bytes);
        }
    }
    return false;
}

static bool parse_choice(const struct setting *setting, struct text text, int64_t *index,
                         struct error *error)
{
    int found = text_choice_caseless(text, setting->choices);

    if (found >= 0) {
        *index = found;
        return true;
    }
    error_set(error, "must be one of:");
    for (size_t i = 0; setting->choices[i] != NULL; i++) {
        error_set(error, "%s%s %s", error->message, i > 0 ? "," : "", setting->choices[i]);
    }
    return false;
}

static bool parse_flag(struct text text, bool *flag, struct error *error)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on", NULL};
    int index = text_choice_caseless(text, words);

    if (index < 0) {
        return error_set(error, "must be true or false");
    }
    *flag = index % 2;
    return true;
}

static bool is_within(const struct setting *setting, int64_t number)
{
    return number >= setting->min && number <= setting->max;
}

static bool parse_duration(const struct setting *setting, struct text text, int64_t *duration_ms,
                           struct error *error)
{
    const char *advice = duration_parse(text, duration_ms);

    if (advice != NULL) {
        return error_set(error, "%s", advice);
    }
    return is_within(setting, *duration_ms) ||
           error_set(error, "must be from %" PRId64 "ms to %" PRId64 "s", setting->min,
                     setting->max / SECOND_MS);
}

static bool is_proxy(struct text text)
{
    static const char *const schemes[] = {"http", "https", "socks5", "socks5h", NULL};
    struct arena arena = {0};
    struct url url;
    bool valid = url_parse(text, &url, &arena) == NULL &&
                 text_choice(text_of(url.scheme), schemes) >= 0 && url.port != 0 &&
                 strpbrk(url.hosts, ", ") == NULL && url.path[0] == '\0' && url.query == NULL;

    arena_free(&arena);
    return valid;
}

static bool parse(const struct setting *setting, const char *value, void *into, struct error *error)
{
    struct text text = text_of(value);

    switch (setting->type) {
    case SETTING_TEXT:
        *(const char **)into = value;
        return text.size > 0 || error_set(error, "must not be empty");
    case SETTING_FILE:
        *(const char **)into = value;
        return access(value, R_OK) == 0 ||
               error_set(error, "names a file that cannot be read: %s", strerror(errno));
    case SETTING_PROXY:
        *(const char **)into = value;
        return is_proxy(text) ||
               error_set(error, "must be like http://HOST:PORT, or the same with https, socks5 or "
                                "socks5h. A USER:PASSWORD@ in it must be percent-encoded.");
    case SETTING_FLAG:
        return parse_flag(text, into, error);
    case SETTING_ADDRESS:
        return address_resolve(value, into, error);
    case SETTING_CHOICE:
        return parse_choice(setting, text, into, error);
    case SETTING_DURATION:
        return parse_duration(setting, text, into, error);
    case SETTING_SIZE:
        return (parse_size(text, into) && is_within(setting, *(int64_t *)into)) ||
               error_set(error, "must be a size from %" PRId64 "KiB to %" PRId64 "MiB",
                         setting->min >> 10, setting->max >> 20);
    default:
        return (text_to_integer(text, into) && is_within(setting, *(int64_t *)into)) ||
               error_set(error, "must be a whole number from %" PRId64 " to %" PRId64, setting->min,
                         setting->max);
    }
}

bool settings_blame(const struct section *section, const char *name, const char *advice,
                    struct error *error)
{
    const struct entry *entry = section_find(section, name);

    return error_set(error, "%s: %s %s", entry ? entry->origin : section->origin, name, advice);
}

static bool check_name(const struct setting *const tables[2], const struct section *section,
                       const struct entry *entry, struct error *error)
{
    if (settings_find(tables[0], text_of(entry->name)) ||
        settings_find(tables[1], text_of(entry->name))) {
        return true;
    }
    error_set(error, "%s: [%s] has no setting \"%s\". It has:", entry->origin, section->type,
              entry->name);
    for (size_t i = 0; i < 2; i++) {
        for (const struct setting *setting = tables[i]; setting->name != NULL; setting++) {
            error_set(error, "%s%s %s", error->message, setting == tables[0] ? "" : ",",
                      setting->name);
        }
    }
    return false;
}

/* A line of SQL that reads as one of the section's settings was probably meant as that. */
static bool check_lines(const struct setting *const tables[2], const struct entry *entry,
                        struct error *error)
{
    struct text rest = text_of(strchr(entry->value, '\n'));

    while (rest.at != NULL) {
        struct text value = text_split(&rest, '\n'), name = text_trim(text_split(&value, '='));
        if (value.at != NULL &&
            (settings_find(tables[0], name) || settings_find(tables[1], name))) {
            return error_set(error,
                             "%s: %s is followed by \"%.*s =\" on a line that is indented further. "
                             "If that is a setting, indent it no further. If it is SQL, join it to "
                             "the line above.",
                             entry->origin, entry->name, TEXT_ARGS(name));
        }
    }
    return true;
}

/* Whether what the file's syntax takes for a comment could as well be the rest of the value. */
static bool is_ambiguous(const struct setting *setting, const char *value, const char *comment)
{
    if ((setting->type != SETTING_TEXT && setting->type != SETTING_PROXY) ||
        setting->holds == HOLDS_NAMES) {
        return false;
    }
    /* As in "pass #1". With a space on both sides, only free text would contain a ; or #. */
    char next = comment[strspn(comment, ";#")];
    return (next != '\0' && !isblank((unsigned char)next)) || value[0] == '\0' ||
           setting->holds == HOLDS_FREE_TEXT;
}

static bool check_comment(const struct setting *setting, const struct section *section,
                          const struct entry *entry, struct error *error)
{
    const char *comment = section_comment(section, entry);

    return comment == NULL || !is_ambiguous(setting, entry->value, comment) ||
           error_set(error,
                     "%s: %s has a %c after a space, which could start a comment or be part of "
                     "the value. Put the whole value in double quotes, or the comment on a line "
                     "of its own.",
                     entry->origin, setting->name, comment[0]);
}

static bool check_entries(const struct setting *setting, const struct section *section,
                          struct error *error)
{
    const struct entry *first = section_find(section, setting->name);

    for (const struct entry *entry = first; entry; entry = section_find_next(section, entry)) {
        if (entry != first && !setting->is_repeatable) {
            return error_set(error, "%s: %s is set already, at %s", entry->origin, entry->name,
                             first->origin);
        }
        if (!check_comment(setting, section, entry, error)) {
            return false;
        }
    }
    return true;
}

static bool fill(const struct setting *table, const struct section *section, void *target,
                 struct error *error)
{
    for (const struct setting *setting = table; setting->name != NULL; setting++) {
        const struct entry *entry = section_find(section, setting->name);
        const char *value = entry ? entry->value : setting->fallback;
        if (!check_entries(setting, section, error)) {
            return false;
        }
        if (value == NULL && setting->required) {
            return settings_blame(section, setting->name, "is required", error);
        }
        if (value != NULL && !parse(setting, value, (char *)target + setting->offset, error)) {
            return settings_blame(section, setting->name, error->message, error);
        }
    }
    return true;
}

bool settings_apply_both(const struct setting *const tables[2], const struct section *section,
                         void *const targets[2], struct error *error)
{
    for (size_t i = 0; i < section->entries.count; i++) {
        if (!check_name(tables, section, &section->entries.at[i], error) ||
            !check_lines(tables, &section->entries.at[i], error)) {
            return false;
        }
    }
    return fill(tables[0], section, targets[0], error) &&
           fill(tables[1], section, targets[1], error);
}

bool settings_apply(const struct setting *table, const struct section *section, void *target,
                    struct error *error)
{
    static const struct setting none[] = {{0}};

    return settings_apply_both((const struct setting *[]){table, none}, section,
                               (void *[]){target, NULL}, error);
}
