/* A file that the build has put into the binary: see cmake/embed.cmake. */
#ifndef LAPSE_BASE_EMBEDDED_H
#define LAPSE_BASE_EMBEDDED_H

#include "base/text.h"

struct embedded_file {
    const char *path; /* Within the folder that was embedded. */
    struct text content;
};

#endif
