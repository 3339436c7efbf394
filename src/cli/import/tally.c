#include "cli/import/tally.h"

#include <inttypes.h>

#include "cli/client/terminal.h"

#define VALUES_MAX      12
#define SHOWN_WIDTH_MAX 40

void tally_add(struct tally *tally, struct text value, struct arena *arena)
{
    tally->total++;
    for (size_t i = 0; i < tally->values.count; i++) {
        if (text_equal(value, tally->values.at[i].value)) {
            tally->values.at[i].count++;
            return;
        }
    }
    if (tally->values.count < VALUES_MAX) {
        struct text copy = arena_copy(arena, value);
        *ARENA_PUSH(arena, tally->values) = (struct tallied){copy, 1};
    }
}

void tally_say(const struct tally *tally, const char *label)
{
    struct buffer out = {0};
    int64_t others = tally->total;

    for (size_t i = 0; i < tally->values.count; i++) {
        struct tallied each = tally->values.at[i];
        buffer_format(&out, "%s%" PRId64 " %s", i > 0 ? ", " : "", each.count,
                      each.value.size > 0 ? "\"" : "blank");
        terminal_add(&out, each.value, SHOWN_WIDTH_MAX);
        buffer_add(&out, each.value.size > 0 ? TEXT("\"") : TEXT(""));
        others -= each.count;
    }
    if (others > 0) {
        buffer_format(&out, ", %" PRId64 " other", others);
    }
    terminal_say("%s: %.*s.", label, TEXT_ARGS(buffer_text(&out)));
    buffer_free(&out);
}
