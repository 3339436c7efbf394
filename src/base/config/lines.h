/* The lines of a configuration file. A line is never cut short: one that is too long, or has a
 * character that could hide a setting, is an error. */
#ifndef LAPSE_BASE_CONFIG_LINES_H
#define LAPSE_BASE_CONFIG_LINES_H

#include <stdio.h>

#include "base/error.h"
#include "base/text.h"

#define LINE_BYTES_MAX 8192

struct lines {
    FILE *file;
    int number; /* Of the line that was last given or refused. */
    char bytes[LINE_BYTES_MAX];
};

/* Give the next line, which lasts until the next call; absent once there are no more. It has its
 * indentation, but no byte order mark, and not the LF, CRLF or CR that ends it. */
bool lines_next(struct lines *lines, struct text *line, struct error *error);

#endif
