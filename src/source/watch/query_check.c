#include "source/watch/query_check.h"

#include <ctype.h>

#include "net/sql_text.h"

#define DEPTH_MAX 64

struct walk {
    bool is_mysql;
    struct text previous; /* The word or the character before this one. */
    int depth;

    /* The parentheses up to this depth hold the query's own rows, and not a value or a test. */
    int rows_depth;
};

static bool is_any(struct text word, const char *const *words)
{
    return text_choice_caseless(word, words) >= 0;
}

#define IS_ANY(word, ...) is_any(word, (const char *const[]){__VA_ARGS__, NULL})

static const char *check_word(const struct walk *walk, struct text word)
{
    struct text previous = walk->previous;

    if (IS_ANY(previous, ".", "AS")) {
        return NULL;
    }
    bool is_limit = IS_ANY(word, "LIMIT") || (!walk->is_mysql && IS_ANY(word, "OFFSET")) ||
                    (IS_ANY(previous, "FETCH") && IS_ANY(word, "FIRST", "NEXT"));
    if (is_limit && walk->depth == walk->rows_depth) {
        return "has a LIMIT of its own, which would hide rows. Remove it: lapse reads in pages.";
    }
    if ((IS_ANY(previous, "FOR") && IS_ANY(word, "UPDATE", "SHARE", "NO", "KEY")) ||
        (IS_ANY(previous, "LOCK") && IS_ANY(word, "IN"))) {
        return "would lock the rows that it reads. Remove that: the statement takes its own locks.";
    }
    return NULL;
}

static const char *check_sign(struct walk *walk, const char *at)
{
    if (at[0] == '(') {
        walk->rows_depth += walk->depth == walk->rows_depth &&
                            IS_ANY(walk->previous, "", "(", "FROM", "AS", "UNION", "ALL");
        return ++walk->depth > DEPTH_MAX ? "has parentheses more than 64 deep" : NULL;
    }
    if (at[0] == ')') {
        walk->depth--;
        walk->rows_depth = MIN(walk->rows_depth, walk->depth);
        return walk->depth < 0 ? "has a ')' that closes nothing" : NULL;
    }
    bool is_parameter = walk->is_mysql ? at[0] == '?' || sql_parameter_name(at).at != NULL
                                       : at[0] == '$' && isdigit((unsigned char)at[1]);
    if (is_parameter) {
        return "takes no parameters: lapse adds the bound on `at` by itself";
    }
    return at[0] == ';' ? "has a second statement after a ';'" : NULL;
}

const char *watch_query_check(struct text *query, bool is_mysql)
{
    struct walk walk = {is_mysql, .previous = TEXT("")};
    const char *at = sql_skip_blanks(query->at, is_mysql), *advice = NULL;

    if (at[0] != '(' &&
        !IS_ANY(((struct text){at, strspn(at, SQL_WORD_CHARACTERS)}), "SELECT", "WITH")) {
        return "must be a SELECT";
    }
    while (advice == NULL && !sql_is_rest_blank(at, is_mysql)) {
        size_t word_size = strspn(at, SQL_WORD_CHARACTERS);
        const char *next = word_size > 0 ? at + word_size : sql_past_token(at, is_mysql);
        if (next == NULL) {
            return "has a quotation or a comment that is not closed";
        }
        struct text token = {at, (size_t)(next - at)};
        advice = word_size > 0 ? check_word(&walk, token) : check_sign(&walk, at);
        walk.previous = token;
        query->size = (size_t)(next - query->at);
        at = sql_skip_blanks(next, is_mysql);
    }
    return advice == NULL && walk.depth > 0 ? "has a '(' that is not closed" : advice;
}
