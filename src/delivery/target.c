#include "delivery/target.h"

#include "base/parts.h"

static const struct {
    const char *schemes[3];
    const char *part;
    const struct target_driver *driver;
} targets[] = {
    {{"http", "https"}, "WEBHOOK", IF_BUILT(LAPSE_WITH_WEBHOOK, &webhook_driver)},
    {{"amqp", "amqps"}, "AMQP", IF_BUILT(LAPSE_WITH_AMQP, &amqp_driver)},
    {{"stomp", "stomps"}, "STOMP", IF_BUILT(LAPSE_WITH_STOMP, &stomp_driver)},
    {{"kafka"}, "KAFKA", IF_BUILT(LAPSE_WITH_KAFKA, &kafka_driver)},
    {{"rocketmq"}, "ROCKETMQ", IF_BUILT(LAPSE_WITH_ROCKETMQ, &rocketmq_driver)},
    {{"redis"}, "REDIS", IF_BUILT(LAPSE_WITH_REDIS, &redis_driver)},
    {{"mysql", "mariadb"}, "MYSQL", IF_BUILT(LAPSE_WITH_MYSQL, &mysql_driver)},
    {{"postgres", "postgresql"}, "POSTGRES", IF_BUILT(LAPSE_WITH_POSTGRES, &postgres_driver)},
};

const struct target_driver *target_driver_for(const char *scheme, struct error *error)
{
    error_set(error, "must start with one of:");
    for (size_t i = 0; i < COUNT_OF(targets); i++) {
        if (text_choice(text_of(scheme), targets[i].schemes) >= 0) {
            error_set(error, "needs a target that " PART_LEFT_OUT, targets[i].part);
            return targets[i].driver;
        }
        for (const char *const *known = targets[i].schemes; *known != NULL; known++) {
            error_set(error, "%s %s://", error->message, *known);
        }
    }
    return NULL;
}
