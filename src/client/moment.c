#include "client/moment.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "base/clock.h"
#include "base/timestamp.h"

#define ZONE_FOLDER     "/usr/share/zoneinfo"
#define TIME_BYTES_MAX  64
#define MIDNIGHT_IN_UTC "2000-01-01T00:00:00"

/* The C library would take a name that it does not know for UTC, in silence. */
static bool is_known_zone(const char *name, struct arena *arena)
{
    const char *folder = getenv("TZDIR");
    FILE *file = fopen(arena_format(arena, "%s/%s", folder ? folder : ZONE_FOLDER, name).at, "rb");
    char magic[4];

    if (file == NULL) {
        return false;
    }
    bool known = fread(magic, sizeof magic, 1, file) == 1 && memcmp(magic, "TZif", 4) == 0;
    fclose(file);
    return known;
}

/* The zone as TZ spells it, or NULL. POSIX counts offsets westward. */
static const char *spell_zone(struct text name, struct arena *arena)
{
    int64_t here_ms, utc_ms;

    name = text_equal(name, TEXT("UTC")) ? TEXT("Z") : arena_copy(arena, name);
    if (timestamp_parse(arena_format(arena, MIDNIGHT_IN_UTC "%s", name.at), &here_ms) != NULL) {
        return is_known_zone(name.at, arena) ? name.at : NULL;
    }
    timestamp_parse(TEXT(MIDNIGHT_IN_UTC "Z"), &utc_ms);
    int east = (int)((utc_ms - here_ms) / MINUTE_MS), hours = abs(east) / 60,
        minutes = abs(east) % 60;
    return east == 0 ? "UTC0"
                     : arena_format(arena, "<%c%02d%02d>%c%d:%02d", east > 0 ? '+' : '-', hours,
                                    minutes, east > 0 ? '-' : '+', hours, minutes)
                           .at;
}

bool moment_use_zone(struct text name)
{
    struct arena arena = {0};
    const char *zone = spell_zone(name, &arena);
    bool used = zone != NULL && setenv("TZ", zone, 1) == 0;

    tzset();
    arena_free(&arena);
    return used;
}

static int64_t offset_ms_at(int64_t time_ms)
{
    time_t seconds = time_ms / SECOND_MS;
    struct tm parts;

    return localtime_r(&seconds, &parts) ? parts.tm_gmtoff * SECOND_MS : 0;
}

/* `*time_ms` comes in as the reading of a local clock. Around a change of the clocks there are two
 * offsets to try, and both or neither may fit. */
static const char *place_in_zone(int64_t *time_ms)
{
    int64_t before = offset_ms_at(*time_ms - DAY_MS), after = offset_ms_at(*time_ms + DAY_MS);
    bool before_fits = offset_ms_at(*time_ms - before) == before;
    bool after_fits = after != before && offset_ms_at(*time_ms - after) == after;

    if (before_fits == after_fits) {
        return before_fits ? "comes twice in that zone, as the clocks go back: add its offset"
                           : "does not exist in that zone, as the clocks go forward";
    }
    *time_ms -= before_fits ? before : after;
    return *time_ms < 0 || *time_ms > TIMESTAMP_MS_MAX ? "must be in the years 1970 to 9999" : NULL;
}

static bool take_any(struct text *text, const char *const *choices)
{
    while (*choices != NULL && !text_take(text, text_of(*choices))) {
        choices++;
    }
    return *choices != NULL;
}

#define TAKE_ANY(text, ...) take_any(text, (const char *const[]){__VA_ARGS__, NULL})

static bool take_number(struct text *text, size_t digits_min, size_t digits_max, int *number)
{
    size_t digits = 0;

    for (*number = 0; digits < MIN(text->size, digits_max); digits++) {
        if (!isdigit((unsigned char)text->at[digits])) {
            break;
        }
        *number = *number * 10 + (text->at[digits] - '0');
    }
    *text = text_after(*text, digits);
    return digits >= digits_min;
}

/* Move the date and the time of day to `out`, as RFC 3339 has them. What remains is the zone. */
static bool respell_reading(struct text *text, struct buffer *out)
{
    int year, month, day, hour, minute, second = 0;

    if (!(take_number(text, 4, 4, &year) && TAKE_ANY(text, "-", "/", ".", "年") &&
          take_number(text, 1, 2, &month) && TAKE_ANY(text, "-", "/", ".", "月") &&
          take_number(text, 1, 2, &day) && TAKE_ANY(text, "T", " ", "日 ", "日") &&
          take_number(text, 1, 2, &hour) && TAKE_ANY(text, ":") &&
          take_number(text, 2, 2, &minute)) ||
        (TAKE_ANY(text, ":") && !take_number(text, 2, 2, &second))) {
        return false;
    }
    buffer_format(out, "%04d-%02d-%02dT%02d:%02d:%02d", year, month, day, hour, minute, second);
    while (text->size > 0 && (text->at[0] == '.' || isdigit((unsigned char)text->at[0]))) {
        buffer_add_byte(out, text->at[0]);
        *text = text_after(*text, 1);
    }
    return true;
}

static void respell_zone(struct text zone, struct buffer *out)
{
    bool is_utc = zone.size == 0 || text_equal(zone, TEXT("UTC"));

    buffer_add(out, is_utc ? TEXT("Z") : zone);
    if (!is_utc && zone.size == 3) {
        buffer_add(out, TEXT(":00")); /* PostgreSQL writes +08. */
    }
}

const char *moment_parse(struct text text, bool zone_is_named, int64_t *time_ms)
{
    char storage[2 * TIME_BYTES_MAX];
    struct buffer strict = buffer_over(storage, sizeof storage);

    if ((text.size == 10 || text.size == 13) && text.at[0] > '0' &&
        text_to_integer(text, time_ms)) {
        *time_ms *= text.size == 10 ? SECOND_MS : 1;
        return NULL;
    }
    if (text.size > TIME_BYTES_MAX || !respell_reading(&text, &strict)) {
        return "must be a date with the year first and a time of day, such as 2026-11-11 20:15:00";
    }
    struct text zone = text_trim(text);
    respell_zone(zone, &strict);
    const char *advice = timestamp_parse(buffer_text(&strict), time_ms);
    if (advice != NULL || zone.size > 0) {
        return advice;
    }
    return zone_is_named ? place_in_zone(time_ms)
                         : "has no time zone: name one, as in --timezone Asia/Shanghai";
}

void moment_write(struct buffer *out, int64_t time_ms)
{
    time_t seconds = time_ms / SECOND_MS;
    struct tm parts;

    if (localtime_r(&seconds, &parts) != NULL) {
        char *at = buffer_reserve(out, TIME_BYTES_MAX);
        out->size += strftime(at, TIME_BYTES_MAX, "%Y-%m-%d %H:%M:%S %Z", &parts);
    }
}
