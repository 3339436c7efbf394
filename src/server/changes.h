/* What differs between two readings of the configuration.
 *
 * A fingerprint is a section in which a setting that names a file also has a hash of what the file
 * held, so that a renewed key counts as a change. Layout, comments and the order of different
 * settings do not count.
 *
 * Invariant: only names are logged, and never a value, which could be a secret. */
#ifndef LAPSE_SERVER_CHANGES_H
#define LAPSE_SERVER_CHANGES_H

#include "base/config/sections.h"

/* They borrow from the sections. */
section_vector changes_fingerprints(const section_vector *sections, struct arena *arena);

/* Whether the section of this type and name is the same in both, or in neither. */
bool changes_are_none(const section_vector *before, const section_vector *after,
                      const struct section *section);

/* Log each section that was added, changed or removed since `before`. A setting that needs a
 * restart is compared with `at_start` instead. */
void changes_log(const section_vector *at_start, const section_vector *before,
                 const section_vector *after);

#endif
