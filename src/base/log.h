/* The log: one line an entry on standard error, from any thread, whatever the message holds. */
#ifndef LAPSE_BASE_LOG_H
#define LAPSE_BASE_LOG_H

#include "base/macros.h"

enum log_level {
    LOG_DEBUG,
    LOG_INFO,
    LOG_WARN,
    LOG_ERROR
};
enum log_format {
    LOG_TEXT,
    LOG_JSON
};

extern const char *const log_level_names[];
extern const char *const log_format_names[];

/* From any thread, at any time. Until it is first called: info, as text. */
void log_configure(enum log_level level, enum log_format format);

void log_write(enum log_level level, const char *format, ...) PRINTF_LIKE(2, 3);

#define log_debug(...) log_write(LOG_DEBUG, __VA_ARGS__)
#define log_info(...)  log_write(LOG_INFO, __VA_ARGS__)
#define log_warn(...)  log_write(LOG_WARN, __VA_ARGS__)
#define log_error(...) log_write(LOG_ERROR, __VA_ARGS__)

#endif
