/* Checks on our own reasoning. They stay on in releases: a server that has miscounted stock does
 * less harm stopped than running, and nothing uncommitted has been promised to anyone. */
#ifndef LAPSE_BASE_INVARIANT_H
#define LAPSE_BASE_INVARIANT_H

#define INVARIANT(condition)                                                                       \
    (__builtin_expect(!!(condition), 1) ? (void)0                                                  \
                                        : invariant_failed(#condition, __FILE__, __LINE__))

_Noreturn void invariant_failed(const char *condition, const char *file, int line);

#endif
