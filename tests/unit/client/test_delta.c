#include "tests/unit/unit.h"

#include "client/history/patch.h"
#include "core/history/timeline.h"

static struct capture add_text(struct delta *delta, const char *text)
{
    struct buf content = {0};
    buf_append_text(&content, text);
    return delta_add_content(delta, &content);
}

static void the_work_for_one_path_is_bounded(void **state)
{
    struct delta delta = {
        .path = mem_string("f"), .edits = mem_alloc(2, sizeof(struct delta_edit)), .count = 2};
    delta.edits[0].before = add_text(&delta, "1\n2\n3\n4\n5\n");
    delta.edits[0].after = add_text(&delta, "a\n2\n3\n4\n5\n");
    delta.edits[1].before = add_text(&delta, "a\n2\nyours\n4\n5\n");
    delta.edits[1].after = delta.now = add_text(&delta, "a\n2\nyours\n4\nb\n");
    struct buf patch = {0};
    struct capture wanted;
    assert_int_equal(patch_append(&delta, PATCH_TO_APPLY, &patch), PATCH_WHOLE);
    assert_true(delta_take_back(&delta, &wanted));

    assert_true(delta_may_compare(&delta, TIMELINE_CONTENTS_MAX));
    assert_false(delta_may_compare(&delta, 2 * (uint64_t)TIMELINE_CONTENTS_MAX));
    assert_int_equal(patch_append(&delta, PATCH_TO_READ, &patch), PATCH_LACKS_CONTENT);
    assert_false(delta_take_back(&delta, &wanted));
    buf_free(&patch);
    delta_free(&delta);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_work_for_one_path_is_bounded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
