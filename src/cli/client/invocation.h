/* One run of the command line: the action, its arguments, and the server that it calls. By the time
 * an action runs, its arguments are of flags that it takes, and its required flags are given. */
#ifndef LAPSE_CLI_CLIENT_INVOCATION_H
#define LAPSE_CLI_CLIENT_INVOCATION_H

#include "cli/client/action.h"
#include "cli/client/table.h"

struct argument {
    const struct flag *flag;
    struct text value;    /* With a NUL after it. */
    struct text currency; /* Of its money, if that is not the invocation's. */
};

struct invocation {
    const struct command *command;
    const struct action *action;
    VECTOR_OF(const struct flag *) flags; /* All that it takes, then NULL. */
    VECTOR_OF(struct argument) arguments; /* In the order given. */

    struct remote remote;
    struct text currency;   /* Of the money that is typed, and of records that have none. */
    bool currency_is_typed; /* It is from --currency, and not from the variable or the default. */
    int64_t timeout_ms;
    struct arena arena;
    struct error error;
};

/* The last value given for a flag; absent if there is none. */
struct text invocation_value(const struct invocation *invocation, const char *name);

static inline bool invocation_has(const struct invocation *invocation, const char *name)
{
    return invocation_value(invocation, name).at != NULL;
}

/* Give a value for one of the action's flags, as if it had been typed. An absent one is ignored. */
void invocation_supply(struct invocation *invocation, const char *name, struct text value);

/* Each leaves its result alone if the flag was not given, and returns false if it is wrong. */
bool invocation_count(struct invocation *invocation, const char *name, int64_t min, int64_t max,
                      int64_t *count);
bool invocation_duration(struct invocation *invocation, const char *name, int64_t min_ms,
                         int64_t max_ms, int64_t *duration_ms);
bool invocation_choice(struct invocation *invocation, const char *name, const char *const pair[3],
                       int *choice);

/* An empty table of the records of the action's route, if any, in the form that was asked for. */
struct table invocation_table(struct invocation *invocation);

/* Apply the flags that all clients of a server take, and run the action. Returns the exit status.
 */
int invocation_run_remote(struct invocation *invocation);

#endif
