#include "tests/unit/unit.h"

#include "core/vt/vt.h"
#include "mux/modes/url_finder.h"

enum { COLUMNS = 30, ROWS = 10 };

static void expect(const char *output, const char *expected)
{
    struct vt *vt = vt_new(COLUMNS, ROWS, 0);
    vt_write(vt, output, strlen(output));
    struct buf text = {0};
    for (int y = 0; y < ROWS; y++)
        url_finder_add_row(&text, vt_screen(vt)->lines[y], COLUMNS);
    struct strings urls = {0};
    url_finder_finish(&text, &urls);
    char *joined = strings_join(&urls, " ");
    assert_string_equal(joined, expected);
    free(joined);
    strings_free(&urls);
    vt_free(vt);
}

static void the_sentence_around_is_left_out(void **state)
{
    expect("(see https://a.test/x_(y)).\r\n<http://b.test>, 'http://b.test'",
           "http://b.test https://a.test/x_(y)");
    expect("https:// file:///etc/passwd", "");
}

static void wrapped_ones_are_whole(void **state)
{
    expect("Log in: https://a.test/authorize?client=0123456789&state=abc now",
           "https://a.test/authorize?client=0123456789&state=abc");
}

static void a_programs_own_breaks_are_joined_too(void **state)
{
    expect("  https://a.test/authorize?cl\r\n  ient=0123456789&state=abcde\r\n  fg\r\n$",
           "https://a.test/authorize?client=0123456789&state=abcdefg https://a.test/authorize?cl");
    expect("https://a.test/short\r\nprompt$", "https://a.test/short");
}

static void only_web_links_count(void **state)
{
    expect("\033]8;;https://a.test/doc\adoc\033]8;;\a \033]8;;file:///http://b.test/x\ax\033]8;;\a",
           "https://a.test/doc");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_sentence_around_is_left_out),
        cmocka_unit_test(wrapped_ones_are_whole),
        cmocka_unit_test(a_programs_own_breaks_are_joined_too),
        cmocka_unit_test(only_web_links_count),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
