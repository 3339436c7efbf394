#include "base/codec.h"

#include "support/check.h"

struct sample {
    uint64_t token;
    struct text absent, empty, binary;
    int64_t numbers[8];
};

static void code_sample(struct codec *codec, struct sample *sample)
{
    codec_fixed(codec, &sample->token);
    codec_text(codec, &sample->absent);
    codec_text(codec, &sample->empty);
    for (size_t i = 0; i < COUNT_OF(sample->numbers); i++) {
        codec_integer(codec, &sample->numbers[i]);
    }
    codec_text(codec, &sample->binary);
}

static void value_reads_back_only_when_whole(void **state)
{
    struct sample written = {UINT64_MAX - 1,
                             TEXT_ABSENT,
                             TEXT(""),
                             TEXT("\0\xFF"),
                             {0, -1, 63, 64, -64, -65, INT64_MAX, INT64_MIN}};
    struct sample read = {0};
    struct buffer out = {0};

    (void)state;
    code_sample(&(struct codec){.out = &out}, &written);
    for (size_t size = 0; size <= out.size; size++) {
        struct codec codec = {.in = {out.at, size}};
        code_sample(&codec, &read);
        assert_int_equal(codec_finished(&codec), size == out.size);
    }
    assert_int_equal(read.token, written.token);
    assert_text_equal(read.absent, TEXT_ABSENT);
    assert_text_equal(read.empty, written.empty);
    assert_text_equal(read.binary, written.binary);
    assert_memory_equal(read.numbers, written.numbers, sizeof read.numbers);
    buffer_free(&out);
}

static void choice_out_of_range_is_damage(void **state)
{
    struct codec codec = {.in = TEXT("\x02\x03")};

    (void)state;
    assert_int_equal(codec_choice(&codec, 0, 3), 2);
    assert_false(codec_finished(&codec));
    assert_int_equal(codec_choice(&codec, 0, 3), 0);
    assert_true(codec.damaged);
}

static void size_past_the_end_is_damage(void **state)
{
    struct codec codec = {.in = TEXT("\xFF\xFF\xFF\xFF\x7F")};

    (void)state;
    assert_int_equal(codec_read_bytes(&codec).size, 0);
    assert_true(codec.damaged);
}

static void keys_sort_by_prefix_and_then_by_number(void **state)
{
    struct random random = check_random();
    struct arena arena = {0};

    (void)state;
    for (unsigned i = 0; i < 10000; i++) {
        int64_t a = (int64_t)(random_next(&random) >> (1 + i % 63));
        int64_t b = (int64_t)(random_next(&random) >> (1 + i % 63));
        struct text key = key_of_number(&arena, TEXT("p"), a);
        assert_int_equal(key_number(key), a);
        assert_int_equal(text_compare(key, key_of_number(&arena, TEXT("p"), b)) < 0, a < b);
        assert_true(text_compare(key, key_of_number(&arena, TEXT("p\x01"), b)) < 0);
    }
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(value_reads_back_only_when_whole),
        cmocka_unit_test(choice_out_of_range_is_damage),
        cmocka_unit_test(size_past_the_end_is_damage),
        cmocka_unit_test(keys_sort_by_prefix_and_then_by_number),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
