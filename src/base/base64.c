#include "base/base64.h"

#include <ctype.h>
#include <openssl/evp.h>

struct text base64_encode(const unsigned char *bytes, size_t size, struct arena *arena)
{
    unsigned char *base64 = arena_alloc(arena, (size + 2) / 3 * 4 + 1);

    return (struct text){(const char *)base64, (size_t)EVP_EncodeBlock(base64, bytes, (int)size)};
}

struct text base64_decode(struct text base64, struct arena *arena)
{
    unsigned char *packed = arena_alloc(arena, base64.size + 1),
                  *bytes = arena_alloc(arena, base64.size + 1);
    int packed_size = 0, padding = 0;

    for (size_t i = 0; i < base64.size; i++) {
        if (!isspace((unsigned char)base64.at[i])) {
            packed[packed_size++] = (unsigned char)base64.at[i];
            padding += base64.at[i] == '=';
        }
    }
    int size = EVP_DecodeBlock(bytes, packed, packed_size) - padding; /* It decodes padding too. */
    return size > 0 && padding <= 2 ? (struct text){(const char *)bytes, (size_t)size}
                                    : TEXT_ABSENT;
}
