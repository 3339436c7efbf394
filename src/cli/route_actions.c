/* Joins the table of commands to the routes that name a command. */
#include "api/routes.h"
#include "cli/client/run.h"
#include "cli/commands.h"

typedef VECTOR_OF(struct action) action_vector;
typedef VECTOR_OF(struct command) command_vector;

/* Whether the route's command starts with the word `name`. If so, `*action` is the rest. */
static bool is_in_command(const struct route *route, const char *name, struct text *action)
{
    *action = text_of(route->command);
    return action->at != NULL && text_equal(text_split(action, ' '), text_of(name));
}

/* Give the route to the action of that name, which is added if it has no row, and to any that is
 * like it. */
static void attach(action_vector *actions, const struct route *route, struct text name,
                   struct arena *arena)
{
    struct action *own = NULL;

    for (size_t i = 0; i < actions->count; i++) {
        struct action *action = &actions->at[i];
        if (text_equal(name, text_of(action->like ? action->like : action->name))) {
            action->route = route;
            own = action->like ? own : action;
        }
    }
    if (own == NULL) {
        own = ARENA_PUSH(arena, *actions);
        *own = (struct action){name.at, .route = route};
    }
    if (own->run == NULL) {
        own->run = route->list ? run_list : run_call;
        own->more_flags = route->list ? list_flags : NULL;
    }
}

static const struct action *actions_of(const struct command *command, struct arena *arena)
{
    action_vector actions = {0};
    struct text name;

    for (const struct action *row = command->actions; row && (row->name || row->run); row++) {
        *ARENA_PUSH(arena, actions) = *row;
    }
    /* Lists go first, so that in a command with no rows the default action only reads. */
    for (int lists = 1; lists >= 0; lists--) {
        for (const struct route *route = NULL; (route = routes_next(route)) != NULL;) {
            if ((route->list != NULL) == lists && is_in_command(route, command->name, &name)) {
                attach(&actions, route, name, arena);
            }
        }
    }
    *ARENA_PUSH(arena, actions) = (struct action){0};
    return actions.at;
}

static bool has_command_of(const command_vector *commands, const struct route *route)
{
    for (size_t i = 0; i < commands->count; i++) {
        if (is_in_command(route, commands->at[i].name, &(struct text){0})) {
            return true;
        }
    }
    return false;
}

const struct command *commands_all(struct arena *arena)
{
    command_vector commands = {0};

    for (const struct command *row = command_table; row->name != NULL; row++) {
        *ARENA_PUSH(arena, commands) = *row;
    }
    for (const struct route *route = NULL; (route = routes_next(route)) != NULL;) {
        if (route->command != NULL && !has_command_of(&commands, route)) {
            struct text words = text_of(route->command);
            const char *doc = route_table_of(route)->doc;
            *ARENA_PUSH(arena, commands) =
                (struct command){arena_copy(arena, text_split(&words, ' ')).at,
                                 doc ? doc : route->summary, NULL, true};
        }
    }
    for (size_t i = 0; i < commands.count; i++) {
        if (commands.at[i].is_remote) {
            commands.at[i].actions = actions_of(&commands.at[i], arena);
        }
    }
    *ARENA_PUSH(arena, commands) = (struct command){0};
    return commands.at;
}
