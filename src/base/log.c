#include "base/log.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/json_writer.h"
#include "base/timestamp.h"

const char *const log_level_names[] = {"debug", "info", "warn", "error", NULL};
const char *const log_format_names[] = {"text", "json", NULL};

/* Standard error is one per process, and so is the way to write to it. */
static _Atomic enum log_level lowest_level = LOG_INFO;
static _Atomic enum log_format line_format = LOG_TEXT;

void log_configure(enum log_level level, enum log_format format)
{
    lowest_level = level;
    line_format = format;
}

static void add_text_entry(struct buffer *line, enum log_level level, const char *message)
{
    timestamp_write(line, clock_wall_us() / 1000);
    buffer_format(line, " %-5s ", log_level_names[level]);
    for (const char *at = message; *at != '\0'; at++) {
        if (iscntrl((unsigned char)*at)) {
            buffer_format(line, "\\x%02x", (unsigned char)*at);
        } else {
            buffer_add_byte(line, *at);
        }
    }
}

static void add_json_entry(struct buffer *line, enum log_level level, const char *message)
{
    json_open(line, '{');
    json_time(json_key(line, "time"), clock_wall_us() / 1000);
    json_string(json_key(line, "level"), text_of(log_level_names[level]));
    json_string(json_key(line, "message"), text_of(message));
    json_close(line, '}');
}

void log_write(enum log_level level, const char *format, ...)
{
    if (level < lowest_level) {
        return;
    }
    char message[2 * KIB];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    struct buffer line = {0};
    if (line_format == LOG_JSON) {
        add_json_entry(&line, level, message);
    } else {
        add_text_entry(&line, level, message);
    }
    buffer_add_byte(&line, '\n');
    fwrite(line.at, 1, line.size, stderr);
    buffer_free(&line);
}
