#include "support/check.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/memory.h"

#define MUTATIONS_MAX 3

void check_text_equal(struct text actual, struct text expected, const char *file, int line)
{
    if (!text_equal(actual, expected) || (actual.at == NULL) != (expected.at == NULL)) {
        print_error("\"%.*s\" != \"%.*s\"\n", TEXT_ARGS(text_or(actual, TEXT("(absent)"))),
                    TEXT_ARGS(text_or(expected, TEXT("(absent)"))));
        _fail(file, line);
    }
}

int64_t check_setting(const char *name, int64_t fallback)
{
    struct text value = text_of(getenv(name));
    int64_t number = fallback;

    if (value.at != NULL && !text_to_integer(value, &number)) {
        fail_msg("%s must be a whole number", name);
    }
    return number;
}

struct random check_random(void)
{
    int64_t seed = check_setting("LAPSE_TEST_SEED", 1);

    print_message("LAPSE_TEST_SEED=%" PRId64 "\n", seed);
    return (struct random){(uint64_t)seed};
}

struct buffer check_mutate(struct random *random, struct text text)
{
    char *bytes = memcpy(memory_new(text.size + MUTATIONS_MAX), text.at, text.size);
    size_t size = text.size;

    for (int64_t left = random_between(random, 1, MUTATIONS_MAX); left > 0 && size > 1; left--) {
        size_t at = random_next(random) % size;
        switch (random_next(random) % 4) {
        case 0:
            bytes[at] = (char)random_next(random);
            break;
        case 1:
            bytes[at] = text.at[random_next(random) % text.size];
            break;
        case 2:
            memmove(bytes + at, bytes + at + 1, --size - at);
            break;
        default:
            memmove(bytes + at + 1, bytes + at, size++ - at);
        }
    }
    return (struct buffer){memory_resize(bytes, size), size, size, true};
}
