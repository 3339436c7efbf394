/* The start of a receiver's reply, with secrets hidden, for the API and the log. */
#ifndef LAPSE_DELIVERY_TARGETS_EXCERPT_H
#define LAPSE_DELIVERY_TARGETS_EXCERPT_H

#include "base/buffer.h"

/* Add to `secrets` one secret, or those in a URL or an Authorization header, in each form in which
 * a receiver gets them. The input may be absent or NULL. */
void excerpt_hide(text_vector *secrets, struct text secret, struct arena *arena);
void excerpt_hide_url(text_vector *secrets, const char *address, struct arena *arena);
void excerpt_hide_authorization(text_vector *secrets, const char *header, struct arena *arena);

/* Add the first line of `reply` that is not blank, as UTF-8 with no control characters and with
 * "[hidden]" for the secrets, until `out` is as long as `bytes_max`. */
void excerpt_write(struct buffer *out, size_t bytes_max, struct text reply,
                   const text_vector *secrets);

#endif
