#include "delivery/sql.h"

#include "base/clock.h"
#include "base/shards.h"
#include "net/sql_text.h"

#define LOCK_WAIT_MS_MIN SECOND_MS /* MySQL has no shorter one. */

/* After this many events in a row meet a lock at their first attempt, the whole shard is assumed to
 * be locked, as it is while its table is altered. */
#define BUSY_EVENTS_OF_A_LOCKED_SHARD 3

/* For this long after a commit, a missing table is taken to be one shard's trouble alone. */
#define KNOWN_UP_MS (10 * SECOND_MS)

#define IN_TARGET(member) offsetof(struct sql_target, member)

const struct setting sql_settings[] = {
    {"statement", IN_TARGET(script.statement), SETTING_TEXT, .required = true,
     .holds = HOLDS_FREE_TEXT},
    {"then", IN_TARGET(script.first_then), SETTING_TEXT, .is_repeatable = true,
     .holds = HOLDS_FREE_TEXT},
    {"dedupe_table", IN_TARGET(script.dedupe_table), .type = SETTING_TEXT},
    {"timezone", IN_TARGET(zone), SETTING_TEXT, .holds = HOLDS_NAMES},
    {"shards", IN_TARGET(shards.list), SETTING_TEXT, .holds = HOLDS_NAMES},
    {"shard_by", IN_TARGET(shards.by), SETTING_TEXT, .holds = HOLDS_NAMES},
    {0},
};

static bool configure_shards(struct sql_target *target, const struct section *section,
                             struct arena *arena, struct error *error)
{
    const struct url *url = &target->target.url;
    bool is_named = sql_script_names_shard(&target->script) || shards_are_named_in(url->path);

    if (!shards_fit_url(url, error)) {
        return settings_blame(section, "url", error->message, error);
    }
    return sql_shards_configure(&target->shards, section, is_named, arena, error);
}

bool sql_configure(struct sql_target *target, const struct section *section, struct arena *arena,
                   struct error *error)
{
    const char *advice = target->zone ? sql_check_zone(target->zone) : NULL;

    if (advice != NULL) {
        return settings_blame(section, "timezone", advice, error);
    }
    if (!sql_script_configure(&target->script, section, target->dialect->is_mysql, arena, error) ||
        !configure_shards(target, section, arena, error)) {
        return false;
    }
    target->lock_wait_ms = MAX(target->target.timeout_ms / 10, LOCK_WAIT_MS_MIN);
    target->group = ARENA_NEW(arena, struct message *, (size_t)target->target.concurrency);
    target->busy_in_a_row = ARENA_NEW(arena, int64_t, target->shards.names.count);
    return true;
}

const char *sql_expand(const struct sql_target *target, const char *text, struct arena *arena)
{
    return shards_expand(text, target->shards.names.at[target->shard], arena);
}

enum sql_result sql_classify(const char *state, const struct sql_state_rule *rules)
{
    while (rules->prefix != NULL && strncmp(state, rules->prefix, strlen(rules->prefix)) != 0) {
        rules++;
    }
    return rules->result;
}

/* Choosing the messages of a transaction */

/* A message's route is 1 more than the index of its shard, with this bit if it must go alone. */
#define ROUTE_ALONE (UINT64_C(1) << 32)

static bool is_sharded(const struct sql_target *target)
{
    return target->shards.names.count > 1;
}

static size_t shard_of(const struct message *message)
{
    return (size_t)(message->route & ~ROUTE_ALONE) - 1;
}

static void fail(const struct sql_target *target, struct message *message,
                 enum attempt_result result, const char *cause)
{
    struct error error;

    error_set(&error, "%s", cause);
    shards_blame(target->shards.names.at[shard_of(message)], &error);
    message_fail(message, result, "%s", error.message);
}

static bool find_route(const struct sql_target *target, struct message *message)
{
    struct error error;
    size_t shard;

    if (!sql_shards_pick(&target->shards, message, &shard, &error)) {
        message_fail(message, ATTEMPT_FAILED, "%s", error.message);
        return false;
    }
    message->route = shard + 1;
    return true;
}

/* An event of a locked shard is put off untried. It comes back as a risky one, whose waits are
 * rationed, and the first to succeed clears the shard. */
static void put_off_if_locked(const struct sql_target *target, struct message *message)
{
    if (is_sharded(target) && !message->is_risky &&
        target->busy_in_a_row[shard_of(message)] >= BUSY_EVENTS_OF_A_LOCKED_SHARD) {
        fail(target, message, ATTEMPT_BUSY, "its last events all met locks");
    }
}

/* The oldest message that has no result, or NULL. Risky ones yield for a while after a wait for a
 * lock, so rows that stay locked take at most half of the time from the others. */
static struct message *choose_first(const struct sql_target *target, struct message **messages,
                                    size_t count)
{
    bool risky_may_go = clock_steady_us() >= target->risky_after_us;
    struct message *risky = NULL;

    for (size_t i = 0; i < count; i++) {
        if (messages[i]->result != ATTEMPT_PENDING) {
            continue;
        }
        if (risky_may_go || !messages[i]->is_risky) {
            return messages[i];
        }
        risky = risky ? risky : messages[i];
    }
    return risky;
}

/* Fill the group with `first` and the messages that may share its commit. Returns how many. */
static size_t gather(struct sql_target *target, const struct message *first,
                     struct message **messages, size_t count)
{
    size_t size = 0, size_max = target->one_at_a_time || first->route & ROUTE_ALONE ? 1 : count;

    target->shard = shard_of(first);
    for (size_t i = 0; i < count && size < size_max; i++) {
        if (messages[i]->route == first->route && messages[i]->is_risky == first->is_risky) {
            target->group[size++] = messages[i];
        }
    }
    return size;
}

/* Running a transaction */

static enum sql_result execute(struct sql_target *target, size_t step,
                               const struct message *message, struct error *error)
{
    struct sql_value values[SQL_PARAMETERS_MAX];
    struct arena arena = {0};
    enum sql_result result =
        sql_statement_bind(&target->script.steps.at[step], message, values, &arena, error)
            ? target->dialect->execute(target, step, values, error)
            : SQL_REFUSED;

    arena_free(&arena);
    return result;
}

static void name_step(const struct sql_script *script, size_t step, struct error *error)
{
    if (step >= script->guard_count) {
        error_set(error, "then %zu: %s", step - script->guard_count + 1, error->message);
    }
}

static enum sql_result prepare_steps(struct sql_target *target, struct error *error)
{
    for (size_t step = 0; step < target->script.steps.count; step++) {
        enum sql_result result = target->dialect->prepare(target, step, error);
        if (result >= SQL_AGAIN) {
            name_step(&target->script, step, error);
            return result;
        }
    }
    return SQL_DONE;
}

static enum sql_result apply(struct sql_target *target, const struct message *message,
                             struct error *error)
{
    const struct sql_script *script = &target->script;

    for (size_t step = 0; step < script->steps.count; step++) {
        enum sql_result result = execute(target, step, message, error);
        if (result >= SQL_AGAIN) {
            name_step(script, step, error);
        }
        if (result >= SQL_AGAIN || (result == SQL_NO_ROWS && step < script->guard_count)) {
            return result;
        }
    }
    return SQL_DONE;
}

/* How a transaction ended, for the group's messages from `first` up to `end`: those that it
 * applied, or those that may have caused its failure. */
struct ending {
    enum sql_result result;
    size_t first, end;
};

/* Apply the group's first `size` messages, or as many as there is time for, and commit. */
static struct ending apply_and_commit(struct sql_target *target, size_t size, struct error *error)
{
    int64_t until_us = clock_steady_us() + target->target.timeout_ms * 1000 / 2;
    size_t done = 0;

    /* A MyISAM table is not rolled back, so each retry of a misspelt `then` would repeat the ones
     * before it. */
    enum sql_result prepared = target->dialect->is_mysql ? prepare_steps(target, error) : SQL_DONE;
    if (prepared != SQL_DONE) {
        return (struct ending){prepared, 0, 1};
    }
    for (; done < size && (done == 0 || clock_steady_us() < until_us); done++) {
        enum sql_result result = apply(target, target->group[done], error);
        if (result >= SQL_AGAIN) {
            return (struct ending){result, done, done + 1};
        }
    }
    return (struct ending){target->dialect->commit(target, error), 0, done};
}

/* A missing table is an outage, unless there are other shards to serve. */
static bool is_outage(const struct sql_target *target, enum sql_result result)
{
    return result == SQL_LOST || (result == SQL_UNFIT && !is_sharded(target));
}

/* With no recent commit every shard may be broken, which the core must be able to see. */
static enum attempt_result broken_shard_result(const struct sql_target *target)
{
    return clock_steady_us() < target->known_up_until_us ? ATTEMPT_REJECTED : ATTEMPT_FAILED;
}

/* A refusal counts against an event only once it has been tried with no other before it. */
static void note_result(struct sql_target *target, struct message *message, struct ending ending,
                        const char *cause)
{
    if (ending.result < SQL_AGAIN) {
        message->result = ATTEMPT_DELIVERED;
        target->busy_in_a_row[target->shard] = 0;
        target->known_up_until_us = clock_steady_us() + KNOWN_UP_MS * 1000;
    } else if (ending.result == SQL_BUSY) {
        fail(target, message, ATTEMPT_BUSY, cause);
        target->busy_in_a_row[target->shard] += !message->is_risky;
    } else if (ending.result == SQL_UNFIT) {
        fail(target, message, broken_shard_result(target), cause);
    } else if (ending.result == SQL_REFUSED && ending.end == 1) {
        fail(target, message, ATTEMPT_FAILED, cause);
    } else {
        message->route |= ROUTE_ALONE;
    }
}

/* Run one transaction on the group's first `*size` messages, and leave in `*size` how many were
 * rolled back through no fault of theirs. False if the connection must be closed. */
static bool transact(struct sql_target *target, size_t *size, struct error *error)
{
    int64_t began_us = clock_steady_us();
    struct ending ending = {target->dialect->begin(target, error), 0, *size};
    bool has_begun = ending.result < SQL_AGAIN;

    ending = has_begun ? apply_and_commit(target, *size, error) : ending;
    if (is_outage(target, ending.result)) {
        return false;
    }
    if (ending.result == SQL_BUSY) {
        target->risky_after_us = 2 * clock_steady_us() - began_us;
    }
    for (size_t i = ending.first; i < ending.end; i++) {
        note_result(target, target->group[i], ending, error->message);
    }
    *size = ending.first;
    return !has_begun || ending.result < SQL_AGAIN || target->dialect->roll_back(target);
}

/* One call serves one group, so that its results are reported while the next is applied. */
bool sql_deliver(struct target *target, struct message **messages, size_t count,
                 struct error *error)
{
    struct sql_target *sql = (struct sql_target *)target;
    int64_t until_us = clock_steady_us() + target->timeout_ms * 1000;

    for (size_t i = 0; i < count; i++) {
        if (messages[i]->route != 0 || find_route(sql, messages[i])) {
            put_off_if_locked(sql, messages[i]);
        }
    }
    const struct message *first = choose_first(sql, messages, count);
    size_t size = first ? gather(sql, first, messages, count) : 0;
    bool is_connected = true;

    while (is_connected && size > 0 && clock_steady_us() < until_us) {
        is_connected = transact(sql, &size, error);
    }
    return is_connected;
}

bool sql_check(struct target *target, struct error *error)
{
    struct sql_target *sql = (struct sql_target *)target;

    for (sql->shard = 0; sql->shard < sql->shards.names.count; sql->shard++) {
        if (sql->dialect->begin(sql, error) != SQL_DONE || prepare_steps(sql, error) != SQL_DONE) {
            return shards_blame(sql->shards.names.at[sql->shard], error);
        }
        if (!sql->dialect->roll_back(sql)) {
            return error_set(error, "the connection was lost");
        }
    }
    return true;
}
