#include "tests/unit/unit.h"

#include "core/base/path.h"
#include "core/base/text.h"
#include "core/base/units.h"

#include <string.h>

static void paths_obey_the_rule(void **state)
{
    const char *good[] = {"", "a", "a/b", "...", ".a/..b", "a b/\n", "%41#?+"};
    const char *bad[] = {"/", "/a", "a/", "a//b", ".", "..", "a/../b", "a/."};
    for (size_t i = 0; i < COUNT_OF(good); i++)
        assert_int_equal(path_check(good[i], strlen(good[i]), NULL), 0);
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_int_equal(path_check(bad[i], strlen(bad[i]), NULL), -EINVAL);
    assert_int_equal(path_check("a\0b", 3, NULL), -EINVAL);
    char long_name[PATH_NAME_LIMIT + 1];
    memset(long_name, 'x', sizeof(long_name));
    assert_int_equal(path_check(long_name, PATH_NAME_LIMIT, NULL), 0);
    assert_int_equal(path_check(long_name, sizeof(long_name), NULL), -ENAMETOOLONG);
}

static void typed_paths_stay_under_the_root(void **state)
{
    const char *cases[][2] = {
        {"a/b", "a/b"}, {"/w/a", "a"},  {"/w", ""},        {"./a/", "a"},  {".", ""},
        {"/wx", NULL},  {"/etc", NULL}, {"/w/../x", NULL}, {"../x", NULL}, {"/w//", NULL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *path = NULL;
        assert_int_equal(path_from_user("/w", cases[i][0], &path, NULL) == 0, cases[i][1] != NULL);
        assert_true(text_equals(path, cases[i][1]));
        free(path);
    }
}

static void errors_are_printable_and_bounded(void **state)
{
    struct error error;
    assert_int_equal(error_set(&error, EPROTO, "%s", "\033[2J\xc2\x9b\xff é\n"), -EPROTO);
    assert_int_equal(error_prefix(&error, error.code, "box"), -EPROTO);
    assert_string_equal(error.text, "box: \\x1b[2J\\xc2\\x9b\\xff é\\x0a");
    assert_int_equal(error_set(&error, EIO, "%*s", ERROR_TEXT_SIZE - 2, "éé"), -EIO);
    assert_int_equal(error_prefix(&error, -EIO, "%s", ""), -EIO);
    assert_true(text_ends_with(error.text, "..."));
    assert_true(text_is_utf8(error.text, strlen(error.text)));
}

static void text_is_quoted_for_shells_and_urls(void **state)
{
    struct buf out = {0};
    text_append_shell_word(&out, "it's $x");
    text_append_url_part(&out, "a b/%é~");
    assert_string_equal(buf_text(&out), "'it'\\''s $x'a%20b%2F%25%C3%A9~");
    buf_free(&out);
}

static void units_are_read_strictly(void **state)
{
    int64_t value = 0;
    assert_true(units_parse_duration("90", &value, NULL) == 0 && value == 90000);
    assert_true(units_parse_duration("1.5h", &value, NULL) == 0 && value == 5400000);
    assert_true(units_parse_size("2Gi", &value, NULL) == 0 && value == INT64_C(2) << 30);
    const char *bad[] = {"", "-1", "1e3", "nan", "5x", "m", "99999999999999999999999"};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        assert_int_equal(units_parse_duration(bad[i], &value, NULL), -EINVAL);
        assert_int_equal(units_parse_size(bad[i], &value, NULL), -EINVAL);
        assert_int_equal(units_parse_count(bad[i], 0, 5000, &value, NULL), -EINVAL);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(paths_obey_the_rule),
        cmocka_unit_test(typed_paths_stay_under_the_root),
        cmocka_unit_test(errors_are_printable_and_bounded),
        cmocka_unit_test(text_is_quoted_for_shells_and_urls),
        cmocka_unit_test(units_are_read_strictly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
