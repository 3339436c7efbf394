/* The heap. Everything that lapse holds has a bound, so running out of memory is not an error to
 * pass upward: these functions stop the process, and the next start resumes from the store. */
#ifndef LAPSE_BASE_MEMORY_H
#define LAPSE_BASE_MEMORY_H

#include <stddef.h>

/* Zeroed; released with free(). */
void *memory_new(size_t size) __attribute__((returns_nonnull));

/* Like realloc(): new bytes are not zeroed. */
void *memory_resize(void *memory, size_t size) __attribute__((returns_nonnull));

#endif
