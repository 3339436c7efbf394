/* cmocka, with the few additions that every test wants. */
#ifndef LAPSE_SUPPORT_CHECK_H
#define LAPSE_SUPPORT_CHECK_H

/* cmocka.h needs these before it. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/buffer.h"
#include "base/random.h"

#define assert_text_equal(actual, expected) check_text_equal(actual, expected, __FILE__, __LINE__)

/* Absent and empty differ. */
void check_text_equal(struct text actual, struct text expected, const char *file, int line);

/* The number in an environment variable, or `fallback` if it is not set. */
int64_t check_setting(const char *name, int64_t fallback);

/* Seeded from LAPSE_TEST_SEED, or else with 1. Prints the seed. */
struct random check_random(void);

/* A copy of `text` with a few bytes changed, dropped or added, in a heap block of exactly its size
 * so that a sanitizer sees any read past its end. The caller frees `at`. */
struct buffer check_mutate(struct random *random, struct text text);

#endif
