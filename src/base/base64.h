/* Base64, by OpenSSL. Results are in the arena, each followed by a NUL. */
#ifndef LAPSE_BASE_BASE64_H
#define LAPSE_BASE_BASE64_H

#include "base/arena.h"

struct text base64_encode(const unsigned char *bytes, size_t size, struct arena *arena);

/* White space is ignored. Absent if the text is empty or not Base64. */
struct text base64_decode(struct text base64, struct arena *arena);

#endif
