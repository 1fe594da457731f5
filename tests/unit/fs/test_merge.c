#include "tests/unit/unit.h"

#include "fs/content/merge.h"

#include <string.h>

/* Each letter is a line. */
static struct buf lines_of(const char *letters)
{
    struct buf text = {0};
    for (; *letters; letters++)
        buf_printf(&text, "%c\n", *letters);
    return text;
}

static void free_all(struct buf *versions, size_t count)
{
    for (size_t i = 0; i < count; i++)
        buf_free(&versions[i]);
}

static void changes_merge_unless_they_overlap(void **state)
{
    static const char *const cases[][4] = {
        {"abcde", "Abcde", "abcdE", "AbcdE"},
        {"abcde", "bcde", "abcdef", "bcdef"},
        {"abcde", "aXcde", "aXcde", "aXcde"},
        {"abc", "abc", "", ""},
        {"", "", "x", "x"},
        {"abcde", "abXde", "abYde", NULL},
        {"abcde", "aXcde", "abYde", NULL},
        {"ab", "abx", "aby", NULL},
        {"abcde", "", "abcdE", NULL},
        {"", "x", "y", NULL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *const *row = cases[i];
        struct buf v[] = {lines_of(row[0]),
                          lines_of(row[1]),
                          lines_of(row[2]),
                          lines_of(row[3] ? row[3] : ""),
                          {0}};
        assert_int_equal(merge_cleanly(&v[0], &v[1], &v[2], &v[4]), row[3] != NULL);
        assert_string_equal(buf_text(&v[4]), buf_text(&v[3]));
        free_all(v, COUNT_OF(v));
    }
}

static void a_merge_keeps_line_ends_and_bytes_of_any_encoding(void **state)
{
    struct buf v[4] = {0};
    buf_append_text(&v[0], "a\r\n\xe9\r\nc\r\nd");
    buf_append_text(&v[1], "A\r\n\xe9\r\nc\r\nd");
    buf_append_text(&v[2], "a\r\n\xe9\r\nc\r\nD");
    assert_true(merge_cleanly(&v[0], &v[1], &v[2], &v[3]));
    assert_string_equal(buf_text(&v[3]), "A\r\n\xe9\r\nc\r\nD");
    free_all(v, COUNT_OF(v));
}

static void only_text_within_the_limit_is_merged_or_compared(void **state)
{
    struct buf v[] = {lines_of("abcde"), lines_of("Abcde"), lines_of("abcDe"), {0}};
    const size_t filling = MERGE_SIZE_MAX - v[0].length;
    for (size_t i = 0; i < 3; i++) {
        memset(buf_reserve(&v[i], filling), 'x', filling);
        buf_commit(&v[i], filling);
    }
    assert_true(merge_cleanly(&v[0], &v[1], &v[2], &v[3]));
    assert_true(merge_reverts(&v[0], &v[1], &v[2]));
    buf_append_byte(&v[2], 'x');
    assert_false(merge_cleanly(&v[0], &v[1], &v[2], &v[3]));
    assert_false(merge_reverts(&v[0], &v[1], &v[2]));
    buf_truncate(&v[2], 100000);
    buf_append_byte(&v[2], 0);
    assert_false(merge_cleanly(&v[0], &v[1], &v[2], &v[3]));
    assert_false(merge_reverts(&v[0], &v[1], &v[2]));
    assert_false(merge_print_diff(&v[0], &v[2], &v[3]));
    free_all(v, COUNT_OF(v));
}

/* Every `step`th line from `first` to `last` is changed. */
static struct buf numbered(int first, int last, int step)
{
    struct buf text = {0};
    for (int i = 0; i < 40000; i++)
        buf_printf(&text, "%s%d\n", i >= first && i <= last && i % step == 0 ? "new " : "", i);
    return text;
}

static void thousands_of_changes_all_over_a_long_file_are_not_merged(void **state)
{
    struct buf v[] = {numbered(1, 0, 1),      numbered(0, 0, 1),      numbered(9, 9000, 2),
                      numbered(9, 40000, 40), numbered(9, 40000, 10), {0}};
    assert_true(merge_cleanly(&v[0], &v[1], &v[2], &v[5]));
    assert_true(merge_cleanly(&v[0], &v[1], &v[3], &v[5]));
    assert_true(merge_reverts(&v[0], &v[1], &v[3]));
    assert_false(merge_cleanly(&v[0], &v[1], &v[4], &v[5]));
    assert_false(merge_cleanly(&v[0], &v[4], &v[1], &v[5]));
    assert_false(merge_reverts(&v[0], &v[1], &v[4]));
    assert_true(merge_reverts(&v[0], &v[4], &v[0]));
    assert_int_equal(merge_with_markers(&v[0], &v[1], &v[4], "", "", &v[5]), MERGE_CLEAN);
    free_all(v, COUNT_OF(v));
}

static void markers_stand_only_around_what_overlaps(void **state)
{
    struct buf v[] = {lines_of("abcde"), lines_of("Abcdx"), lines_of("abcdy"), {0}};
    assert_int_equal(merge_with_markers(&v[0], &v[1], &v[2], "one", "two", &v[3]), MERGE_MARKED);
    assert_string_equal(buf_text(&v[3]), "A\nb\nc\nd\n<<<<<<< one\nx\n=======\ny\n>>>>>>> two\n");
    free_all(v, COUNT_OF(v));
}

static void a_diff_is_unified(void **state)
{
    struct buf v[] = {lines_of("123456"), lines_of("12345"), {0}};
    buf_append_text(&v[1], "x");
    assert_true(merge_print_diff(&v[0], &v[1], &v[2]));
    assert_string_equal(buf_text(&v[2]),
                        "@@ -3,4 +3,4 @@\n 3\n 4\n 5\n-6\n+x\n\\ No newline at end of file\n");
    free_all(v, COUNT_OF(v));
}

static bool reverts(const char *before, const char *after, const char *later)
{
    struct buf v[] = {lines_of(before), lines_of(after), lines_of(later)};
    const bool result = merge_reverts(&v[0], &v[1], &v[2]);
    free_all(v, COUNT_OF(v));
    return result;
}

static void a_stale_copy_is_told_from_a_rewrite(void **state)
{
    assert_true(reverts("abcde", "aXcde", "abcde"));
    assert_true(reverts("abcde", "aXcde", "abcdE"));
    assert_true(reverts("abcde", "aXcde", "abCde"));
    assert_true(reverts("abcde", "aXcYe", "aXcde"));
    assert_true(reverts("abcde", "abXcde", "abcdE"));
    assert_true(reverts("abcde", "acde", "abcdE"));
    assert_true(reverts("abc", "abcX", "Abc"));
    assert_true(reverts("aaab", "aaaab", "aaabc"));
    assert_true(reverts("", "x", ""));

    assert_false(reverts("abcde", "aXcde", "aXcde"));
    assert_false(reverts("abcde", "aXcde", "aXCde"));
    assert_false(reverts("abcde", "aXcde", "aYcde"));
    assert_false(reverts("abcde", "aXcde", "acde"));
    assert_false(reverts("abcde", "aXcde", "abXcde"));
    assert_false(reverts("abcde", "aXcde", ""));
    assert_false(reverts("abcde", "abXcde", "abYcde"));
    assert_false(reverts("abcde", "acde", "aYcde"));
    assert_false(reverts("a", "aX", "Y"));
    assert_false(reverts("abc", "abc", "xyz"));
}

static void a_hunk_that_slides_is_still_the_same_hunk(void **state)
{
    assert_false(reverts("a}_b}_c", "a}_X}_b}_c", "a}_XY}_b}_c"));
    assert_false(reverts("a}_b}_c", "a}_X}_b}_c", "aY}_Z}_b}_c"));
    assert_false(reverts("a___b", "a__b", "A__B"));
    assert_false(reverts("a__b", "a___b", "A___b"));
    assert_false(reverts("a__b", "a___b", "a___B"));
}

/* Lines are distinct but for a filler, and two changes fall into separate halves. */
static void any_edit_to_a_stale_copy_is_caught_and_none_to_a_fresh_one(void **state)
{
    uint64_t seed = 1;
    for (int round = 0; round < 2000; round++) {
        struct buf halves[2][2] = {0};
        for (int half = 0; half < 2; half++) {
            struct buf *old = &halves[half][0], *new = &halves[half][1];
            for (int i = 0; i < 8; i++)
                buf_append_byte(old, (uint8_t)(unit_random(&seed, 3) ? 'a' + half * 8 + i : '_'));
            const size_t at = unit_random(&seed, 7), cut = unit_random(&seed, 3);
            buf_append(new, old->data, at);
            if (!cut || unit_random(&seed, 2))
                buf_printf(new, "%c%s", 'X' + half, unit_random(&seed, 2) ? "_" : "");
            buf_append(new, old->data + at + cut, old->length - at - cut);
        }
        char *v[4];
        for (int i = 0; i < 4; i++)
            v[i] = mem_format("%s123%s", buf_text(&halves[0][i & 1]), buf_text(&halves[1][i >> 1]));
        if (!reverts(v[0], v[1], v[2]) || !reverts(v[0], v[2], v[1]) || reverts(v[0], v[1], v[3]) ||
            reverts(v[0], v[2], v[3]))
            fail_msg("%s %s %s %s", v[0], v[1], v[2], v[3]);
        for (int i = 0; i < 4; i++) {
            free(v[i]);
            buf_free(&halves[i & 1][i >> 1]);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(changes_merge_unless_they_overlap),
        cmocka_unit_test(a_merge_keeps_line_ends_and_bytes_of_any_encoding),
        cmocka_unit_test(only_text_within_the_limit_is_merged_or_compared),
        cmocka_unit_test(thousands_of_changes_all_over_a_long_file_are_not_merged),
        cmocka_unit_test(markers_stand_only_around_what_overlaps),
        cmocka_unit_test(a_diff_is_unified),
        cmocka_unit_test(a_stale_copy_is_told_from_a_rewrite),
        cmocka_unit_test(a_hunk_that_slides_is_still_the_same_hunk),
        cmocka_unit_test(any_edit_to_a_stale_copy_is_caught_and_none_to_a_fresh_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
