#include "cli/import/summary.h"

#include <inttypes.h>
#include <stdio.h>

#include "cli/client/terminal.h"

void summary_print(const struct invocation *invocation, const struct figure *figures)
{
    bool is_dry = invocation_has(invocation, "--dry-run");

    progress_clear();
    if (invocation_has(invocation, "--json")) {
        printf("{\"dry_run\":%s", is_dry ? "true" : "false");
        for (const struct figure *figure = figures; figure->name != NULL; figure++) {
            printf(",\"%s\":%" PRId64, figure->name, figure->count);
        }
        puts("}");
        return;
    }
    for (const struct figure *figure = figures; figure->name != NULL; figure++) {
        printf("%s%" PRId64 " ", figure == figures ? "" : ", ", figure->count);
        for (const char *letter = figure->name; *letter != '\0'; letter++) {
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
