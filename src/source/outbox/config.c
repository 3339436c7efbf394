#include "source/outbox/config.h"

#include "net/sql_text.h"

#define IN_CONFIG(member) offsetof(struct outbox_config, member)

static const char *const role_names[] = {
    [OUTBOX_ROLE_WRITE] = "write", [OUTBOX_ROLE_ADMIN] = "admin", NULL};

const struct setting outbox_settings[] = {
    {"table", IN_CONFIG(table), SETTING_TEXT, OUTBOX_TABLE_DEFAULT, .holds = HOLDS_NAMES},
    {"every", IN_CONFIG(every_ms), SETTING_DURATION, "100ms", .min = 10, MINUTE_MS},
    {"role", IN_CONFIG(role), SETTING_CHOICE, "write", .choices = role_names},
    {"only", IN_CONFIG(only), SETTING_TEXT, .holds = HOLDS_NAMES},
    {0},
};

bool outbox_configure(struct source *source, const struct section *section, struct arena *arena,
                      struct error *error)
{
    const char *advice = sql_check_table(((struct outbox_config *)source)->table);

    (void)arena;
    return advice == NULL || settings_blame(section, "table", advice, error);
}

static bool is_same_database(const struct url *first, const struct url *second)
{
    return text_equal_caseless(text_of(first->hosts), text_of(second->hosts)) &&
           strcmp(first->path, second->path) == 0 &&
           text_equal(text_of(first->query), text_of(second->query));
}

bool outbox_shares_table(const struct source *first, const struct source *second)
{
    return first->type->settings == outbox_settings && second->type == first->type &&
           is_same_database(&first->database.url, &second->database.url) &&
           strcmp(((const struct outbox_config *)first)->table,
                  ((const struct outbox_config *)second)->table) == 0;
}
