/* Settings as they were written, before they mean anything: sections of names and values, each of
 * which remembers where it came from, so that any later complaint can point there. */
#ifndef LAPSE_CONFIG_SECTIONS_H
#define LAPSE_CONFIG_SECTIONS_H

#include "base/arena.h"
#include "base/error.h"

struct entry {
    const char *name, *value;
    const char *origin; /* "lapse.ini:12", "--listen" or "LAPSE_LISTEN". */
};

struct section {
    const char *type, *name; /* [type name]; the name may be empty. */
    const char *origin;
    VECTOR_OF(struct entry) entries;
};

typedef VECTOR_OF(struct section) section_vector;

/* Read an INI file. In a value, ${NAME} is that environment variable, and $${ is a plain "${". */
bool sections_read(const char *path, section_vector *sections, struct arena *arena,
                   struct error *error);

struct entry *section_find(const struct section *section, const char *name);

#endif
