#include "fuzz.h"

#include <stdio.h>
#include <stdlib.h>

#include "admin/aggregator.h"
#include "base/invariant.h"
#include "base/json_reader.h"
#include "base/log.h"

FUZZ_WRAP(aggregator_new);

/* The verifier's full-sized table would take most of the time of each input. */
struct aggregator *fake_aggregator_new(size_t names_in_memory_max)
{
    return real_aggregator_new(MIN(names_in_memory_max, 512));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static bool started;

    if (!started) {
        started = true;
        clearenv(); /* Settings come from there too. */
        log_configure(LOG_ERROR, LOG_TEXT);
        fuzz_start();
    }
    fuzz_one((struct text){(const char *)bytes, size});
    return 0;
}

struct text fuzz_take(struct text *rest, char separator)
{
    struct text taken = text_or(text_split(rest, separator), TEXT(""));

    *rest = text_or(*rest, TEXT(""));
    return taken;
}

void fuzz_check_json(struct text json)
{
    struct json_fault fault;
    struct text value;

    if (!json_check(json, &value, &fault) && strstr(fault.cause, "nest") == NULL) {
        fprintf(stderr, "%s at %zu of %.*s\n", fault.cause, fault.offset, TEXT_ARGS(json));
        abort();
    }
}
