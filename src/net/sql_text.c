#include "net/sql_text.h"

#include <ctype.h>

#define ZONE_BYTES_MAX 64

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

static bool starts_line_comment(const char *at, bool is_mysql)
{
    bool has_dashes = strncmp(at, "--", 2) == 0;

    return is_mysql ? at[0] == '#' || (has_dashes && strchr(SQL_BLANKS, at[2]) != NULL)
                    : has_dashes;
}

const char *sql_past_token(const char *at, bool is_mysql)
{
    size_t tag = at[0] == '$' ? 1 + strspn(at + 1, SQL_WORD_CHARACTERS) : 0;

    if (strchr("'\"`", at[0]) != NULL) {
        return past(at + 1, (struct text){at, 1}, is_mysql && at[0] != '`');
    }
    if (!is_mysql && tag > 0 && at[tag] == '$') {
        return past(at + tag + 1, (struct text){at, tag + 1}, false);
    }
    if (strncmp(at, "/*", 2) == 0) {
        return past(at + 2, TEXT("*/"), false);
    }
    if (starts_line_comment(at, is_mysql)) {
        return at + strcspn(at, "\n");
    }
    return at + (strncmp(at, "::", 2) == 0 ? 2 : 1);
}

const char *sql_skip_blanks(const char *at, bool is_mysql)
{
    for (;;) {
        at += strspn(at, SQL_BLANKS);
        bool is_comment = strncmp(at, "/*", 2) == 0 || starts_line_comment(at, is_mysql);
        const char *next = is_comment ? sql_past_token(at, is_mysql) : NULL;
        if (next == NULL) {
            return at;
        }
        at = next;
    }
}

struct text sql_parameter_name(const char *at)
{
    return at[0] == ':' && isalpha((unsigned char)at[1])
               ? (struct text){at + 1, strspn(at + 1, SQL_WORD_CHARACTERS ".")}
               : TEXT_ABSENT;
}

bool sql_is_rest_blank(const char *at, bool is_mysql)
{
    while (*(at = sql_skip_blanks(at, is_mysql)) == ';') {
        at++;
    }
    return *at == '\0';
}

static bool is_offset(const char *zone)
{
    return strlen(zone) == strlen("+08:00") && (zone[0] == '+' || zone[0] == '-') &&
           strspn(zone + 1, "0123456789") == 2 && zone[3] == ':' &&
           strspn(zone + 4, "0123456789") == 2;
}

static bool is_utc(const char *zone)
{
    return text_equal_caseless(text_of(zone), TEXT("UTC"));
}

const char *sql_check_table(const char *table)
{
    size_t size = strspn(table, SQL_WORD_CHARACTERS ".");

    return size > 0 && table[size] == '\0' ? NULL : "must be letters, digits, '_' and '.'";
}

/* PostgreSQL would take GMT+8 for eight hours west of Greenwich, and CST for Chicago's. */
const char *sql_check_zone(const char *zone)
{
    size_t size = strspn(zone, SQL_WORD_CHARACTERS "/-");
    bool is_name = zone[size] == '\0' && size <= ZONE_BYTES_MAX &&
                   isalpha((unsigned char)zone[0]) && strchr(zone, '/') != NULL &&
                   strpbrk(zone, "0123456789") == NULL;

    return is_name || is_offset(zone) || is_utc(zone)
               ? NULL
               : "must be UTC, an offset such as +08:00, or a name such as Asia/Shanghai";
}

/* PostgreSQL counts an offset westward unless it is an interval. */
struct text sql_postgres_zone(const char *zone, struct arena *arena)
{
    return is_offset(zone) ? arena_format(arena, "INTERVAL '%s' HOUR TO MINUTE", zone)
                           : arena_format(arena, "'%s'", zone);
}

/* MySQL knows no name, not even UTC, until its tables of zones are loaded. */
struct text sql_zone_command(const char *zone, bool is_mysql, struct arena *arena)
{
    return is_mysql
               ? arena_format(arena, "SET time_zone = '%s'", is_utc(zone) ? "+00:00" : zone)
               : arena_format(arena, "SET LOCAL TIME ZONE %s", sql_postgres_zone(zone, arena).at);
}
