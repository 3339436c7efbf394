/* The mistakes in a table of fields that the compiler cannot see. */
#include "core/kinds.h"

#include "engine/format.h"
#include "support/check.h"
#include "support/shapes.h"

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
