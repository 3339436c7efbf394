/* One seeded run: nodes of the real engine on one store, a world that uses them, faults, and an
 * audit. Every choice is drawn from one generator and every clock is ours, so a seed replays.
 *
 * A run is a storm, in which requests and faults arrive, and then a calm, in which all that was
 * started has to finish and be pruned.
 *
 * C leaves open the order of a call's arguments and of an initializer's fields. No two of those may
 * each draw a random number, or a seed would mean something else under another compiler. */
#ifndef LAPSE_SIM_SIM_H
#define LAPSE_SIM_SIM_H

#include "base/arena.h"
#include "base/clock.h"
#include "base/random.h"
#include "base/wheel.h"
#include "core/order/lifecycle.h"
#include "core/settlement/payment.h"
#include "core/settlement/trade_open.h"
#include "core/settlement/trade_provider.h"
#include "core/stock/stock.h"
#include "core/txn/record.h"

#define NODES_MAX     3
#define PROVIDERS     2
#define SUBSCRIPTIONS 2
#define SKUS          3
#define SALES         2
#define BUYERS        8
#define ORDERS_MAX    150
#define TASKS_MAX     30

#define CLOCK_ERROR_MS_MAX (8 * SECOND_MS)

/* clang-format off */
#define FAULTS(X) \
    X(CRASH,         "crashes") \
    X(FREEZE,        "frozen nodes") \
    X(CLOCK_STEP,    "clock steps") \
    X(CLOCK_GLITCH,  "clocks that are hours off for a moment") \
    X(DISAGREEMENT,  "nodes started with narrower settings") \
    X(NO_PROVIDER,   "nodes started without a provider") \
    X(RESTORE,       "graces after a restore") \
    X(LAG,           "lagging sweeps") \
    X(STORE_ERROR,   "failed reads") \
    X(DOUBT,         "commits of unknown outcome") \
    X(POWER_LOSS,    "power losses at the store") \
    X(LOST_REPLY,    "lost replies") \
    X(REPEAT,        "repeated requests and notices") \
    X(LOST_NOTICE,   "lost notices") \
    X(PROVIDER,      "failed provider calls") \
    X(CONSUMER,      "failed deliveries") \
    X(POISON,        "receivers that fail every expiry")

/* What a run is for. If one of these stops coming up, the workload has drifted from the rules. */
#define SIGHTS(X) \
    X(COMMIT,        "durable commits") \
    X(FENCED,        "commits refused for their token") \
    X(UNDONE,        "visible commits undone") \
    X(REPLY,         "replies checked") \
    X(EVENT,         "events") \
    X(TURN,          "turns in a queue") \
    X(REVIVAL,       "expired orders paid") \
    X(PROVIDER_PAID, "payments at a provider") \
    X(PAID_AFTER_CLOSE, "payments of a closed trade") \
    X(REFUNDED,      "refunds at a provider") \
    X(RETRIED,       "retried refunds that a provider then paid") \
    X(NEW_REFERENCE, "retries under a new number") \
    X(STALLED,       "stalled refunds") \
    X(STOPPED,       "refunds stopped") \
    X(WRITTEN_OFF,   "refunds written off") \
    X(OVERTURNED,    "refunds paid after they were stopped") \
    X(ORPHANED,      "refunds failed for want of their provider") \
    X(SHARED_ID,     "provider's payments whose id the shop had used") \
    X(UNSCANNED,     "orders paid through a code that was given up") \
    X(PRICE_MISSING, "orders refused for a missing price") \
    X(REVERSED,      "payments reversed") \
    X(STRAY,         "payments for a pruned trade") \
    X(DEAD_LETTER,   "dead letters") \
    X(SET_ASIDE,     "commits with a stream set aside") \
    X(POISON_BURIED, "poison events buried") \
    X(PROTECTED,     "orders kept by a restore's grace")
/* clang-format on */

enum fault {
#define X(name, words) FAULT_##name,
    FAULTS(X)
#undef X
    FAULT_COUNT
};

enum sight {
#define X(name, words) SIGHT_##name,
    SIGHTS(X)
#undef X
    SIGHT_COUNT
};

struct tally {
    int64_t faults[FAULT_COUNT], sights[SIGHT_COUNT];
};

/* What the seed decides before the run. Each fault is left out of some runs, because one that is
 * always on hides the bugs that only show without it. */
struct plan {
    int64_t nodes, subscriptions;
    int64_t storm_ms, retention_ms, paid_retention_ms;
    int64_t clock_step_delay_ms, restore_grace_ms, max_attempts;
    int64_t hold_ms, close_limit_ms, limit_per_buyer;
    bool keeps_on_failure;
    int64_t per_mille[FAULT_COUNT];
};

struct sim {
    uint64_t seed;
    struct plan plan;
    struct random random;
    struct arena arena; /* Whatever lasts as long as the run. */
    struct wheel wheel; /* Its time is the true time since the run began. */
    bool calm, tracing;
    bool lacked_provider; /* Node 0 has run without the last one. */
    bool poisoned;        /* The pushed subscription's receiver fails every expiry. */
    uint64_t history;     /* A hash of all that has happened. */
    struct tally *tally;

    struct node *nodes;
    struct node *running; /* Whose clock clock_steady_us() reads. */
    struct vault *vault;
    struct audit *audit;
    struct crowd *crowd;
    struct bank *bank;
    struct list calls; /* That are on their way, or at a node. */
};

/* Returns the hash of the history. A broken promise ends the process instead. */
uint64_t sim_run(uint64_t seed, bool tracing, struct tally *tally);

/* Let the world go on for a while. A node that is frozen in a batch calls this from inside it. */
void sim_pass(struct sim *sim, int64_t duration_ms);

/* Call `act` later. */
void sim_after(struct sim *sim, int64_t delay_ms, void (*act)(struct sim *sim, void *subject),
               void *subject);

/* Whether the fault happens at this chance. In the calm, none does. */
bool sim_fault(struct sim *sim, enum fault fault);

/* Add to the history. */
void sim_note(struct sim *sim, struct text bytes);
void sim_trace(const struct sim *sim, const char *format, ...) PRINTF_LIKE(2, 3);

_Noreturn void sim_fail(const char *format, ...) PRINTF_LIKE(1, 2);

#define REQUIRE(condition, ...) ((condition) ? (void)0 : sim_fail(__VA_ARGS__))

/* An id is a letter and a number. */
struct text sim_id(struct sim *sim, char letter, int64_t number);
int64_t sim_number(struct text id);

/* The true time of day. */
static inline int64_t sim_wall_ms(const struct sim *sim)
{
    return INT64_C(1790000000000) + sim->wheel.now_ms;
}

static inline int64_t sim_between(struct sim *sim, int64_t low, int64_t high)
{
    return random_between(&sim->random, low, high);
}

static inline int64_t sim_below(struct sim *sim, int64_t count)
{
    return sim_between(sim, 0, count - 1);
}

static inline bool sim_one_in(struct sim *sim, int64_t count)
{
    return sim_below(sim, count) == 0;
}

static inline void sim_saw(struct sim *sim, enum sight sight)
{
    sim->tally->sights[sight]++;
}

#endif
