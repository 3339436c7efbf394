#include "cli/import/state_columns.h"

#include "cli/import/heading_kind.h"
#include "cli/import/order_fields.h"
#include "cli/import/vocabulary.h"

static struct named_state read_named_state(struct text entry, struct cells titles)
{
    struct text value = entry, heading = text_split(&value, '=');

    for (size_t i = 0; value.at != NULL && i < titles.count; i++) {
        if (vocabulary_reads_as(heading, titles.at[i])) {
            return (struct named_state){text_trim(value), i};
        }
    }
    return (struct named_state){entry, NO_COLUMN};
}

static void read_flag(struct state_columns *columns, const struct row_reader *reader)
{
    struct text flag = invocation_value(reader->invocation, "--state");

    columns->has_flag = flag.at != NULL;
    for (struct text rest = text_or(flag, TEXT("pending")); rest.at != NULL;) {
        struct named_state named =
            read_named_state(text_trim(text_split(&rest, ',')), reader->titles);
        *ARENA_PUSH(&reader->invocation->arena, columns->named) = named;
    }
}

/* What the user has said about a column outweighs its heading. */
static enum heading_kind overrule(enum heading_kind kind, size_t column,
                                  const struct state_columns *columns,
                                  const struct headings *headings)
{
    for (size_t i = 0; i < columns->named.count; i++) {
        if (columns->named.at[i].column == column) {
            return HEADING_STATE;
        }
    }
    for (size_t field = CLOSED_AT + 1; field-- > 0;) {
        if (headings->found[field].column != column) {
            continue;
        }
        if (field >= STATE) {
            return field == STATE     ? HEADING_STATE
                   : field == PAID_AT ? HEADING_PAID
                                      : HEADING_CLOSED;
        }
        /* A column named Shipping may as well say "shipped". */
        if (field == EXPIRES_AT || (kind == HEADING_UNKNOWN && field < CHARGES) ||
            (field != CREATED_AT && headings_is_chosen(headings, field))) {
            return HEADING_IRRELEVANT;
        }
    }
    return kind;
}

/* Once the user has said where the state is, or that there is none, nothing more is asked. */
static enum role role_beside_choice(enum heading_kind kind, size_t column,
                                    const struct headings *headings)
{
    if (column == headings->found[STATE].column) {
        return ROLE_STATE;
    }
    if (headings_is_ignored(headings, STATE)) {
        return ROLE_NONE;
    }
    if (kind == HEADING_PAID_FLAG) {
        return headings_is_ignored(headings, PAID_AT) ? ROLE_NONE : ROLE_PAID_OR_CLOSED;
    }
    return kind == HEADING_STATE || kind == HEADING_STATE_OR_PLACE ? ROLE_SECOND_STATE : ROLE_NONE;
}

static enum role role_of(enum heading_kind kind, size_t column, const struct state_columns *columns,
                         const struct headings *headings)
{
    if (kind == HEADING_PAID || kind == HEADING_CLOSED) {
        return headings_is_ignored(headings, kind == HEADING_PAID ? PAID_AT : CLOSED_AT)
                   ? ROLE_NONE
                   : ROLE_PAID_OR_CLOSED;
    }
    if (headings_is_chosen(headings, STATE)) {
        return role_beside_choice(kind, column, headings);
    }
    switch (kind) {
    case HEADING_STATE:
        return ROLE_STATE;
    case HEADING_STATE_OR_PLACE:
        return ROLE_STATE_OR_PLACE;
    case HEADING_OTHER_STATE:
        return columns->state_count > 0 ? ROLE_UNKNOWN : ROLE_STATE;
    case HEADING_PAID_FLAG:
        return columns->state_count > 0 ? role_beside_choice(kind, column, headings) : ROLE_STATE;
    case HEADING_PAYMENT_DETAIL:
        return columns->has_paid_time ? ROLE_UNKNOWN : ROLE_PAYMENT_DETAIL;
    case HEADING_AFTER_PAYMENT:
        return ROLE_AFTER_PAYMENT;
    case HEADING_UNKNOWN:
        return ROLE_UNKNOWN;
    default:
        return ROLE_NONE;
    }
}

bool state_columns_find(struct state_columns *columns, const struct row_reader *reader,
                        struct error *error)
{
    const struct headings *headings = &reader->headings;
    struct arena *arena = &reader->invocation->arena;
    enum heading_kind *kinds = heading_kinds(reader->titles, arena);
    bool has_state = false;

    read_flag(columns, reader);
    for (size_t i = 0; i < reader->titles.count; i++) {
        kinds[i] = overrule(kinds[i], i, columns, headings);
        columns->state_count += kinds[i] == HEADING_STATE;
        columns->has_address |= kinds[i] == HEADING_ADDRESS;
        columns->has_paid_time |=
            kinds[i] == HEADING_PAID && !headings_is_ignored(headings, PAID_AT);
    }
    for (size_t i = 0; i < reader->titles.count; i++) {
        enum role role = role_of(kinds[i], i, columns, headings);
        has_state |= role_is_state(role);
        if (role != ROLE_NONE) {
            *ARENA_PUSH(arena, columns->all) =
                (struct state_column){i, reader->titles.at[i], .role = role};
        }
    }
    return has_state || !columns->has_flag ||
           headings_fail_missing(&headings->at[STATE], reader->titles, error);
}

void state_columns_say(const struct state_columns *columns)
{
    struct buffer list = {0};

    for (size_t i = 0; i < columns->all.count; i++) {
        const struct state_column *column = &columns->all.at[i];
        if (role_decides(column->role)) {
            buffer_format(&list, "%s\"%s\"", list.size > 0 ? ", " : "", column->heading.at);
        }
    }
    if (list.size > 0) {
        terminal_say("Telling the unpaid orders by %.*s.", TEXT_ARGS(buffer_text(&list)));
    } else {
        terminal_say("No column is read as a state, so every order counts as unpaid.");
    }
    buffer_free(&list);
}
