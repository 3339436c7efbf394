/* The last line of an import: what became of its rows. */
#ifndef LAPSE_CLI_IMPORT_SUMMARY_H
#define LAPSE_CLI_IMPORT_SUMMARY_H

#include "cli/client/invocation.h"

struct summary_count {
    const char *name; /* In JSON. A person reads it with spaces for its underscores. */
    int64_t count;
};

/* `items` ends with a zeroed one. */
void summary_print(const struct invocation *invocation, const struct summary_count *items);

/* The exit status of an import whose sending ended with `status`, and had `refused` rows. */
int summary_status(struct invocation *invocation, int status, int64_t refused);

#endif
