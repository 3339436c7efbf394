#include "teller.h"

#include "audit.h"
#include "bank.h"
#include "node.h"

/* One call to the bank. It can outlive its leased op, and its node. */
struct trip {
    struct teller *teller;
    int64_t life;
    struct leased_op *leased;
    struct provider_request request;
    bool answer_is_lost;
    struct provider_result result;
};

static void reach_bank(struct sim *sim, void *subject)
{
    struct trip *trip = subject;
    struct provider_result result = bank_serve(sim, &trip->request);

    sim_note(sim, trip->request.trade_id);
    sim_trace(sim, "bank: errand %d for %.*s %.*s: finding %d", trip->request.kind,
              TEXT_ARGS(trip->request.trade_id), TEXT_ARGS(trip->request.reference), result.kind);
    if (!trip->answer_is_lost) {
        trip->result = result;
    }
}

static void land(struct sim *sim, void *subject)
{
    struct trip *trip = subject;
    struct node *node = trip->teller->node;

    (void)sim;
    if (node->up && node->life == trip->life) {
        trip->leased->report.result = trip->result;
        list_remove(&trip->leased->link);
        list_append(&trip->teller->consumer.finished, &trip->leased->link);
        node_wake(node);
    }
}

static void launch(struct teller *teller, struct leased_op *leased)
{
    struct sim *sim = teller->node->sim;
    struct trip *trip = ARENA_NEW(&sim->arena, struct trip, 1);
    int64_t timeout_ms = teller->consumer.provider->timeout_ms;
    int64_t there_ms = sim_between(sim, 1, timeout_ms / 2), back_ms = sim_between(sim, 1, there_ms);

    *trip = (struct trip){teller, teller->node->life, leased, .request = leased->request};
    trip->request.trade_id = arena_copy(&sim->arena, leased->request.trade_id);
    trip->request.reference = arena_copy(&sim->arena, leased->request.reference);
    list_append(&teller->flying, &leased->link);
    if (leased->request.kind == OP_REVERSE) {
        audit_may_reverse(sim->audit, trip->request.trade_id);
    }
    if (!sim_fault(sim, FAULT_PROVIDER)) {
        sim_after(sim, there_ms, reach_bank, trip);
        sim_after(sim, there_ms + back_ms, land, trip);
        return;
    }
    /* It never arrives, or its answer does not, or it arrives long after it was given up. */
    trip->answer_is_lost = true;
    trip->result.kind = sim_one_in(sim, 4) ? RESULT_BUSY : RESULT_UNKNOWN;
    if (!sim_one_in(sim, 3)) {
        sim_after(sim, sim_one_in(sim, 2) ? there_ms : sim_between(sim, 1, BANK_DELAY_MS_MAX),
                  reach_bank, trip);
    }
    sim_after(sim, timeout_ms, land, trip);
}

void teller_receive(struct teller *teller, const struct job *job)
{
    op_consumer_receive(&teller->consumer, job, teller->queues);
    for (enum op_lane lane = 0; lane < OP_LANE_COUNT; lane++) {
        for (struct list *link; (link = list_take(&teller->queues[lane])) != NULL;) {
            teller->room[lane]++;
            launch(teller, leased_op_of(link));
        }
        REQUIRE(teller->consumer.taking || teller->room[lane] == teller->room_max,
                "P8: a desk has lost count of its errands");
    }
}

void teller_work(struct teller *teller)
{
    op_consumer_prepare(&teller->consumer, true, &teller->node->inbox);
}

void teller_start(struct teller *teller, struct node *node, size_t provider)
{
    teller->node = node;
    teller->room_max = sim_between(node->sim, 1, 4);
    list_init(&teller->flying);
    for (enum op_lane lane = 0; lane < OP_LANE_COUNT; lane++) {
        list_init(&teller->queues[lane]);
        atomic_init(&teller->room[lane], teller->room_max);
    }
    op_consumer_init(&teller->consumer, bank_provider(node->sim, provider), 0, &teller->mailbox,
                     teller->room);
}

void teller_stop(struct teller *teller)
{
    list_splice(&teller->flying, &teller->consumer.taken);
    list_splice(&teller->flying, &teller->consumer.finished);
    list_splice(&teller->flying, &teller->consumer.reported);
    for (struct list *link; (link = list_take(&teller->flying)) != NULL;) {
        leased_op_free(leased_op_of(link));
    }
}
