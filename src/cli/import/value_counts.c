#include "cli/import/value_counts.h"

#include <inttypes.h>

#include "cli/client/terminal.h"

#define VALUES_MAX      12
#define SHOWN_WIDTH_MAX 40

void value_counts_add(struct value_counts *counts, struct text value, struct arena *arena)
{
    counts->total++;
    for (size_t i = 0; i < counts->values.count; i++) {
        if (text_equal(value, counts->values.at[i].value)) {
            counts->values.at[i].count++;
            return;
        }
    }
    if (counts->values.count < VALUES_MAX) {
        struct text copy = arena_copy(arena, value);
        *ARENA_PUSH(arena, counts->values) = (struct value_count){copy, 1};
    }
}

void value_counts_say(const struct value_counts *counts, const char *label)
{
    struct buffer out = {0};
    int64_t others = counts->total;

    for (size_t i = 0; i < counts->values.count; i++) {
        struct value_count each = counts->values.at[i];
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
