/* /v1/batch: many calls in one request ("bundle" in C, where a batch is what the engine commits).
 * Each is routed, authorised and decided as if it had come alone, in order. */
#ifndef LAPSE_API_BUNDLE_H
#define LAPSE_API_BUNDLE_H

#include "api/call.h"

/* On the engine's thread. Once the replies are too large, the calls that remain are not made. */
bool bundle_is_full(const struct bundle *bundle, struct verdict *verdict);
void bundle_count_reply(struct bundle *bundle, size_t bytes);

/* One of its calls is over. After the last, the whole is answered. */
void bundle_finish_one(struct bundle *bundle);

#endif
