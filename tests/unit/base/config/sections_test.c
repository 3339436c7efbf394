#include "base/config/sections.h"

#include <stdio.h>

#include "base/config/settings.h"
#include "support/check.h"

struct file {
    struct arena arena;
    section_vector sections;
    struct error error;
};

static bool read_file(struct file *file, const char *text)
{
    FILE *stream = tmpfile();

    fputs(text, stream);
    fflush(stream);
    bool is_valid = sections_read(arena_format(&file->arena, "/dev/fd/%d", fileno(stream)).at,
                                  &file->sections, &file->arena, &file->error);
    fclose(stream);
    return is_valid;
}

/* `expected` has each entry of the first section as "name=value|". */
static void assert_entries(const char *text, const char *expected)
{
    struct file file = {0};
    struct buffer out = {0};

    if (!read_file(&file, text)) {
        fail_msg("%s: %s", text, file.error.message);
    }
    for (size_t i = 0; i < file.sections.at[0].entries.count; i++) {
        const struct entry *entry = &file.sections.at[0].entries.at[i];
        buffer_format(&out, "%s=%s|", entry->name, entry->value);
    }
    assert_text_equal(buffer_text(&out), text_of(expected));
    buffer_free(&out);
    arena_free(&file.arena);
}

static void assert_refused(const char *text, const char *cause)
{
    struct file file = {0};

    assert_false(read_file(&file, text));
    if (strstr(file.error.message, cause) == NULL) {
        fail_msg("%s", file.error.message);
    }
    arena_free(&file.arena);
}

static void sql_goes_on_while_lines_are_indented_further(void **state)
{
    (void)state;
    assert_entries("[w]\nquery = a -- b\n  c = d\n\t[1]\nrate = 1",
                   "query=a -- b\nc = d\n[1]|rate=1|");
    assert_entries("[w]\n  THEN =\n    a\n\n    # b\n    c\n  rate = 1", "THEN=a\nc|rate=1|");
    assert_entries("[w]\n\tquery = a\n        rate = 1", "query=a|rate=1|");
}

static void indented_header_starts_a_section(void **state)
{
    (void)state;
    assert_entries("[w]\nquery = a\n  [key k]\n  role = read", "query=a|");
}

static void list_goes_on_after_a_comma(void **state)
{
    (void)state;
    assert_entries("[w]\nshards =\n  a, # first\n  b\n  rate = 1", "shards=a,b|rate=1|");
}

static void indented_setting_after_any_other_value_is_a_setting(void **state)
{
    (void)state;
    assert_entries("[w]\nurl = a\n    rate = 1\n        every = 2", "url=a|rate=1|every=2|");
}

static void quotes_keep_what_looks_like_a_comment_on_a_later_line(void **state)
{
    (void)state;
    assert_entries("[w]\nthen = \"a ; \"\"b\"\"\n  # c\n  d\" # e\n  # f\nrate = 1",
                   "then=a ; \"b\"\n# c\nd|rate=1|");
}

static void mistake_in_a_long_value_names_its_line(void **state)
{
    (void)state;
    assert_refused("[w]\nthen = \"a\n  b\nrate = 1", ":2: a value that starts with \"");
    assert_refused("[w]\nthen = a\n  ${LAPSE_TEST_UNSET}\n\n[x]", ":2: the environment variable");
    assert_refused("[w]\nthen = a\nb c", ":3: a line must be");
}

static void value_has_a_bound(void **state)
{
    struct buffer text = {0};

    (void)state;
    buffer_add(&text, TEXT("[w]\nquery =\n"));
    for (int i = 0; i < 66; i++) {
        buffer_format(&text, " %01000d\n", i);
    }
    buffer_add_byte(&text, '\0');
    assert_refused(text.at, ":68: a value can have at most 65536 bytes");
    buffer_free(&text);
}

static void sql_is_the_same_however_it_is_laid_out(void **state)
{
    static const char *const ends[] = {"\n", "\r\n", "\r", " \n\n", "\n; note\n"};
    struct random random = check_random();

    (void)state;
    for (int round = 0; round < 200; round++) {
        int depth = (int)random_between(&random, 0, 9);
        struct buffer text = {0};
        buffer_format(&text, "[w]\n%*squery = a", depth, "");
        for (const char *word = "bcd"; *word != '\0'; word++) {
            const char *end = ends[random_between(&random, 0, COUNT_OF(ends) - 1)];
            buffer_format(&text, "%s%*s%c=1", end, depth + (int)random_between(&random, 1, 9), "",
                          *word);
        }
        buffer_format(&text, "\n%*srate = 1%c", (int)random_between(&random, 0, depth), "", '\0');
        assert_entries(text.at, "query=a\nb=1\nc=1\nd=1|rate=1|");
        buffer_free(&text);
    }
}

static const struct setting settings[] = {
    {"then", 0, SETTING_TEXT, .is_repeatable = true, .holds = HOLDS_FREE_TEXT},
    {"url", sizeof(const char *), .type = SETTING_TEXT},
    {0},
};

static void repeatable_setting_keeps_its_order(void **state)
{
    struct file file = {0};
    const char *values[2] = {0};

    (void)state;
    assert_true(read_file(&file, "[w]\nthen = a\nurl = u\nThen = b"));
    const struct section *section = file.sections.at;
    assert_true(settings_apply(settings, section, values, &file.error));
    assert_string_equal(values[0], "a");
    const struct entry *second = section_find_next(section, section_find(section, "then"));
    assert_string_equal(second->value, "b");
    assert_null(section_find_next(section, second));
    arena_free(&file.arena);
}

static void other_repeats_and_a_doubtful_comment_on_any_repeat_are_refused(void **state)
{
    static const char *const texts[] = {"[w]\nurl = a\nurl = b", "[w]\nthen = a\nthen = b ; c"};

    (void)state;
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        struct file file = {0};
        assert_true(read_file(&file, texts[i]));
        assert_false(settings_apply(settings, file.sections.at, (const char *[2]){0}, &file.error));
        assert_non_null(strstr(file.error.message, ":3: "));
        arena_free(&file.arena);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sql_goes_on_while_lines_are_indented_further),
        cmocka_unit_test(indented_header_starts_a_section),
        cmocka_unit_test(list_goes_on_after_a_comma),
        cmocka_unit_test(indented_setting_after_any_other_value_is_a_setting),
        cmocka_unit_test(quotes_keep_what_looks_like_a_comment_on_a_later_line),
        cmocka_unit_test(mistake_in_a_long_value_names_its_line),
        cmocka_unit_test(value_has_a_bound),
        cmocka_unit_test(sql_is_the_same_however_it_is_laid_out),
        cmocka_unit_test(repeatable_setting_keeps_its_order),
        cmocka_unit_test(other_repeats_and_a_doubtful_comment_on_any_repeat_are_refused),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
