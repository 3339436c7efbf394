#include "delivery/sql.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/timestamp.h"

#define WORD_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

static const char *const parameter_names[] = {"id",   "type",  "subject", "topic",   "sequence",
                                              "time", "event", "data",    "payload", NULL};

const struct setting sql_settings[] = {
    {"statement", offsetof(struct sql_target, given), SETTING_TEXT, .required = true},
    {"dedupe_table", offsetof(struct sql_target, dedupe_table), .type = SETTING_TEXT},
    {0},
};

/* The statement */

/* Just past the first `closer`; NULL if there is none. */
static const char *past(const char *at, struct text closer, bool backslash_escapes)
{
    for (; *at != '\0'; at++) {
        if (strncmp(at, closer.at, closer.size) == 0) {
            return at + closer.size;
        }
        at += backslash_escapes && at[0] == '\\' && at[1] != '\0';
    }
    return NULL;
}

/* Just past the quotation, comment, cast or other character at `at`; NULL if it is not closed. */
static const char *past_token(const char *at, bool is_mysql)
{
    size_t tag = at[0] == '$' ? 1 + strspn(at + 1, WORD_CHARACTERS) : 0;

    if (strchr("'\"`", at[0]) != NULL) {
        return past(at + 1, (struct text){at, 1}, is_mysql && at[0] != '`');
    }
    if (!is_mysql && tag > 0 && at[tag] == '$') {
        return past(at + tag + 1, (struct text){at, tag + 1}, false);
    }
    if (strncmp(at, "/*", 2) == 0) {
        return past(at + 2, TEXT("*/"), false);
    }
    if (is_mysql ? at[0] == '#' || strncmp(at, "-- ", 3) == 0 : strncmp(at, "--", 2) == 0) {
        return at + strcspn(at, "\n");
    }
    return at + (strncmp(at, "::", 2) == 0 ? 2 : 1);
}

static bool add_parameter(struct sql_statement *statement, struct text name, bool is_mysql,
                          struct buffer *out, struct error *error)
{
    int parameter = text_choice(name, parameter_names);

    if (parameter < 0) {
        error_set(error, "has :%.*s, which is not one of", TEXT_ARGS(name));
        for (const char *const *known = parameter_names; *known != NULL; known++) {
            error_set(error, "%s :%s", error->message, *known);
        }
        return false;
    }
    if (statement->count == SQL_PARAMETERS_MAX) {
        return error_set(error, "has more than %d parameters", SQL_PARAMETERS_MAX);
    }
    /* Each use has its own number, so that PostgreSQL can give each its own type. */
    statement->parameters[statement->count++] = (enum sql_parameter)parameter;
    buffer_format(out, is_mysql ? "?" : "$%zu", statement->count);
    return true;
}

bool sql_parse(const char *text, bool is_mysql, struct sql_statement *statement,
               struct arena *arena, struct error *error)
{
    struct buffer out = {0};
    bool sound = true;

    *statement = (struct sql_statement){0};
    for (const char *at = text, *next = text; sound && *at != '\0'; at = next) {
        if (at[0] == ':' && isalpha((unsigned char)at[1])) {
            struct text name = {at + 1, strspn(at + 1, WORD_CHARACTERS)};
            sound = add_parameter(statement, name, is_mysql, &out, error);
            next = name.at + name.size;
        } else if (is_mysql ? at[0] == '?' : at[0] == '$' && isdigit((unsigned char)at[1])) {
            sound = error_set(error, "must name its parameters, as in WHERE id = :subject");
        } else if ((next = past_token(at, is_mysql)) == NULL) {
            sound = error_set(error, "has a quotation or a comment that is not closed");
            break;
        } else {
            buffer_add(&out, (struct text){at, (size_t)(next - at)});
        }
    }
    statement->text = buffer_move(&out, arena).at;
    return sound;
}

bool sql_configure(struct sql_target *target, const struct section *section, struct arena *arena,
                   struct error *error)
{
    const struct sql_dialect *dialect = target->dialect;
    const char *table = target->dedupe_table;

    if (!sql_parse(target->given, dialect->is_mysql, &target->statement, arena, error)) {
        return settings_blame(section, "statement", error->message, error);
    }
    if (table != NULL && table[strspn(table, WORD_CHARACTERS ".")] != '\0') {
        return settings_blame(section, "dedupe_table", "must be letters, digits, '_' and '.'",
                              error);
    }
    return table == NULL || sql_parse(arena_format(arena, "%s %s %s", dialect->dedupe_start, table,
                                                   dialect->dedupe_end)
                                          .at,
                                      dialect->is_mysql, &target->dedupe, arena, error);
}

/* Delivery */

static enum sql_result apply(struct sql_target *target, const struct parcel *parcel,
                             struct error *error)
{
    char sequence[24], time[32] = "";
    struct buffer stamp = buffer_over(time, sizeof time);

    snprintf(sequence, sizeof sequence, "%" PRId64, parcel->sequence);
    timestamp_write(&stamp, parcel->at_ms);
    time[stamp.size - target->dialect->is_mysql] = '\0'; /* MySQL refuses the Z. */
    const char *const values[SQL_PARAMETER_COUNT] = {
        parcel->id.at, parcel->type.at,  parcel->subject.at, parcel->topic.at,  sequence,
        time,          parcel->event.at, parcel->data.at,    parcel->payload.at};

    enum sql_result result = target->dedupe_table
                                 ? target->dialect->execute(target, &target->dedupe, values, error)
                                 : SQL_DONE;
    return result == SQL_DONE ? target->dialect->execute(target, &target->statement, values, error)
                              : result;
}

/* Apply the parcels in one transaction, or as many as there is time for. */
static enum sql_result apply_together(struct sql_target *target, struct parcel **parcels,
                                      size_t count, struct error *error)
{
    int64_t until_us = clock_steady_us() + target->target.timeout_ms * 1000 / 2;
    bool wrapped = count > 1 || target->dedupe_table != NULL;
    enum sql_result result = wrapped ? target->dialect->command(target, "BEGIN", error) : SQL_DONE;
    size_t done = 0;

    while (result < SQL_REFUSED && done < count && (done == 0 || clock_steady_us() < until_us)) {
        result = apply(target, parcels[done++], error);
    }
    if (wrapped && result < SQL_REFUSED) {
        result = target->dialect->command(target, "COMMIT", error);
    }
    if (wrapped && result == SQL_REFUSED &&
        target->dialect->command(target, "ROLLBACK", error) >= SQL_REFUSED) {
        return SQL_LOST;
    }
    for (size_t i = 0; i < done && result < SQL_REFUSED; i++) {
        parcels[i]->result = ATTEMPT_DELIVERED;
    }
    return result;
}

/* One commit serves the flight. If that is refused, its parcels are marked to go one at a time, to
 * find which is at fault. */
bool sql_deliver(struct target *target, struct parcel **parcels, size_t count, struct error *error)
{
    count = parcels[0]->number ? 1 : count;
    enum sql_result result = apply_together((struct sql_target *)target, parcels, count, error);

    for (size_t i = 0; i < count && result == SQL_REFUSED; i++) {
        parcels[i]->number = 1;
    }
    if (count == 1 && result == SQL_REFUSED) {
        parcel_fail(parcels[0], ATTEMPT_FAILED, "%s", error->message);
    }
    return result != SQL_LOST;
}
