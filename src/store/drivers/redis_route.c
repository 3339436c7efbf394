#include "store/drivers/redis_route.h"

#include <uv.h>

#include "base/clock.h"

#define REDIRECTS_MAX   8 /* For one command. */
#define TRY_AGAIN_IN_MS 10

/* Addresses */

static bool set_address(struct route_address *address, struct text host, struct text port)
{
    int64_t number = REDIS_PORT;

    if (host.size == 0 || host.size > ROUTE_HOST_BYTES_MAX ||
        (port.at != NULL && (!text_to_integer(port, &number) || number < 1 || number > 65535))) {
        return false;
    }
    *address = (struct route_address){.port = (int)number};
    memcpy(address->host, host.at, host.size);
    return true;
}

/* HOST:PORT as a cluster writes it: IPv6 without brackets, and no host for "the same as mine". */
static bool read_address(const struct redis_route *route, struct text text,
                         struct route_address *address)
{
    const char *colon = text.size > 0 ? memrchr(text.at, ':', text.size) : NULL;

    if (colon == NULL) {
        return false;
    }
    struct text host = {text.at, (size_t)(colon - text.at)};
    return set_address(address, host.size > 0 ? host : text_of(route->at.host),
                       text_after(text, host.size + 1));
}

bool route_configure(struct redis_route *route, struct shared *shared, struct error *error)
{
    route->shared = shared;
    route->is_cluster = strstr(shared->url.scheme, "+cluster") != NULL;
    for (struct text rest = text_of(shared->url.hosts); rest.at != NULL; route->given_count++) {
        struct text port, host = url_split_host(text_split(&rest, ','), &port);
        if (route->given_count == (route->is_cluster ? ROUTE_SEEDS_MAX : 1)) {
            return error_set(error, "may name one server, or up to %d with redis+cluster://",
                             ROUTE_SEEDS_MAX);
        }
        if (!set_address(&route->seeds[route->given_count], host, port)) {
            return error_set(error, "must have a host for each server, and a port from 1 to 65535 "
                                    "if any");
        }
    }
    route->seed_count = route->given_count;
    return !route->is_cluster || shared->url.path[0] == '\0' ||
           error_set(error, "must have no path: a cluster has only one database");
}

/* Durability checks */

static bool has_line(struct text info, const char *start)
{
    for (struct text rest = info; rest.at != NULL;) {
        struct text line = text_split(&rest, '\n');
        if (text_take(&line, text_of(start))) {
            return true;
        }
    }
    return false;
}

/* Policies that start with "volatile" evict only keys that expire, and none of ours does. */
static const char *risk_in_info(struct text info)
{
    if (has_line(info, "maxmemory_policy:allkeys")) {
        return "its maxmemory-policy evicts any key, where noeviction is needed";
    }
    return has_line(info, "aof_enabled:1") ? NULL : "appendonly is off";
}

static const char *risk_in_setting(const redisReply *reply, const char *wanted, const char *risk)
{
    if (reply->type != REDIS_REPLY_ARRAY || reply->elements != 2) {
        return "its user may not run CONFIG GET (+config|get in its ACL), so lapse cannot see that "
               "appendfsync is always";
    }
    return text_equal(redis_text(reply->element[1]), text_of(wanted)) ? NULL : risk;
}

static bool check_mode(struct redis_route *route, struct text info, struct error *error)
{
    route->shared->store.misconfigured = has_line(info, "cluster_enabled:1") != route->is_cluster;
    return !route->shared->store.misconfigured ||
           error_set(error, route->is_cluster ? "it is not a cluster: use redis://"
                                              : "it is a cluster: use redis+cluster://");
}

/* A command is denied by an ACL, or by being renamed. */
static bool is_denial(const redisReply *reply)
{
    struct text message = redis_text(reply);

    return text_take(&message, TEXT("NOPERM")) || text_take(&message, TEXT("ERR unknown command"));
}

static const redisReply *ask_for_info(struct redis_route *route, struct error *error)
{
    REDIS_QUEUE(&route->redis, TEXT("INFO"));
    const redisReply *reply = redis_success(&route->redis, error);

    if (reply == NULL && route->redis.reply != NULL && is_denial(route->redis.reply)) {
        route->shared->store.misconfigured = true;
        error_set(error, "its user may not run INFO, by which lapse checks that the server keeps "
                         "what it is given: allow that with ACL SETUSER NAME +info +config|get");
    }
    return reply && redis_check_not_sentinel(&route->redis, redis_text(reply), error) ? reply
                                                                                      : NULL;
}

static bool check_server(struct redis_route *route, struct error *error)
{
    static const char *const needs[][3] = {
        {"appendfsync", "always", "appendfsync is not always"},
        {"no-appendfsync-on-rewrite", "no", "no-appendfsync-on-rewrite is on"},
    };

    const redisReply *reply = ask_for_info(route, error);
    if (reply == NULL || !check_mode(route, redis_text(reply), error)) {
        return false;
    }
    if (has_line(redis_text(reply), "loading:1")) {
        return error_set(error, "it is loading its data");
    }
    const char *risk = risk_in_info(redis_text(reply));
    for (size_t i = 0; i < COUNT_OF(needs) && risk == NULL; i++) {
        REDIS_QUEUE(&route->redis, TEXT("CONFIG"), TEXT("GET"), text_of(needs[i][0]));
        reply = redis_reply(&route->redis, error);
        if (reply == NULL) {
            return false;
        }
        risk = risk_in_setting(reply, needs[i][1], needs[i][2]);
    }
    return shared_check_durability(route->shared, risk, error);
}

/* Connecting */

void route_disconnect(struct redis_route *route)
{
    if (route->redis.reader != NULL) {
        redis_close(&route->redis);
    }
    route->asking = false;
}

bool route_move(struct redis_route *route, const struct route_address *to, struct error *error)
{
    struct url url = route->shared->url;

    route_disconnect(route);
    route->at = *to;
    url.host = route->at.host;
    url.port = route->at.port;
    bool moved = redis_open(&route->redis, &url, route->shared->options.timeout_ms, error) &&
                 check_server(route, error);
    route->shared->store.misconfigured |= route->redis.is_sentinel;
    return moved;
}

/* A line of CLUSTER NODES has an id, HOST:PORT@BUS, six more fields, and then the node's slots. */
static bool list_nodes(struct redis_route *route, bool with_slots, route_address_vector *nodes,
                       struct error *error)
{
    REDIS_QUEUE(&route->redis, TEXT("CLUSTER"), TEXT("NODES"));
    const redisReply *reply = redis_success(&route->redis, error);

    for (struct text rest = reply ? redis_text(reply) : TEXT_ABSENT; rest.size > 0;) {
        struct text line = text_split(&rest, '\n'), fields[8] = {0};
        struct route_address address;
        for (size_t i = 0; i < COUNT_OF(fields) && line.at != NULL; i++) {
            fields[i] = text_split(&line, ' ');
        }
        bool readable =
            fields[1].at != NULL && read_address(route, text_split(&fields[1], '@'), &address);
        if (with_slots && line.size > 0 && !readable) {
            return error_set(error, "the cluster has no address for one of its masters");
        }
        if (readable && (!with_slots || line.size > 0)) {
            *ARENA_PUSH(route->shared->arena, *nodes) = address;
        }
    }
    return reply != NULL;
}

/* So that the cluster is still found when the servers that the URL names are down. */
static bool learn_seeds(struct redis_route *route, struct error *error)
{
    route_address_vector nodes = {0};

    if (!list_nodes(route, false, &nodes, error)) {
        return false;
    }
    route->seed_count = route->given_count;
    for (size_t i = 0; i < nodes.count && route->seed_count < ROUTE_SEEDS_MAX; i++) {
        route->seeds[route->seed_count++] = nodes.at[i];
    }
    return true;
}

bool route_connect(struct redis_route *route, struct error *error)
{
    int64_t give_up_at_us = clock_steady_us() + 2 * route->shared->options.timeout_ms * 1000;

    for (size_t tried = 0; tried < route->seed_count; tried++) {
        if (route_move(route, &route->seeds[route->next_seed++ % route->seed_count], error) &&
            (!route->is_cluster || learn_seeds(route, error))) {
            return true;
        }
        if (route->shared->store.misconfigured || clock_steady_us() >= give_up_at_us) {
            break;
        }
    }
    return false;
}

bool route_masters(struct redis_route *route, route_address_vector *masters, struct error *error)
{
    if (route->is_cluster) {
        return list_nodes(route, true, masters, error);
    }
    *ARENA_PUSH(route->shared->arena, *masters) = route->at;
    return true;
}

/* Commands */

static const redisReply *call_here(struct redis_route *route, const text_vector *args,
                                   struct error *error)
{
    if (route->asking) {
        REDIS_QUEUE(&route->redis, TEXT("ASKING"));
    }
    redis_queue(&route->redis, args->at, args->count);
    if (route->asking && redis_success(&route->redis, error) == NULL) {
        return NULL;
    }
    return redis_reply(&route->redis, error);
}

/* `target` is the rest of a MOVED or an ASK: the slot, and where to go. */
static bool follow(struct redis_route *route, struct text target, bool asking, struct error *error)
{
    struct route_address address;

    text_split(&target, ' ');
    if (!read_address(route, target, &address)) {
        return error_set(error, "the cluster redirects to an address that cannot be read");
    }
    bool moved = route_move(route, &address, error);
    route->asking = asking;
    return moved;
}

/* A command that is redirected or put off has not been run, so it is safe to send again. */
const redisReply *route_call(struct redis_route *route, const text_vector *args,
                             struct error *error)
{
    int64_t give_up_at_us = clock_steady_us() + route->shared->options.timeout_ms * 1000;

    for (int redirects = 0;;) {
        const redisReply *reply = call_here(route, args, error);
        if (reply == NULL || reply->type != REDIS_REPLY_ERROR) {
            return reply;
        }
        struct text rest = redis_text(reply), code = text_split(&rest, ' ');
        bool asked = text_equal(code, TEXT("ASK"));
        error_set(error, "Redis says: %s", reply->str);
        if (text_equal(code, TEXT("TRYAGAIN")) && clock_steady_us() < give_up_at_us) {
            route->asking = false;
            redirects = 0;
            uv_sleep(TRY_AGAIN_IN_MS);
        } else if (!route->is_cluster || !(asked || text_equal(code, TEXT("MOVED"))) ||
                   redirects++ == REDIRECTS_MAX || !follow(route, rest, asked, error)) {
            return NULL;
        }
    }
}
