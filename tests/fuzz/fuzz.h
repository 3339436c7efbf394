/* What the fuzz targets share. Each gives one input to a parser, as the product calls it, and stops
 * the process if the result breaks a rule. None reaches beyond the process: CMakeLists.txt lists
 * the functions that each replaces to that end. */
#ifndef LAPSE_FUZZ_FUZZ_H
#define LAPSE_FUZZ_FUZZ_H

#include "base/buffer.h"
#include "base/invariant.h"

/* Each target defines these. The input is in a heap block of exactly its size. */
void fuzz_start(void);
void fuzz_one(struct text input);

/* libFuzzer's way in, which replay.c takes too. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* Declare the stand-in that the linker's --wrap puts in a function's place, and the real one. */
#define FUZZ_WRAP(name)                                                                            \
    __typeof__(name) fake_##name __asm__("__wrap_" #name), real_##name __asm__("__real_" #name)

/* Take off the first line, or the first word of a line. Neither result is ever absent. */
struct text fuzz_take(struct text *rest, char separator);

/* What we wrote must be JSON, though it may be nested deeper than we would read. */
void fuzz_check_json(struct text json);

#endif
