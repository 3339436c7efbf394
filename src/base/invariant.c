#include "base/invariant.h"

#include <stdlib.h>

#include "base/log.h"

void invariant_failed(const char *condition, const char *file, int line)
{
    log_error("this is a bug in lapse, please report it: %s:%d: %s", file, line, condition);
    abort();
}
