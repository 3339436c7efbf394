#include "cli/import/unpaid.h"

#include <ctype.h>

#include "cli/import/vocabulary.h"

#define SHOWN_WIDTH_MAX 60

/* What one cell says about its order. */
enum vote {
    VOTE_BLANK,
    VOTE_NAMED, /* By --state. */
    VOTE_OPEN,
    VOTE_AGAINST,
    VOTE_UNKNOWN,
    VOTE_COUNT
};

struct votes {
    size_t counts[VOTE_COUNT];
    size_t numbers;
    struct text first_state, bare_code;
};

static struct text value_in(const struct unpaid *unpaid, const struct state_column *column)
{
    return text_trim(row_cell(unpaid->reader, column->index));
}

static void note_first(struct unpaid *unpaid, struct first_seen *seen, struct text value)
{
    struct buffer shown = {0};

    if (seen->row == 0) {
        terminal_add(&shown, value, SHOWN_WIDTH_MAX);
        seen->row = unpaid->reader->row;
        seen->value = buffer_move(&shown, &unpaid->reader->invocation->arena);
    }
}

/* Some programs write every number with a point. */
static bool read_code(struct text value, int64_t *code)
{
    text_take_end(&value, TEXT(".0"));
    return text_to_integer(value, code);
}

static bool is_same_state(struct text a, struct text b)
{
    int64_t codes[2];
    bool are_codes[] = {read_code(a, &codes[0]), read_code(b, &codes[1])};

    if (are_codes[0] || are_codes[1]) {
        return are_codes[0] && are_codes[1] && codes[0] == codes[1];
    }
    return vocabulary_reads_as(a, b);
}

static const struct named_state *find_named(const struct state_columns *columns,
                                            const struct state_column *column, struct text value)
{
    for (size_t i = 0; i < columns->named.count; i++) {
        const struct named_state *named = &columns->named.at[i];
        if ((named->column == NO_COLUMN || named->column == column->index) &&
            is_same_state(named->value, value)) {
            return named;
        }
    }
    return NULL;
}

/* Whether a value under "State" is a place. If another column is surely the order's state, any word
 * is. If not, the file must have an address, and the value must be a code such as TX. */
static bool is_place(const struct state_columns *columns, struct text value)
{
    if (columns->state_count > 0) {
        return !read_code(value, &(int64_t){0});
    }
    return columns->has_address && value.size == 2 && isupper((unsigned char)value.at[0]) &&
           isupper((unsigned char)value.at[1]);
}

static enum vote vote_of(const struct unpaid *unpaid, const struct state_column *column)
{
    struct text value = value_in(unpaid, column);

    if (column->role == ROLE_PAID_OR_CLOSED) {
        return vocabulary_is_nothing(value) ? VOTE_BLANK : VOTE_AGAINST;
    }
    if (!role_decides(column->role)) {
        return VOTE_BLANK;
    }
    if (find_named(&unpaid->columns, column, value) != NULL) {
        return role_is_state(column->role) ? VOTE_NAMED : VOTE_BLANK;
    }
    enum meaning meaning = vocabulary_meaning(value);
    if (meaning == MEANS_SETTLED || meaning == MEANS_LATER) {
        return VOTE_AGAINST;
    }
    if (!role_is_state(column->role) || vocabulary_is_placeholder(value)) {
        return VOTE_BLANK;
    }
    if (meaning != MEANS_UNKNOWN) {
        return VOTE_OPEN;
    }
    return column->role == ROLE_STATE_OR_PLACE && is_place(&unpaid->columns, value) ? VOTE_BLANK
                                                                                    : VOTE_UNKNOWN;
}

static void count_state(struct votes *votes, const struct unpaid *unpaid,
                        struct state_column *column)
{
    struct text value = value_in(unpaid, column);
    const struct named_state *named = find_named(&unpaid->columns, column, value);
    int64_t code;

    column->had_unpaid |= named != NULL;
    votes->first_state = text_or(votes->first_state, value);
    if (read_code(value, &code)) {
        votes->numbers++;
        if (named != NULL && named->column == NO_COLUMN && code != 0) {
            votes->bare_code = value;
        }
    }
}

static struct votes count_votes(struct unpaid *unpaid)
{
    struct votes votes = {0};

    for (size_t i = 0; i < unpaid->columns.all.count; i++) {
        struct state_column *column = &unpaid->columns.all.at[i];
        enum vote vote = vote_of(unpaid, column);
        votes.counts[vote]++;
        if (vote != VOTE_BLANK && role_is_state(column->role)) {
            count_state(&votes, unpaid, column);
        }
    }
    return votes;
}

/* Where there is no state, a column that has "unpaid" on one row and something else on another is
 * the state, whatever its heading. */
static void look_at_unknown(struct unpaid *unpaid, struct state_column *column, bool has_state)
{
    struct text value = value_in(unpaid, column);
    enum meaning meaning = value.size > 0 ? vocabulary_meaning(value) : MEANS_UNKNOWN;

    if (meaning == MEANS_SETTLED || (meaning == MEANS_LATER && !has_state)) {
        note_first(unpaid, &column->doubt, value);
    } else if (!has_state && meaning == MEANS_UNPAID) {
        column->had_unpaid = true;
    } else if (!has_state && column->other.row == 0 && !vocabulary_is_placeholder(value)) {
        note_first(unpaid, &column->other, value);
    }
}

/* Likewise a time that only some orders have may be that of payment, as approved_at is. */
static void note_presence(struct unpaid *unpaid, struct state_column *column)
{
    struct text value = value_in(unpaid, column);

    if (vocabulary_is_nothing(value)) {
        column->had_nothing = true;
    } else {
        note_first(unpaid, &column->filled, value);
    }
}

static bool is_doubtful(const struct unpaid *unpaid, const struct state_column *column,
                        bool has_state)
{
    struct text value = value_in(unpaid, column);

    if (role_decides(column->role)) {
        return vote_of(unpaid, column) == VOTE_UNKNOWN;
    }
    return has_state
               ? column->role == ROLE_PAYMENT_DETAIL && vocabulary_meaning(value) == MEANS_SETTLED
               : !vocabulary_is_nothing(value);
}

/* For a row in which no column says paid or closed. */
static void note_doubts(struct unpaid *unpaid, const struct votes *votes, bool has_state)
{
    for (size_t i = 0; i < unpaid->columns.all.count; i++) {
        struct state_column *column = &unpaid->columns.all.at[i];
        if (column->role == ROLE_UNKNOWN) {
            look_at_unknown(unpaid, column, has_state);
            if (!has_state && !unpaid->columns.has_paid_time) {
                note_presence(unpaid, column);
            }
        } else if (is_doubtful(unpaid, column, has_state)) {
            note_first(unpaid, &column->doubt, value_in(unpaid, column));
        }
    }
    if (votes->bare_code.at != NULL && votes->numbers > 1) {
        note_first(unpaid, &unpaid->bare_code, votes->bare_code);
    }
}

static void count_causes(struct unpaid *unpaid, bool is_unnamed)
{
    for (size_t i = 0; i < unpaid->columns.all.count; i++) {
        struct state_column *column = &unpaid->columns.all.at[i];
        enum vote vote = vote_of(unpaid, column);
        if (column->role == ROLE_PAID_OR_CLOSED) {
            column->skipped.total += vote == VOTE_AGAINST;
        } else if (vote == VOTE_AGAINST || vote == VOTE_UNKNOWN ||
                   (is_unnamed && (column->role == ROLE_STATE || vote == VOTE_OPEN))) {
            value_counts_add(&column->skipped, value_in(unpaid, column),
                             &unpaid->reader->invocation->arena);
        }
    }
}

bool unpaid_check_row(struct unpaid *unpaid, bool is_first_row)
{
    struct votes votes = count_votes(unpaid);
    bool has_flag = unpaid->columns.has_flag, has_state = votes.first_state.at != NULL;
    bool is_unnamed = is_first_row && votes.counts[VOTE_NAMED] == 0 && (has_flag || has_state);
    bool is_out = is_unnamed || votes.counts[VOTE_AGAINST] > 0;

    if (is_unnamed && !has_flag) {
        note_first(unpaid, &unpaid->unnamed, votes.first_state);
    }
    if (!is_out) {
        note_doubts(unpaid, &votes, has_state || !is_first_row);
    }
    if (is_out || votes.counts[VOTE_UNKNOWN] > 0) {
        count_causes(unpaid, is_unnamed);
        return false;
    }
    return true;
}
