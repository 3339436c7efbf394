#include "delivery/sql.h"

#include "base/clock.h"

const struct setting sql_settings[] = {
    {"statement", offsetof(struct sql_target, given), SETTING_TEXT, .required = true,
     .holds = HOLDS_FREE_TEXT},
    {"dedupe_table", offsetof(struct sql_target, dedupe_table), .type = SETTING_TEXT},
    {0},
};

bool sql_configure(struct sql_target *target, const struct section *section, struct arena *arena,
                   struct error *error)
{
    const struct sql_target_dialect *dialect = target->dialect;
    const char *table = target->dedupe_table;

    if (!sql_statement_parse(target->given, dialect->is_mysql, &target->statement, arena, error)) {
        return settings_blame(section, "statement", error->message, error);
    }
    if (table == NULL) {
        return true;
    }
    if (!target_is_name(text_of(table), "_.", SIZE_MAX)) {
        return settings_blame(section, "dedupe_table", "must be letters, digits, '_' and '.'",
                              error);
    }
    struct text insert = arena_format(arena, "INSERT INTO %s %s", table, dialect->dedupe_end);
    return sql_statement_parse(insert.at, dialect->is_mysql, &target->dedupe, arena, error);
}

static enum sql_result execute(struct sql_target *target, const struct sql_statement *statement,
                               const struct message *message, struct error *error)
{
    struct sql_value values[SQL_PARAMETERS_MAX];
    struct arena arena = {0};
    enum sql_result result = sql_statement_bind(statement, message, values, &arena, error)
                                 ? target->dialect->execute(target, statement, values, error)
                                 : SQL_REFUSED;

    arena_free(&arena);
    return result;
}

static enum sql_result apply(struct sql_target *target, const struct message *message,
                             struct error *error)
{
    enum sql_result result =
        target->dedupe_table ? execute(target, &target->dedupe, message, error) : SQL_DONE;

    return result == SQL_DONE ? execute(target, &target->statement, message, error) : result;
}

/* Apply the messages in one transaction, or as many as there is time for. A refusal may leave the
 * transaction open. */
static enum sql_result apply_together(struct sql_target *target, struct message **messages,
                                      size_t count, bool wrapped, struct error *error)
{
    int64_t until_us = clock_steady_us() + target->target.timeout_ms * 1000 / 2;
    enum sql_result result = wrapped ? target->dialect->command(target, "BEGIN", error) : SQL_DONE;
    size_t done = 0;

    while (result < SQL_REFUSED && done < count && (done == 0 || clock_steady_us() < until_us)) {
        result = apply(target, messages[done++], error);
    }
    if (wrapped && result < SQL_REFUSED) {
        result = target->dialect->command(target, "COMMIT", error);
    }
    for (size_t i = 0; i < done && result < SQL_REFUSED; i++) {
        messages[i]->result = ATTEMPT_DELIVERED;
    }
    return result;
}

/* All the messages share one commit. If that is refused, they are tagged to be sent one at a time,
 * to find which is at fault. */
bool sql_deliver(struct target *target, struct message **messages, size_t count,
                 struct error *error)
{
    struct sql_target *sql = (struct sql_target *)target;

    count = messages[0]->send_tag || sql->one_at_a_time ? 1 : count;

    /* In PostgreSQL a lone statement is a transaction already, even a CALL. */
    bool wrapped = count > 1 || sql->dedupe_table != NULL || sql->dialect->is_mysql;
    enum sql_result result = apply_together(sql, messages, count, wrapped, error);
    if (result != SQL_REFUSED) {
        return result != SQL_LOST;
    }
    for (size_t i = 0; i < count; i++) {
        messages[i]->send_tag = 1;
    }
    if (count == 1) {
        message_fail(messages[0], ATTEMPT_FAILED, "%s", error->message);
    }

    /* If this fails, closing the connection rolls back, and the refusal is still the cause. */
    return !wrapped || sql->dialect->command(sql, "ROLLBACK", &(struct error){""}) < SQL_REFUSED;
}
