#include "delivery/target.h"

#include <ctype.h>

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
    {{"redis", "rediss"}, "REDIS", IF_BUILT(LAPSE_WITH_REDIS, &redis_driver)},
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

bool target_check_options(const struct target *target, const struct section *section,
                          const char *const *options, struct error *error)
{
    return url_check_options(&target->url, options, error) ||
           settings_blame(section, "url", error->message, error);
}

bool target_check_destination(const struct section *section, const char *setting,
                              struct error *error)
{
    const struct entry *entry = section_find(section, setting);
    const char *advice = entry ? message_check_destination(entry->value) : NULL;

    return advice == NULL || settings_blame(section, setting, advice, error);
}

bool target_check_ca_file(const struct target *target, const struct section *section,
                          const char *tls_scheme, struct error *error)
{
    if (section_find(section, "ca_file") == NULL || strcmp(target->url.scheme, tls_scheme) == 0) {
        return true;
    }
    error_set(error, "needs a url that starts with %s://", tls_scheme);
    return settings_blame(section, "ca_file", error->message, error);
}

bool target_is_name(struct text name, const char *marks, size_t bytes_max)
{
    for (size_t i = 0; i < name.size; i++) {
        if (!isalnum((unsigned char)name.at[i]) && strchr(marks, name.at[i]) == NULL) {
            return false;
        }
    }
    return name.size <= bytes_max;
}

bool target_check_name(const struct section *section, const char *setting, const char *marks,
                       size_t bytes_max, struct error *error)
{
    const struct entry *entry = section_find(section, setting);
    struct message sample = {.type = TEXT("order.paid"), .topic = TEXT("default")};
    struct buffer name = {0};
    bool ok = entry == NULL ||
              target_is_name(message_destination(&sample, entry->value, buffer_add, &name), marks,
                             bytes_max);

    buffer_free(&name);
    error_set(error, "must come to at most %zu letters, digits and any of %s", bytes_max, marks);
    return (ok || settings_blame(section, setting, error->message, error));
}
