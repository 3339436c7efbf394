#include "cli/entry.h"

#include <stdio.h>

#include "base/parts.h"
#include "cli/commands.h"

#if LAPSE_WITH_CLIENT
#include "cli/client/invocation.h"
#endif

int client_main(const char *group, char **argv)
{
    int (*const run)(const char *, char **) = IF_BUILT(LAPSE_WITH_CLIENT, invocation_main);

    if (run == NULL) {
        fprintf(stderr, "lapse: `lapse %s` " PART_LEFT_OUT "\n", group, "CLIENT");
        return EXIT_USAGE;
    }
    return run(group, argv);
}
