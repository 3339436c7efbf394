#include "delivery/sql_statement.h"

#include <ctype.h>
#include <inttypes.h>
#include <strings.h>

#include "base/json_reader.h"
#include "base/timestamp.h"
#include "net/sql_text.h"

#define ARITHMETIC "+-*/%|&^"

/* The server's own conversion, so that the time is in the session's zone as NOW() is. MariaDB takes
 * no time with an offset. */
#define MYSQL_TIME_PLACEHOLDER "FROM_UNIXTIME(CAST(? AS SIGNED) * 0.001)"

static const char *const part_names[] = {"id",   "type",  "subject", "topic",   "sequence",
                                         "time", "event", "data",    "payload", NULL};

/* Where a parameter stands */

static const char *const equalities[] = {"<=>", "<>", "!=", "=", NULL};

static bool is_one_of(char character, const char *set)
{
    return character != '\0' && strchr(set, character) != NULL;
}

static bool ends_in_one_of(struct text text, const char *set)
{
    return text.size > 0 && is_one_of(text.at[text.size - 1], set);
}

/* If `text` ends with `suffix` in any case, remove that and the blanks before it. */
static bool drop_suffix(struct text *text, const char *suffix)
{
    size_t size = strlen(suffix);

    if (text->size < size || strncasecmp(text->at + text->size - size, suffix, size) != 0) {
        return false;
    }
    text->size -= size;
    while (ends_in_one_of(*text, SQL_BLANKS)) {
        text->size--;
    }
    return true;
}

/* `column = :x`. `name` has the characters of a column's name, with its quotes. */
static bool follows_column(struct text before, const char *after, const char *name)
{
    for (const char *const *sign = equalities; *sign != NULL; sign++) {
        if (drop_suffix(&before, *sign)) {
            bool is_comment = strncmp(after, "/*", 2) == 0 || strncmp(after, "-- ", 3) == 0;
            return ends_in_one_of(before, name) && (is_comment || !is_one_of(*after, ARITHMETIC));
        }
    }
    return false;
}

/* `:x = column` */
static bool precedes_column(struct text before, const char *after, const char *name)
{
    for (const char *const *sign = equalities; *sign != NULL; sign++) {
        if (strncmp(after, *sign, strlen(*sign)) == 0) {
            after += strlen(*sign);
            after += strspn(after, SQL_BLANKS);
            size_t size = strspn(after, name);
            return size > 0 && !is_one_of(after[size], "(-") && !ends_in_one_of(before, ARITHMETIC);
        }
    }
    return false;
}

/* `column IN (1, :x)` */
static bool is_listed_for_column(struct text before, const char *after, const char *name)
{
    if (!ends_in_one_of(before, "(,") || !is_one_of(*after, ",)")) {
        return false;
    }
    while (before.size > 0 && !ends_in_one_of(before, "()")) {
        before.size--;
    }
    if (!drop_suffix(&before, "(") || !drop_suffix(&before, " IN")) {
        return false;
    }
    drop_suffix(&before, " NOT");
    return ends_in_one_of(before, name);
}

static enum sql_place place_between(struct text before, const char *after, bool is_mysql)
{
    const char *name = is_mysql ? SQL_WORD_CHARACTERS "{}.`" : SQL_WORD_CHARACTERS "{}.\"";

    drop_suffix(&before, "");
    after += strspn(after, SQL_BLANKS);
    if (follows_column(before, after, name) || precedes_column(before, after, name)) {
        return SQL_PLACE_EQUAL;
    }
    return is_listed_for_column(before, after, name) ? SQL_PLACE_LIST : SQL_PLACE_OTHER;
}

/* What a statement does */

/* Take the next word that is outside quotations, comments and brackets. Empty at the end. */
static struct text take_outer_word(const char **at, bool is_mysql)
{
    for (int depth = 0; *at != NULL && **at != '\0';) {
        struct text word = {*at, strspn(*at, SQL_WORD_CHARACTERS)};
        depth += (**at == '(') - (**at == ')');
        *at = word.size > 0 ? *at + word.size : sql_past_token(*at, is_mysql);
        if (word.size > 0 && depth == 0) {
            return word;
        }
    }
    return TEXT("");
}

/* Take words up to the first that is one of `words`, and give its index; -1 if there is none. */
static int take_through(const char **at, const char *const *words, bool is_mysql)
{
    int found = -1;

    for (struct text word; found < 0 && (word = take_outer_word(at, is_mysql)).size > 0;) {
        found = text_choice_caseless(word, words);
    }
    return found;
}

static enum sql_kind kind_of(const char *at, bool is_mysql)
{
    static const char *const verbs[] = {"CALL",   "SELECT",  "INSERT", "UPDATE",
                                        "DELETE", "REPLACE", "MERGE",  NULL};
    static const char *const returning[] = {"RETURNING", NULL};
    struct text first = take_outer_word(&at, is_mysql);
    int verb = text_equal_caseless(first, TEXT("WITH")) ? take_through(&at, verbs, is_mysql)
                                                        : text_choice_caseless(first, verbs);

    switch (verb) {
    case -1:
        return SQL_KIND_OTHER;
    case 0:
        return SQL_KIND_CALL;
    case 1:
        return SQL_KIND_QUERY;
    default:
        return is_mysql && take_through(&at, returning, true) == 0 ? SQL_KIND_UNCOUNTED_CHANGE
                                                                   : SQL_KIND_CHANGE;
    }
}

/* Parsing */

/* MariaDB takes these as one statement, with others inside. */
static bool is_compound(const char *text)
{
    static const char *const openers[] = {"BEGIN", "IF", "CASE", NULL};
    int opener = text_choice_caseless(take_outer_word(&text, true), openers);

    return opener > 0 ||
           (opener == 0 && text_equal_caseless(take_outer_word(&text, true), TEXT("NOT")));
}

/* `name` is as written, without its colon. */
static bool read_parameter(struct text name, struct sql_parameter *parameter, struct error *error)
{
    struct text path = name;
    int part = text_choice(text_split(&path, '.'), part_names);

    if (part < 0) {
        error_set(error, "has :%.*s, which is not one of", TEXT_ARGS(name));
        for (const char *const *known = part_names; *known != NULL; known++) {
            error_set(error, "%s :%s", error->message, *known);
        }
        return false;
    }
    if (path.at != NULL && part < SQL_EVENT) {
        return error_set(error, "has :%.*s, but only :event, :data and :payload have members",
                         TEXT_ARGS(name));
    }
    for (struct text rest = path; rest.at != NULL;) {
        if (text_split(&rest, '.').size == 0) {
            return error_set(error,
                             "has :%.*s, where each dot needs a member's name of letters, digits "
                             "and '_'",
                             TEXT_ARGS(name));
        }
    }
    *parameter = (struct sql_parameter){(enum sql_part)part, .path = path};
    return true;
}

bool sql_parameter_parse(const char *text, struct sql_parameter *parameter, struct error *error)
{
    struct text name = sql_parameter_name(text);

    return name.at != NULL && name.at[name.size] == '\0'
               ? read_parameter(name, parameter, error)
               : error_set(error, "must be one parameter, such as :payload.user_id");
}

/* As in ':payload.id', which would match no row, and so would count as a success. */
static bool is_quoted_member(const char *at)
{
    struct text name = at[0] == '\'' || at[0] == '"' ? sql_parameter_name(at + 1) : TEXT_ABSENT;

    return name.at != NULL && name.at[name.size] == at[0] &&
           (text_take(&name, TEXT("payload.")) || text_take(&name, TEXT("data.")));
}

static bool add_parameter(struct sql_statement *statement, struct text name, bool is_mysql,
                          struct buffer *out, struct error *error)
{
    if (statement->count == SQL_PARAMETERS_MAX) {
        return error_set(error, "has more than %d parameters", SQL_PARAMETERS_MAX);
    }
    if (name.at[name.size] == '{') {
        return error_set(error, "has a { in the name of :%.*s", TEXT_ARGS(name));
    }
    struct sql_parameter *parameter = &statement->parameters[statement->count++];
    if (!read_parameter(name, parameter, error)) {
        return false;
    }
    parameter->place = place_between(buffer_text(out), name.at + name.size, is_mysql);
    if (is_mysql) {
        buffer_add(out, parameter->part == SQL_TIME ? TEXT(MYSQL_TIME_PLACEHOLDER) : TEXT("?"));
    } else {
        /* Each use has its own number, so that PostgreSQL can give each its own type. */
        buffer_format(out, "$%zu", statement->count);
    }
    return true;
}

bool sql_statement_parse(const char *text, bool is_mysql, struct sql_statement *statement,
                         struct arena *arena, struct error *error)
{
    struct buffer out = {0};
    bool ok = true;

    *statement = (struct sql_statement){.kind = kind_of(text, is_mysql)};
    for (const char *at = text, *next = text; ok && *at != '\0'; at = next) {
        struct text name = sql_parameter_name(at);
        if (name.at != NULL) {
            ok = add_parameter(statement, name, is_mysql, &out, error);
            next = name.at + name.size;
        } else if (is_mysql ? at[0] == '?' : at[0] == '$' && isdigit((unsigned char)at[1])) {
            ok = error_set(error, "must name its parameters, as in :subject or :payload.id");
        } else if (is_quoted_member(at)) {
            ok = error_set(error, "has a parameter in quotes, where it is only text. Remove them.");
        } else if (at[0] == ';' && !sql_is_rest_blank(at, is_mysql) &&
                   !(is_mysql && is_compound(text))) {
            ok = error_set(error, "has a second statement after a ';'. Give it as a `then`, "
                                  "or put both in a procedure and CALL that.");
        } else if ((next = sql_past_token(at, is_mysql)) == NULL) {
            ok = error_set(error, "has a quotation or a comment that is not closed");
            break;
        } else {
            buffer_add(&out, (struct text){at, (size_t)(next - at)});
        }
    }
    statement->text = buffer_move(&out, arena).at;
    return ok;
}

/* Values */

static struct sql_value text_value(struct text text)
{
    return (struct sql_value){SQL_VALUE_TEXT, .text = text};
}

static struct sql_value time_value(int64_t time_ms, struct arena *arena)
{
    struct buffer text = {0};

    timestamp_write(&text, time_ms);
    return (struct sql_value){SQL_VALUE_TIME, buffer_move(&text, arena), time_ms};
}

static struct sql_value part_value(enum sql_part part, const struct message *message,
                                   struct arena *arena)
{
    const struct text texts[] = {
        [SQL_ID] = message->id,           [SQL_TYPE] = message->type,
        [SQL_SUBJECT] = message->subject, [SQL_TOPIC] = message->topic,
        [SQL_EVENT] = message->event,     [SQL_DATA] = message->data,
        [SQL_PAYLOAD] = message->payload,
    };

    if (part == SQL_SEQUENCE) {
        return text_value(arena_format(arena, "%" PRId64, message->sequence));
    }
    return part == SQL_TIME ? time_value(message->at_ms, arena) : text_value(texts[part]);
}

/* MySQL compares a number with a VARCHAR in floating point, where neighbouring 19-digit ids are
 * equal, and PostgreSQL refuses to. Both give text the column's type, and lose no digit. */
static struct sql_value number_value(struct text digits, enum sql_place place)
{
    struct sql_value value = text_value(digits);

    if (place == SQL_PLACE_OTHER || strpbrk(digits.at, ".eE") != NULL) {
        value.type = text_to_integer(digits, &value.integer) ? SQL_VALUE_INTEGER : SQL_VALUE_NUMBER;
    }
    return value;
}

static struct sql_value member_value(struct text json, enum sql_place place, struct arena *arena)
{
    switch (json_type_of(json)) {
    case JSON_NULL:
        return (struct sql_value){.type = SQL_VALUE_NULL};
    case JSON_BOOLEAN:
        return (struct sql_value){SQL_VALUE_BOOLEAN, arena_copy(arena, json), json.at[0] == 't'};
    case JSON_NUMBER:
        return number_value(arena_copy(arena, json), place);
    case JSON_STRING:
        return text_value(arena_copy(arena, json_unquote(json, arena)));
    default:
        return text_value(arena_copy(arena, json));
    }
}

static struct text find_member(struct text json, struct text path, struct arena *arena)
{
    while (path.at != NULL) {
        json = json_member(json, arena_copy(arena, text_split(&path, '.')).at);
    }
    return json;
}

/* A missing member is not NULL: a misspelt name would match no row, and count as delivered. */
bool sql_parameter_bind(const struct sql_parameter *parameter, const struct message *message,
                        struct sql_value *value, struct arena *arena, struct error *error)
{
    *value = part_value(parameter->part, message, arena);
    if (parameter->path.at == NULL) {
        return true;
    }
    struct text member = find_member(value->text, parameter->path, arena);
    if (member.at == NULL) {
        return error_set(error, "needs :%s.%.*s, which this event does not have",
                         part_names[parameter->part], TEXT_ARGS(parameter->path));
    }
    *value = member_value(member, parameter->place, arena);
    return true;
}

bool sql_statement_bind(const struct sql_statement *statement, const struct message *message,
                        struct sql_value *values, struct arena *arena, struct error *error)
{
    for (size_t i = 0; i < statement->count; i++) {
        if (!sql_parameter_bind(&statement->parameters[i], message, &values[i], arena, error)) {
            return error_set(error, "the statement %s", error->message);
        }
    }
    return true;
}
