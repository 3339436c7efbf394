/* lapse outbox schema */
#include "cli/commands.h"
#include "net/sql_text.h"
#include "source/outbox/table.h"

int command_outbox_schema(struct invocation *invocation)
{
    static const char *const mysql_names[] = {"mysql", "mariadb", NULL};
    static const char *const postgres_names[] = {"postgres", "postgresql", NULL};
    struct text database = invocation_value(invocation, "DATABASE");
    struct text table =
        text_or(invocation_value(invocation, "--table"), TEXT(OUTBOX_TABLE_DEFAULT));
    bool is_mysql = text_choice_caseless(database, mysql_names) >= 0;
    const char *advice = sql_check_table(table.at);
    struct buffer out = {0};

    if (!is_mysql && text_choice_caseless(database, postgres_names) < 0) {
        return FAIL(EXIT_USAGE, &invocation->error, "DATABASE must be mysql, mariadb or postgres");
    }
    if (advice != NULL) {
        return FAIL(EXIT_USAGE, &invocation->error, "--table %s", advice);
    }
    outbox_table_add_schema(&out, table.at, is_mysql);
    printf("%.*s", TEXT_ARGS(buffer_text(&out)));
    buffer_free(&out);
    return EXIT_OK;
}
