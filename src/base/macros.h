/* The few idioms that C11 lacks. */
#ifndef LAPSE_BASE_MACROS_H
#define LAPSE_BASE_MACROS_H

#include <stddef.h>
#include <sys/param.h> /* MIN and MAX. */

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* The struct of `type` whose `member` is at `pointer`. */
#define OWNER_OF(pointer, type, member) ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

#define KIB ((size_t)1024)
#define MIB (KIB * KIB)

#define PRINTF_LIKE(format_at, arguments_at)                                                       \
    __attribute__((format(printf, format_at, arguments_at)))

#endif
