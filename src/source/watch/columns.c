#include "source/watch/columns.h"

#include "net/sql_text.h"

size_t columns_find(const struct query *query, size_t first, const char *name)
{
    while (first < query->columns.count &&
           !text_equal_caseless(query->columns.at[first].name, text_of(name))) {
        first++;
    }
    return first;
}

static bool find_type(const struct query *query, const char *name, const char *example,
                      enum column_type *type, struct error *error)
{
    size_t index = columns_find(query, 0, name);

    if (index == query->columns.count) {
        return error_set(error, "the query has no column `%s`: name one, as in %s AS %s", name,
                         example, name);
    }
    *type = query->columns.at[index].type;
    return true;
}

/* Hexadecimal would match no row, and a statement that changes none has succeeded. */
static bool check_binary(const char *statement, struct text name, struct error *error)
{
    return strcasestr(statement, "UNHEX") || strcasestr(statement, "UUID_TO_BIN") ||
           error_set(error,
                     "the query's `%.*s` is binary, so the payload has it in hexadecimal: write "
                     "UNHEX(:payload.%.*s) in the statement",
                     TEXT_ARGS(name), TEXT_ARGS(name));
}

static bool check_member(const struct query *query, const char *statement, struct text name,
                         struct error *error)
{
    for (size_t i = 0; i < query->columns.count; i++) {
        const struct query_column *column = &query->columns.at[i];
        if (text_equal(column->name, name)) {
            return column->type != COLUMN_BYTES || check_binary(statement, name, error);
        }
    }
    return error_set(error, "a statement has :payload.%.*s, but the query has no column `%.*s`",
                     TEXT_ARGS(name), TEXT_ARGS(name));
}

static bool check_statement(const struct query *query, const char *statement, struct error *error)
{
    bool is_mysql = database_is_mysql(query->database), is_usable = true;

    for (const char *at = statement; is_usable && at && *at; at = sql_past_token(at, is_mysql)) {
        struct text path = sql_parameter_name(at);
        if (text_take(&path, TEXT("payload."))) {
            is_usable = check_member(query, statement, text_split(&path, '.'), error);
        }
    }
    return is_usable;
}

static bool check_at(enum column_type type, struct error *error)
{
    return type == COLUMN_NUMBER || type == COLUMN_LOCAL_TIME || type == COLUMN_INSTANT ||
           error_set(error, "the query's `at` must be a time or a number: cast it to one");
}

bool columns_check(const struct watch_config *config, const struct query *query,
                   struct key_types *types, struct error *error)
{
    bool is_usable = find_type(query, "id", "order_no", &types->id, error) &&
                     find_type(query, "at", "created_at", &types->at, error) &&
                     check_at(types->at, error);

    for (size_t i = 0; is_usable && i < config->statements.count; i++) {
        is_usable = check_statement(query, config->statements.at[i].at, error);
    }
    return is_usable;
}
