/* Rows from a CSV file, as spreadsheets and shops' back offices save them. The separator and the
 * row of headings are found together: they are the pair under which most of the fields are named.
 */
#include <csv.h>
#include <inttypes.h>

#include "cli/client/cell.h"
#include "cli/import/input.h"
#include "cli/import/text_file.h"

#define SEPARATORS     ",;\t|"
#define TITLE_ROWS_MAX 50
#define ROW_CELLS_MAX  16384 /* As in Excel. */
#define ROW_BYTES_MAX  MIB

struct layout {
    char separator;
    int64_t headings_row;
    size_t rank;
};

struct sheet {
    struct row_reader *reader;
    struct layout *layout;
    void (*take_row)(struct sheet *, struct cells);
    struct error *error;
    bool has_failed;

    struct csv_parser parser;
    int64_t row;
    int last_ending;
    VECTOR_OF(struct text) cells;
    size_t row_bytes;
    struct arena arena; /* Lasts for the row. */
};

static void fail_at_row(struct sheet *sheet, const char *cause)
{
    if (!sheet->has_failed) {
        sheet->has_failed = true;
        error_set(sheet->error, "row %" PRId64 ": %s", sheet->row, cause);
    }
}

static void check_size(struct sheet *sheet, size_t bytes)
{
    if (bytes > ROW_BYTES_MAX || sheet->cells.count > ROW_CELLS_MAX) {
        fail_at_row(sheet, "has more than 1 MiB or 16384 cells. Is a quote left open?");
    }
}

static void on_cell(void *bytes, size_t size, void *context)
{
    struct sheet *sheet = context;

    check_size(sheet, sheet->row_bytes += size);
    if (!sheet->has_failed) {
        struct text cell = arena_copy(&sheet->arena, (struct text){size ? bytes : "", size});
        bool is_prose = row_reader_is_prose(sheet->reader, sheet->cells.count);
        *ARENA_PUSH(&sheet->arena, sheet->cells) = cell_unescape(cell, is_prose, &sheet->arena);
    }
}

static void on_row(int ending, void *context)
{
    struct sheet *sheet = context;
    bool is_half_of_crlf = ending == '\n' && sheet->last_ending == '\r' && sheet->cells.count == 0;

    sheet->last_ending = ending;
    if (!is_half_of_crlf && !sheet->has_failed) {
        sheet->take_row(sheet, (struct cells){sheet->cells.at, sheet->cells.count});
        sheet->row++;
    }
    arena_free(&sheet->arena);
    memset(&sheet->cells, 0, sizeof sheet->cells);
    sheet->row_bytes = 0;
}

/* Strict, because a lax reading lets one stray quote swallow the rows after it. */
static void sheet_start(struct sheet *sheet, char separator)
{
    sheet->row = 1;
    csv_init(&sheet->parser, CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL);
    csv_set_delim(&sheet->parser, (unsigned char)separator);
    csv_set_blk_size(&sheet->parser, 64 * KIB);
}

static size_t parse(struct sheet *sheet, struct text text)
{
    return csv_parse(&sheet->parser, text.at, text.size, on_cell, on_row, sheet);
}

static void parse_without_quoting(struct sheet *sheet, struct text text)
{
    csv_set_quote(&sheet->parser, '\0');
    parse(sheet, text);
    csv_set_quote(&sheet->parser, CSV_QUOTE);
}

static void on_quoted_part(void *bytes, size_t size, void *part)
{
    buffer_add(part, (struct text){bytes, size});
}

/* A cell such as "Best" tea began like a quoted one. It is read again as it stands, unless what
 * was taken for its inside runs over a tab or a line's end. */
static bool reread_quoted_part(struct sheet *sheet)
{
    struct buffer part = {0};
    int spaces = (int)sheet->parser.spaces;

    buffer_add_byte(&part, '"');
    csv_parse(&sheet->parser, "\t", 1, on_quoted_part, NULL, &part);
    buffer_format(&part, "\"%*s", spaces, "");
    struct text text = buffer_move(&part, &sheet->arena);
    bool is_one_cell = strpbrk(text.at, "\t\r\n") == NULL;
    if (is_one_cell) {
        parse_without_quoting(sheet, text);
    }
    return is_one_cell;
}

/* A quote that cannot be quoting is part of the value in two places. One is a file with tabs, whose
 * cells few programs quote: 12" pan. The other is ="0042", which shops leave bare. */
static bool can_keep_quote(struct sheet *sheet)
{
    const struct csv_parser *parser = &sheet->parser;
    bool has_tabs = parser->delim_char == '\t';

    if (parser->quoted) {
        return has_tabs && reread_quoted_part(sheet);
    }
    return has_tabs || (parser->entry_pos > 0 && parser->entry_buf[0] == '=');
}

static bool parse_piece(struct sheet *sheet, struct text piece)
{
    for (size_t taken; (taken = parse(sheet, piece)) < piece.size;) {
        if (!can_keep_quote(sheet)) {
            return false;
        }
        parse_without_quoting(sheet, (struct text){piece.at + taken, 1});
        piece = text_after(piece, taken + 1);
    }
    return true;
}

static void sheet_feed(struct sheet *sheet, struct text piece, bool is_last)
{
    if (!parse_piece(sheet, piece)) {
        fail_at_row(sheet, "has a stray quote. Put quotes around the whole value, and double any "
                           "inside it; or one is left open above");
    }
    check_size(sheet, csv_get_buffer_size(&sheet->parser));
    if (is_last && !sheet->has_failed && csv_fini(&sheet->parser, on_cell, on_row, sheet) != 0) {
        fail_at_row(sheet, "opens a quote that is never closed");
    }
}

static void sheet_free(struct sheet *sheet)
{
    csv_free(&sheet->parser);
    arena_free(&sheet->arena);
}

/* With no field named anywhere, the widest row is the one to complain about. */
static void rank_row(struct sheet *sheet, struct cells row)
{
    size_t rank =
        headings_count_in(&sheet->reader->headings, row) * (ROW_CELLS_MAX + 2) + row.count;

    if (rank > sheet->layout->rank) {
        *sheet->layout = (struct layout){(char)csv_get_delim(&sheet->parser), sheet->row, rank};
    }
    sheet->has_failed = sheet->row > TITLE_ROWS_MAX;
}

static struct layout find_layout(struct row_reader *reader, struct text start, bool is_all)
{
    struct layout layout = {SEPARATORS[0], 0, 0};
    struct error ignored;

    for (const char *separator = SEPARATORS; *separator != '\0'; separator++) {
        struct sheet trial = {reader, &layout, rank_row, .error = &ignored};
        sheet_start(&trial, *separator);
        sheet_feed(&trial, start, is_all);
        sheet_free(&trial);
    }
    return layout;
}

static void pass_row_on(struct sheet *sheet, struct cells row)
{
    int64_t headings_row = sheet->layout->headings_row;

    if (sheet->row == headings_row) {
        sheet->has_failed = !row_reader_set_headings(sheet->reader, row, sheet->error);
    } else if (sheet->row > headings_row && headings_row > 0) {
        row_reader_add_row(sheet->reader, sheet->row, row);
    }
}

static void fail_garbled(struct sheet *sheet, const char *encoding)
{
    sheet->has_failed = true;
    error_set(sheet->error,
              "the file is not %s text. If Chinese Excel saved it, pass --encoding gbk; others are "
              "big5, utf-16 and cp1252. A workbook must first be saved as CSV",
              encoding);
}

static bool read_sheet(struct row_reader *reader, struct text_file *file, const char *encoding,
                       struct error *error)
{
    if (!text_file_read(file, error)) {
        return false;
    }
    struct text piece = buffer_text(&file->piece);
    text_take(&piece, TEXT("\uFEFF"));
    struct layout layout = find_layout(reader, piece, file->has_ended);
    struct sheet sheet = {reader, &layout, pass_row_on, .error = error};

    sheet_start(&sheet, layout.separator);
    for (;; piece = buffer_text(&file->piece)) {
        if (file->is_garbled || memchr(piece.at, '\0', piece.size) != NULL) {
            fail_garbled(&sheet, encoding);
            break;
        }
        sheet_feed(&sheet, piece, file->has_ended);
        if (sheet.has_failed || file->has_ended ||
            (sheet.has_failed = !text_file_read(file, error))) {
            break;
        }
    }
    sheet_free(&sheet);
    return !sheet.has_failed &&
           (layout.headings_row > 0 || error_set(error, "the file has no row of headings"));
}

int input_read_csv(struct row_reader *reader, const char *path, struct error *error)
{
    const char *encoding =
        text_or(invocation_value(reader->invocation, "--encoding"), TEXT("UTF-8")).at;
    struct text_file file;

    if (!text_file_open(&file, path, encoding, error)) {
        return EXIT_USAGE;
    }
    bool is_read = read_sheet(reader, &file, encoding, error);
    text_file_close(&file);
    return is_read ? EXIT_OK : EXIT_USAGE;
}
