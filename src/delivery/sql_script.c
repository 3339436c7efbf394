#include "delivery/sql_script.h"

#include "base/shards.h"
#include "net/sql_text.h"

static bool add_step(struct sql_script *script, const char *text, bool is_mysql,
                     struct arena *arena, struct error *error)
{
    return sql_statement_parse(text, is_mysql, ARENA_PUSH(arena, script->steps), arena, error);
}

static enum sql_kind last_kind(const struct sql_script *script)
{
    return script->steps.at[script->steps.count - 1].kind;
}

/* Not INSERT IGNORE, which would also cut an id to fit a column that is too short. */
static bool add_dedupe(struct sql_script *script, bool is_mysql, struct arena *arena,
                       struct error *error)
{
    const char *table = script->dedupe_table;
    const char *advice = sql_check_table(shards_expand(table, TEXT("0"), arena));
    struct text insert =
        arena_format(arena, "INSERT INTO %s (id) VALUES (:id) ON %s", table,
                     is_mysql ? "DUPLICATE KEY UPDATE id = id" : "CONFLICT (id) DO NOTHING");

    return advice == NULL ? add_step(script, insert.at, is_mysql, arena, error)
                          : error_set(error, "%s", advice);
}

static bool check_guard(enum sql_kind kind, struct error *error)
{
    if (kind == SQL_KIND_UNCOUNTED_CHANGE) {
        return error_set(error, "needs a statement without RETURNING, with which the server does "
                                "not count the rows that changed");
    }
    return kind == SQL_KIND_CHANGE ||
           error_set(error, "needs a statement whose changed rows can be counted: an INSERT, "
                            "UPDATE, DELETE, REPLACE or MERGE, which may follow a WITH");
}

static bool add_then(struct sql_script *script, const char *text, bool is_mysql,
                     struct arena *arena, struct error *error)
{
    if (script->steps.count - script->guard_count == SQL_THENS_MAX) {
        return error_set(error, "can be given at most %d times", SQL_THENS_MAX);
    }
    return check_guard(script->steps.at[script->guard_count - 1].kind, error) &&
           add_step(script, text, is_mysql, arena, error) &&
           (last_kind(script) != SQL_KIND_OTHER ||
            error_set(error, "must be an INSERT, UPDATE, DELETE, REPLACE, MERGE, SELECT or CALL"));
}

bool sql_script_configure(struct sql_script *script, const struct section *section, bool is_mysql,
                          struct arena *arena, struct error *error)
{
    if (script->dedupe_table != NULL && !add_dedupe(script, is_mysql, arena, error)) {
        return settings_blame(section, "dedupe_table", error->message, error);
    }
    if (!add_step(script, script->statement, is_mysql, arena, error)) {
        return settings_blame(section, "statement", error->message, error);
    }
    script->guard_count = script->steps.count;
    for (const struct entry *then = section_find(section, "then"); then != NULL;
         then = section_find_next(section, then)) {
        if (!add_then(script, then->value, is_mysql, arena, error)) {
            return error_set(error, "%s: then %s", then->origin, error->message);
        }
    }
    return true;
}

bool sql_script_names_shard(const struct sql_script *script)
{
    for (size_t i = 0; i < script->steps.count; i++) {
        if (shards_are_named_in(script->steps.at[i].text)) {
            return true;
        }
    }
    return false;
}

bool sql_script_may_end_transaction(const struct sql_script *script)
{
    for (size_t i = 0; i < script->steps.count; i++) {
        enum sql_kind kind = script->steps.at[i].kind;
        if (kind == SQL_KIND_CALL || kind == SQL_KIND_OTHER) {
            return true;
        }
    }
    return false;
}
