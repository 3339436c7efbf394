#include "base/config/lines.h"

#include <ctype.h>
#include <errno.h>

static bool read_line(struct lines *lines, struct text *line, struct error *error)
{
    size_t size = 0;
    int byte;

    while ((byte = getc(lines->file)) != EOF && byte != '\n' && byte != '\r') {
        if (byte == '\0') {
            return error_set(error, "this line has a NUL byte, so the file is UTF-16 or damaged: "
                                    "save it as UTF-8");
        }
        if (size == LINE_BYTES_MAX) {
            return error_set(error, "a line must be text of at most %d bytes", LINE_BYTES_MAX);
        }
        lines->bytes[size++] = (char)byte;
    }
    if (byte == '\r' && (byte = getc(lines->file)) != '\n') {
        ungetc(byte, lines->file);
    }
    *line = byte == EOF && size == 0 ? TEXT_ABSENT : (struct text){lines->bytes, size};
    return !ferror(lines->file) || error_set(error, "cannot read the file: %s", strerror(errno));
}

/* An editor may show any of these as the end of a line, so that what looks like a setting is in
 * fact the rest of a comment. */
static bool check_characters(struct text line, struct error *error)
{
    static const char *const separators[] = {"\xC2\x85", "\xE2\x80\xA8", "\xE2\x80\xA9"};

    for (size_t i = 0; i < line.size; i++) {
        if (iscntrl((unsigned char)line.at[i]) && line.at[i] != '\t') {
            return error_set(error, "this line has the control character 0x%02X: remove it",
                             (unsigned)line.at[i]);
        }
    }
    for (size_t i = 0; i < COUNT_OF(separators) && text_is_utf8(line); i++) {
        if (memmem(line.at, line.size, separators[i], strlen(separators[i])) != NULL) {
            return error_set(error, "this line has a Unicode line separator: end lines with LF");
        }
    }
    return true;
}

bool lines_next(struct lines *lines, struct text *line, struct error *error)
{
    lines->number++;
    if (!read_line(lines, line, error)) {
        return false;
    }
    text_take(line, TEXT("\xEF\xBB\xBF")); /* On any line: files get joined with cat. */
    return line->at == NULL || check_characters(text_trim(*line), error);
}
