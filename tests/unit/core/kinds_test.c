/* The mistakes in a table of fields that the compiler cannot see. */
#include "core/kinds.h"

#include "engine/format.h"
#include "support/check.h"

#define CHECK(holds, field, flaw)                                                                  \
    if (!(holds)) {                                                                                \
        fail_msg("the field %s %s", (field)->name.at, flaw);                                       \
    }

static bool fits_its_member(const struct field *field)
{
    if (field_is_text(field)) {
        return field->size == sizeof(struct text);
    }
    switch (field->type) {
    case FIELD_CHOICE:
        return field->size == sizeof(int64_t) ||
               (field->size == sizeof(unsigned) && !(field->flags & NULLABLE));
    case FIELD_BOOLEAN:
        return field->size == sizeof(bool) && !(field->flags & NULLABLE);
    case FIELD_IDS:
    case FIELD_OBJECTS:
        return field->size == sizeof(field_vector);
    case FIELD_OBJECT:
        return field->size == field->shape->size;
    default:
        return field->size == sizeof(int64_t);
    }
}

static void check_shape(const struct shape *shape, bool is_stored)
{
    assert_true(!is_stored || shape->unknown_offset > 0);
    for (const struct field *field = shape->fields; field < shape->fields + shape->count; field++) {
        bool is_derived = field->number != NULL || field->text != NULL || field->write != NULL;
        bool is_public = field->flags & SHOWN || field_is_input(field);
        CHECK(is_derived ? field->size == 0 : fits_its_member(field), field, "has the wrong type");
        CHECK(!is_public || (field->doc && field->doc[0] != '\0'), field, "is not documented");
        CHECK((field->shape != NULL) == (field->type >= FIELD_OBJECTS), field,
              "has the wrong shape");
        for (const struct field *other = shape->fields; other < field; other++) {
            CHECK(field->tag == 0 || field->tag != other->tag, field, "has another's tag");
            CHECK(field->tag == 0 || other->tag == 0 || field->offset != other->offset, field,
                  "is stored twice");
            CHECK(!(field->flags & other->flags & SHOWN) || !text_equal(field->name, other->name),
                  field, "is shown twice");
        }
        if (field->shape != NULL) {
            check_shape(field->shape, is_stored && field->tag != 0);
        }
    }
}

static void every_table_is_sound(void **state)
{
    (void)state;
    for (const struct kind *const *kind = kinds; *kind != NULL; kind++) {
        check_shape((*kind)->shape, true);
        if ((*kind)->event_shape != NULL) {
            check_shape((*kind)->event_shape, false);
        }
    }
    check_shape(&index_entry_shape, true);
    check_shape(&head_shape, true);
}

static void every_kind_and_index_has_keys_of_its_own(void **state)
{
    struct arena arena = {0};

    (void)state;
    for (const struct kind *const *kind = kinds; *kind != NULL; kind++) {
        assert_ptr_equal(kind_of_key(format_key(&arena, *kind, TEXT("ann\0sale"))), *kind);
        for (const struct index *const *index = (*kind)->indexes; index && *index; index++) {
            assert_ptr_equal((*index)->owner, *kind);
        }
    }
    for (const struct index *index = NULL; (index = kinds_next_index(index)) != NULL;) {
        struct text key = format_key(&arena, &index->entries, index_bound(&arena, TEXT("ann"), 7));
        assert_ptr_equal(kind_of_key(key), &index->entries);
        assert_in_range(index->entries.letter, 'A', 'z');
    }
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_table_is_sound),
        cmocka_unit_test(every_kind_and_index_has_keys_of_its_own),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
