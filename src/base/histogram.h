/* Counts of values by size, in buckets whose upper bounds go 1, 2, 5, 10, 20, 50... */
#ifndef LAPSE_BASE_HISTOGRAM_H
#define LAPSE_BASE_HISTOGRAM_H

#include <stddef.h>
#include <stdint.h>

#define HISTOGRAM_BUCKETS 25

struct histogram {
    int64_t buckets[HISTOGRAM_BUCKETS]; /* A value above the last bound is only in `count`. */
    int64_t count;
    double sum;
};

int64_t histogram_bound(size_t bucket);
void histogram_add(struct histogram *histogram, int64_t value);

#endif
