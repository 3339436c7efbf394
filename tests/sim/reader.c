#include "reader.h"

#include "node.h"

#define START_GAP_MS 300

/* Where a node keeps its reader of one source. */
struct post {
    const struct reader_type *type;
    struct node *node;
    struct reader *reader;
};

bool reader_is_alive(const struct reader *reader)
{
    return !reader->has_stopped && node_runs_as(reader->node, reader->incarnation);
}

bool reader_reaches_database(struct reader *reader)
{
    struct source_claim *claim = &reader->claim;

    claim->failing =
        reader->sim->database == DATABASE_DOWN || sim_fault(reader->sim, FAULT_DATABASE);
    claim->is_yielding = claim->failing;
    claim->error = claim->failing ? TEXT("the database is down") : TEXT_ABSENT;
    return !claim->failing;
}

struct call *reader_call(struct reader *reader, const struct call_type *type, const void *input,
                         size_t input_size)
{
    struct call *call = call_make(reader->sim, type, reader->claim.name, input, input_size);

    call->home = reader->node;
    call->home_incarnation = reader->incarnation;
    return call;
}

/* The lease */

static struct reader *reader_of(const struct call *call)
{
    return ((const struct post *)call->input)->reader;
}

static enum outcome decide_claim(struct call *call, struct batch *batch)
{
    return reader_of(call)->type->claim(reader_of(call), &batch->txn);
}

static void check_claim(struct call *call)
{
    const struct reader *reader = reader_of(call);
    const struct source_record *stored = reader->type->stored(call->sim->audit);

    REQUIRE(reader->claim.is_held ==
                (stored != NULL && text_equal(stored->holder, reader->claim.holder)),
            "%.*s is wrong about whether it has the lease", TEXT_ARGS(reader->claim.holder));
}

static void read_and_claim_again(struct call *call)
{
    struct reader *reader = reader_of(call);
    struct sim *sim = call->sim;

    reader->has_stopped = reader->claim.is_stopping;
    if (reader->has_stopped) {
        return;
    }
    reader->claimed_at_ms = call->decided_at_ms;
    if (reader->claim.is_held) {
        reader->type->read(reader);
    }
    reader->claim.is_stopping = sim->has_removed_sources || sim_fault(sim, FAULT_RELOAD);
    call_again(call, sim_between(sim, 100, SECOND_MS));
}

static void start_reader(struct sim *sim, struct post *post)
{
    static const struct call_type claim_call = {
        "claim",        decide_claim,   .check = check_claim, .then = read_and_claim_again,
        .urgent = true, .endless = true};
    struct reader *reader = post->reader = arena_alloc(&sim->arena, post->type->size);

    *reader = (struct reader){post->type, sim, post->node, .incarnation = post->node->incarnation};
    reader->claim = (struct source_claim){
        text_of(post->type->name), sim_id(sim, 'h', sim->readers_made++),
        sim_id(sim, 'n', post->node->number), .is_alone = sim->plan.nodes == 1};
    reader_call(reader, &claim_call, post, sizeof *post);
}

static void keep_post(struct sim *sim, void *subject)
{
    struct post *post = subject;

    if (sim->has_removed_sources) {
        return;
    }
    if (post->node->up && (post->reader == NULL || !reader_is_alive(post->reader))) {
        start_reader(sim, post);
    }
    sim_after(sim, START_GAP_MS, keep_post, post);
}

void readers_start(struct sim *sim, const struct reader_type *type)
{
    for (int64_t i = 0; i < sim->plan.nodes; i++) {
        struct post *post = ARENA_NEW(&sim->arena, struct post, 1);
        *post = (struct post){type, .node = &sim->nodes[i]};
        sim_after(sim, sim_between(sim, 1, START_GAP_MS), keep_post, post);
    }
}
