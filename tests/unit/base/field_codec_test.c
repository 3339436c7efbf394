#include "base/field_codec.h"

#include "support/check.h"

/* Two releases of one record: the older knows only some of its fields. */

struct part {
    struct text name;
    int64_t weight;
    struct text unknown;
};

struct thing {
    int64_t count, limit;
    VECTOR_OF(struct part) parts;
    unsigned colour;
    struct part *gathered;

    struct text note;
    uint64_t hash;
    bool flag;
    text_vector labels;
    struct part lid;
    struct text unknown;
};

static const char *const colours[] = {"red", "green", NULL};

static const struct field part_fields[] = {
    STORED(struct part, 1, name, TEXT),
    STORED(struct part, 2, weight, INTEGER, .flags = NULLABLE),
};

static const struct shape part_shape = {STORED_SHAPE(struct part, part_fields)};
static const struct shape old_part_shape = {part_fields, 1, sizeof(struct part),
                                            .unknown_offset = offsetof(struct part, unknown)};

static const struct field old_fields[] = {
    STORED(struct thing, 1, count, INTEGER),
    STORED(struct thing, 3, parts, OBJECTS, .shape = &old_part_shape),
};

static const struct field new_fields[] = {
    STORED(struct thing, 40, note, TEXT),
    STORED(struct thing, 1, count, INTEGER),
    STORED(struct thing, 2, limit, INTEGER, .flags = NULLABLE),
    STORED(struct thing, 3, parts, OBJECTS, .max = 3, .shape = &part_shape),
    STORED(struct thing, 4, colour, CHOICE, .choices = colours),
    STORED(struct thing, 5, hash, HASH, .flags = RECORD_ONLY),
    STORED(struct thing, 6, flag, BOOLEAN),
    STORED(struct thing, 7, labels, IDS),
    STORED(struct thing, 9, lid, OBJECT, .shape = &part_shape),
    STORED(struct thing, 8, gathered, POINTER, .flags = SNAPSHOT, .shape = &part_shape),
};

static const struct shape old_shape = {STORED_SHAPE(struct thing, old_fields)};
static const struct shape new_shape = {STORED_SHAPE(struct thing, new_fields)};

static struct arena arena;

static int free_arena(void **state)
{
    (void)state;
    arena_free(&arena);
    return 0;
}

static struct text encode(const struct shape *shape, const struct thing *thing, bool is_snapshot)
{
    struct buffer out = {0};

    fields_encode(&out, shape, thing, is_snapshot);
    return buffer_move(&out, &arena);
}

/* NULL if the bytes are refused. */
static struct thing *decode(const struct shape *shape, struct text bytes, bool is_snapshot)
{
    struct codec codec = {.in = bytes, .arena = &arena};
    struct thing *thing = ARENA_NEW(&arena, struct thing, 1);

    fields_decode(&codec, shape, thing, is_snapshot);
    return codec_finished(&codec) ? thing : NULL;
}

static struct thing full_thing(void)
{
    struct thing thing = {
        .count = -7, .colour = 1, .note = TEXT("a\0b"), .hash = UINT64_MAX, .flag = true};

    *ARENA_PUSH(&arena, thing.parts) = (struct part){TEXT("lid"), .weight = 30};
    *ARENA_PUSH(&arena, thing.parts) = (struct part){TEXT(""), .weight = 0};
    *ARENA_PUSH(&arena, thing.labels) = TEXT_ABSENT;
    *ARENA_PUSH(&arena, thing.labels) = TEXT("");
    return thing;
}

static void defaults_take_no_bytes(void **state)
{
    struct text bytes =
        encode(&new_shape, &(struct thing){.limit = ABSENT, .lid.weight = ABSENT}, false);

    (void)state;
    assert_text_equal(bytes, TEXT("\0"));
    assert_int_equal(decode(&new_shape, bytes, false)->limit, ABSENT);
}

static void field_that_an_older_release_lacked_reads_as_its_default(void **state)
{
    struct thing old = full_thing();
    const struct thing *read = decode(&new_shape, encode(&old_shape, &old, false), false);

    (void)state;
    assert_int_equal(read->count, -7);
    assert_int_equal(read->limit, ABSENT);
    assert_text_equal(read->note, TEXT_ABSENT);
    assert_int_equal(read->parts.at[0].weight, ABSENT);
    assert_int_equal(read->lid.weight, ABSENT);
    assert_false(read->flag);
}

static void older_release_changes_a_record_and_keeps_the_tags_it_does_not_know(void **state)
{
    struct thing written = full_thing();
    struct text bytes = encode(&new_shape, &written, false);

    (void)state;
    for (int turn = 0; turn < 2; turn++) {
        struct thing *old = decode(&old_shape, bytes, false);
        struct part first = old->parts.at[0];
        old->count++;
        old->parts.at[0] = old->parts.at[1];
        old->parts.at[1] = first;
        bytes = encode(&old_shape, old, false);
        assert_int_equal(decode(&new_shape, bytes, false)->parts.at[1 - turn].weight, 30);
    }
    written.count += 2;
    assert_text_equal(encode(&new_shape, decode(&new_shape, bytes, false), false),
                      encode(&new_shape, &written, false));
}

static void absent_empty_and_zero_stay_apart(void **state)
{
    struct thing written = full_thing();
    const struct thing *read = decode(&new_shape, encode(&new_shape, &written, false), false);

    (void)state;
    assert_int_equal(read->limit, 0);
    assert_int_equal(read->parts.at[1].weight, 0);
    assert_text_equal(read->parts.at[1].name, TEXT(""));
    assert_text_equal(read->labels.at[0], TEXT_ABSENT);
    assert_text_equal(read->labels.at[1], TEXT(""));
    assert_text_equal(read->note, written.note);
    assert_true(read->hash == UINT64_MAX && read->flag && read->colour == 1);
}

static void object_of_any_size_reads_back(void **state)
{
    static const size_t edges[] = {128, 16384, 2097152};
    const char *filler = arena_alloc(&arena, 2097160);

    (void)state;
    for (size_t i = 0; i < COUNT_OF(edges); i++) {
        for (size_t size = edges[i] - 10; size < edges[i] + 2; size++) {
            struct thing written = full_thing();
            written.parts.at[0].name = (struct text){filler, size};
            const struct thing *read =
                decode(&new_shape, encode(&new_shape, &written, false), false);
            assert_int_equal(read->parts.at[0].name.size, size);
            assert_int_equal(read->parts.at[0].weight, 30);
        }
    }
}

static void only_a_snapshot_has_what_is_gathered(void **state)
{
    struct thing written = full_thing();

    (void)state;
    written.gathered = &written.parts.at[0];
    struct text plain = encode(&new_shape, &written, false),
                snapshot = encode(&new_shape, &written, true);
    assert_null(decode(&new_shape, plain, false)->gathered);
    assert_int_equal(decode(&new_shape, snapshot, true)->gathered->weight, 30);
    assert_null(decode(&new_shape, plain, true));
}

static void snapshot_leaves_out_what_only_the_record_needs(void **state)
{
    struct thing written = full_thing();

    (void)state;
    written.gathered = &written.parts.at[0];
    struct text snapshot = encode(&new_shape, &written, true);
    assert_int_equal(decode(&new_shape, snapshot, true)->hash, 0);
    written.hash = 0;
    assert_text_equal(encode(&new_shape, &written, true), snapshot);
}

static void lower_limit_on_requests_leaves_stored_records_readable(void **state)
{
    static const struct field lowered[] = {
        FIELD(struct thing, 3, parts, "parts", OBJECTS, OPTIONAL, "Its parts.", .max = 1,
              .shape = &part_shape),
    };
    static const struct shape lowered_shape = {STORED_SHAPE(struct thing, lowered)};
    struct thing written = full_thing();

    (void)state;
    assert_int_equal(
        decode(&lowered_shape, encode(&new_shape, &written, false), false)->parts.count, 2);
}

static void value_that_the_rules_could_not_handle_is_refused(void **state)
{
    struct thing unknown_choice = full_thing(), too_many = full_thing();

    (void)state;
    unknown_choice.colour = 2;
    assert_null(decode(&new_shape, encode(&new_shape, &unknown_choice, false), false));
    *ARENA_PUSH(&arena, too_many.parts) = (struct part){0};
    assert_non_null(decode(&new_shape, encode(&new_shape, &too_many, false), false));
    *ARENA_PUSH(&arena, too_many.parts) = (struct part){0};
    assert_null(decode(&new_shape, encode(&new_shape, &too_many, false), false));
    assert_null(decode(&new_shape, TEXT("\x02\x06\x00"), false)); /* Bytes for `count`. */
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(defaults_take_no_bytes),
        cmocka_unit_test(field_that_an_older_release_lacked_reads_as_its_default),
        cmocka_unit_test(older_release_changes_a_record_and_keeps_the_tags_it_does_not_know),
        cmocka_unit_test(absent_empty_and_zero_stay_apart),
        cmocka_unit_test(object_of_any_size_reads_back),
        cmocka_unit_test(only_a_snapshot_has_what_is_gathered),
        cmocka_unit_test(snapshot_leaves_out_what_only_the_record_needs),
        cmocka_unit_test(lower_limit_on_requests_leaves_stored_records_readable),
        cmocka_unit_test(value_that_the_rules_could_not_handle_is_refused),
    };

    return cmocka_run_group_tests(tests, NULL, free_arena);
}
