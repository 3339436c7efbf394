#include "cli/client/run.h"

#include "api/routes.h"
#include "cli/client/compose.h"
#include "cli/client/pages.h"
#include "cli/client/terminal.h"

#define LIMIT_DEFAULT 50

/* With --json, a refusal is printed on standard output too, for a script to read. */
static int call(struct invocation *invocation, const char *method, struct text path,
                struct text body, struct reply *reply)
{
    struct table table = invocation_table(invocation);
    int status = remote_call(&invocation->remote, method, path, body, reply, &invocation->error);

    if (status != EXIT_OK && table.as_json && reply->body.at != NULL) {
        table_show_one(&table, reply->body);
    }
    return status;
}

int run_call(struct invocation *invocation)
{
    struct table table = invocation_table(invocation);
    struct text path, body;
    struct reply reply;

    if (!compose_request(invocation, &path, &body)) {
        return EXIT_USAGE;
    }
    int status = call(invocation, invocation->action->route->method, path, body, &reply);
    if (status == EXIT_OK) {
        table_show_one(&table, reply.body);
    }
    return status;
}

int run_order_call(struct invocation *invocation)
{
    struct arena *arena = &invocation->arena;
    struct buffer path = {0};
    struct reply reply;

    remote_write_path(&path, "/v1/orders/{}", invocation_value(invocation, "ID"));
    int status = call(invocation, "GET", buffer_move(&path, arena), TEXT_ABSENT, &reply);
    if (status != EXIT_OK) {
        return status;
    }
    invocation->currency =
        arena_copy(arena, view_currency(reply.body, invocation->currency, arena));
    return run_call(invocation);
}

static bool add_to_table(void *table, struct text record)
{
    table_add(table, record);
    return true;
}

int run_list(struct invocation *invocation)
{
    struct table table = invocation_table(invocation);
    struct pages pages = {
        .member = invocation->action->route->plural, .take = add_to_table, .context = &table};
    struct text body;

    /* JSON has no default limit, because a script would not notice that the list was cut. */
    pages.records_max =
        table.as_json || invocation_has(invocation, "--all") ? INT64_MAX : LIMIT_DEFAULT;
    if (!invocation_count(invocation, "--limit", 1, INT32_MAX, &pages.records_max) ||
        !compose_request(invocation, &pages.path, &body)) {
        return EXIT_USAGE;
    }
    int status = pages_read(&invocation->remote, &pages, &invocation->error);
    table_flush(&table);
    if (status == EXIT_OK && !table.as_json && (pages.has_more || table.count == 0)) {
        terminal_say(pages.has_more ? "There are more: pass --limit or --all." : "None found.");
    }
    return status;
}
