/* Simulated buyers. Most rush in at the start. When one's turn comes, which it learns from the
 * event log, it pays, cancels, walks away, or pays too late. */
#ifndef LAPSE_CLI_DEMO_CROWD_H
#define LAPSE_CLI_DEMO_CROWD_H

#include "base/random.h"
#include "cli/demo/shop.h"

#define CROWD_PREFIX "crowd-" /* Of its orders' ids. */

struct crowd {
    struct shop *shop;
    struct buyer *buyers;
    struct random random;
    int64_t last_event;

    /* What the buyers were told, for the report to compare with what the server holds. */
    int64_t arrived, turned_away, paid, paid_too_late;
};

/* How many of so many buyers want the ample item. */
int64_t crowd_share_of_ample(int64_t buyers);

void crowd_start(struct crowd *crowd, struct shop *shop, int64_t now_ms);
void crowd_free(struct crowd *crowd);

/* Let those act whose time has come. Times are the steady clock's. */
void crowd_step(struct crowd *crowd, int64_t now_ms);

#endif
