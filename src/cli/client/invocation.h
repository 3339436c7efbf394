/* One run of the command line: the action, what it was given, and the server that it calls. */
#ifndef LAPSE_CLI_CLIENT_INVOCATION_H
#define LAPSE_CLI_CLIENT_INVOCATION_H

#include "cli/client/action.h"
#include "cli/client/table.h"

#define INVOCATION_FLAGS_MAX 32

struct argument {
    const struct flag *flag;
    struct text value; /* With a NUL after it. */
};

struct invocation {
    const struct group *group;
    const struct action *action;
    const struct flag *flags[INVOCATION_FLAGS_MAX + 1]; /* All that it takes, then NULL. */
    VECTOR_OF(struct argument) arguments;

    struct remote remote;
    struct text currency;
    int64_t timeout_ms;
    struct arena arena;
    struct error error;
};

/* Choose the group's action and read its arguments, which end with a NULL. Returns EXIT_GO_ON, or
 * an exit status after printing help or finding a mistake. */
int invocation_parse(struct invocation *invocation, char **argv);

/* The value given for a flag; absent if there is none. */
struct text invocation_value(const struct invocation *invocation, const char *name);

static inline bool invocation_has(const struct invocation *invocation, const char *name)
{
    return invocation_value(invocation, name).at != NULL;
}

/* Each leaves its result alone if the flag was not given, and returns false if it is wrong. */
bool invocation_count(struct invocation *invocation, const char *name, int64_t min, int64_t max,
                      int64_t *count);
bool invocation_duration(struct invocation *invocation, const char *name, int64_t min_ms,
                         int64_t max_ms, int64_t *duration_ms);
bool invocation_choice(struct invocation *invocation, const char *name, const char *const pair[3],
                       int *choice);

/* An empty table of the action's records, in the form that was asked for. */
struct table invocation_table(const struct invocation *invocation);

/* Run `lapse GROUP ...`, and return the exit status. */
int invocation_main(const char *group, char **argv);

#endif
