/* Parses a section's entries into a struct, by a table of the settings that it takes. An entry that
 * the table lacks is an error. Texts are borrowed from the section. */
#ifndef LAPSE_BASE_CONFIG_SETTINGS_H
#define LAPSE_BASE_CONFIG_SETTINGS_H

#include "base/config/sections.h"

enum setting_type {
    SETTING_TEXT,     /* Into a const char *. */
    SETTING_ADDRESS,  /* Into a union address. */
    SETTING_FLAG,     /* Into a bool. */
    SETTING_FILE,     /* The path of a file that can be read, into a const char *. */
    SETTING_PROXY,    /* A proxy's URL, which url_parse() accepts, into a const char *. */
    SETTING_COUNT,    /* The rest go into an int64_t, from `min` to `max`. */
    SETTING_SIZE,     /* Bytes, or a number of KiB or MiB. */
    SETTING_DURATION, /* In milliseconds. */
    SETTING_CHOICE,   /* The index among `choices`. */
};

/* What a text is, which decides whether a comment after it could be more of it. */
enum setting_holds {
    HOLDS_WORD,      /* A path, a URL or a secret: it may have a ; or a #, as in "pass #1". */
    HOLDS_NAMES,     /* It never has a ; or a #. */
    HOLDS_FREE_TEXT, /* It may have either, even between spaces. */
};

struct setting {
    const char *name; /* NULL ends a table. */
    size_t offset;
    enum setting_type type;
    const char *fallback; /* As a user would write it. With none, the target is left alone. */
    const char *help;
    int64_t min, max;
    const char *const *choices;
    bool required;
    bool is_repeatable; /* The target gets the first; section_find_next() gives the rest. */
    enum setting_holds holds;
};

/* Fill `target` from the section. An error names the entry's origin, and never its value, which
 * could be a secret. */
bool settings_apply(const struct setting *table, const struct section *section, void *target,
                    struct error *error);

/* The same for a section whose settings are in two tables, each with its own target. */
bool settings_apply_both(const struct setting *const tables[2], const struct section *section,
                         void *const targets[2], struct error *error);

/* Set the error to "ORIGIN: NAME ADVICE", with the entry's origin or, if there is no entry of that
 * name, the section's. Returns false. */
bool settings_blame(const struct section *section, const char *name, const char *advice,
                    struct error *error);

#endif
