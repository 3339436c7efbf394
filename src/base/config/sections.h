/* Settings as they were written, before they mean anything: sections of names and values, each of
 * which remembers where it came from, so that a later error can point there. Types and the names of
 * entries match in any case. */
#ifndef LAPSE_BASE_CONFIG_SECTIONS_H
#define LAPSE_BASE_CONFIG_SECTIONS_H

#include "base/arena.h"
#include "base/error.h"

struct entry {
    const char *name, *value;
    const char *origin; /* "lapse.ini:12", "--listen" or "LAPSE_LISTEN". */
};

/* What followed an unquoted value in a file, from its ; or #. Only the setting can tell whether
 * that might have been meant as more of the value. */
struct comment {
    const char *text;
    const char *origin; /* Its entry's, unless a flag or a variable has replaced that. */
};

struct section {
    const char *type, *name; /* [type name]; the name may be empty. */
    const char *origin;
    VECTOR_OF(struct entry) entries;
    VECTOR_OF(struct comment) comments;
};

typedef VECTOR_OF(struct section) section_vector;

/* Read all of an INI file, or fail with the line and the cause. In a value, ${NAME} is that
 * environment variable, and $${ is a plain "${".
 *
 * A line that is indented further than a setting's name continues its value, if that is SQL, or is
 * empty or ends with a comma so far. Only SQL keeps the line breaks. A section's header never
 * continues one. */
bool sections_read(const char *path, section_vector *sections, struct arena *arena,
                   struct error *error);

/* Each gives the first match, or NULL. */
struct section *sections_find(const section_vector *sections, const char *type, const char *name);
struct entry *section_find(const struct section *section, const char *name);

/* The next entry with the name of this one of the section's, or NULL. */
const struct entry *section_find_next(const struct section *section, const struct entry *entry);

bool section_is(const struct section *section, const char *type);

/* A copy that borrows nothing. */
struct section section_copy(const struct section *section, struct arena *arena);

/* The comment after one of the section's entries, or NULL. */
const char *section_comment(const struct section *section, const struct entry *entry);

#endif
