#include "server/preflight.h"

#include "server/stores.h"
#include "store/rocksdb.h"

/* A subscription that cannot be made would fail every batch of a namespace that is in use. */
static bool check_subscriptions(const struct node_settings *settings, struct space_report report,
                                struct error *error)
{
    size_t count = report.subscription_count;

    for (size_t i = 0; i < settings->subscriptions.count; i++) {
        struct text name = settings->subscriptions.at[i].name;
        if (report_find(&report, name) != NULL) {
            continue;
        }
        if (!id_is_addressable(name)) {
            return error_set(error, "a subscription's name cannot be \".\" or \"..\"");
        }
        count++;
    }
    return count <= SUBSCRIPTIONS_MAX ||
           error_set(error,
                     "it would have more than %d subscriptions. Those that are no longer "
                     "configured count until they are deleted.",
                     SUBSCRIPTIONS_MAX);
}

/* A new password or a new host is the same data. Anything else would start the namespace empty or
 * from an old copy, and sell its stock again. */
static bool check_move(const char *from, const char *to, struct text name, int64_t events_seen,
                       struct error *error)
{
    bool are_databases = !rocksdb_is_location(from) && !rocksdb_is_location(to);
    int64_t events_there = ABSENT;

    if (are_databases && !stores_probe(to, name, &events_there, error)) {
        return false;
    }
    return (events_there != ABSENT && events_there >= events_seen) ||
           error_set(error, "its new store must be a database that has all of its data. To move "
                            "that, stop the server and run `lapse migrate`.");
}

static bool check_space(const struct config *fresh, size_t index, const struct config *running,
                        struct engine *engine, struct error *error)
{
    const struct space_settings *space = &fresh->spaces.at[index];
    const char *location = fresh->locations.at[index];
    size_t earlier = api_space_index(&running->api, space->name);

    if (earlier == running->spaces.count) {
        return rocksdb_is_location(location) ||
               stores_probe(location, space->name, &(int64_t){0}, error);
    }
    struct space_report report = engine_report(engine, earlier);
    return check_subscriptions(&space->node.settings, report, error) &&
           (earlier == index || check_move(running->locations.at[earlier], location, space->name,
                                           report.head.totals.events_made, error));
}

bool preflight_check(const struct config *fresh, const struct config *running,
                     struct engine *engine, struct error *error)
{
    for (size_t i = 0; i < fresh->spaces.count; i++) {
        if (api_has_space(&fresh->api, i) && !check_space(fresh, i, running, engine, error)) {
            return error_set(error, "namespace %.*s: %s", TEXT_ARGS(fresh->spaces.at[i].name),
                             error->message);
        }
    }
    return true;
}
