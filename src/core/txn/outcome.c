#include "core/txn/outcome.h"

const struct outcome_facts outcome_facts[OUTCOME_COUNT] = {
#define X(name, code, status, advice) {code, status, advice},
    OUTCOMES(X)
#undef X
};
