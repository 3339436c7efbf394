#include "cli/import/summary.h"

#include <inttypes.h>
#include <stdio.h>

#include "cli/client/terminal.h"

void summary_print(const struct invocation *invocation, const struct summary_count *items)
{
    bool is_dry = invocation_has(invocation, "--dry-run");

    progress_clear();
    if (invocation_has(invocation, "--json")) {
        printf("{\"dry_run\":%s", is_dry ? "true" : "false");
        for (const struct summary_count *item = items; item->name != NULL; item++) {
            printf(",\"%s\":%" PRId64, item->name, item->count);
        }
        puts("}");
        return;
    }
    for (const struct summary_count *item = items; item->name != NULL; item++) {
        printf("%s%" PRId64 " ", item == items ? "" : ", ", item->count);
        for (const char *letter = item->name; *letter != '\0'; letter++) {
            putchar(*letter == '_' ? ' ' : *letter);
        }
    }
    puts(is_dry ? ". This was a dry run: nothing was changed." : ".");
}

int summary_status(struct invocation *invocation, int status, int64_t refused)
{
    struct error *error = &invocation->error;

    if (status != EXIT_OK) {
        return FAIL(status, error, "the import did not finish, and is safe to run again: %s",
                    error->message);
    }
    return refused == 0 ? EXIT_OK
                        : FAIL(EXIT_REFUSED, error,
                               "the server refused " COUNTED
                               ", and took the rest. It is safe to run the import again",
                               COUNTED_ARGS(refused, "row"));
}
