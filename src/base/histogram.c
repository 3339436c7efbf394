#include "base/histogram.h"

int64_t histogram_bound(size_t bucket)
{
    static const int64_t steps[] = {1, 2, 5};
    int64_t bound = steps[bucket % 3];

    for (size_t decade = 0; decade < bucket / 3; decade++) {
        bound *= 10;
    }
    return bound;
}

void histogram_add(struct histogram *histogram, int64_t value)
{
    histogram->count++;
    histogram->sum += value > 0 ? (double)value : 0;
    for (size_t bucket = 0; bucket < HISTOGRAM_BUCKETS; bucket++) {
        if (value <= histogram_bound(bucket)) {
            histogram->buckets[bucket]++;
            return;
        }
    }
}
