#include "tests/unit/unit.h"

#include "core/base/mem.h"
#include "mux/display/address.h"
#include "mux/display/shown.h"
#include "mux/modes/location_finder.h"
#include "mux/modes/pasted_path.h"

#include <string.h>

/* Frees `got`. "-" stands for NULL. */
static void expect(char *got, const char *wanted)
{
    assert_string_equal(got ? got : "-", wanted);
    free(got);
}

static void a_paste_is_one_path_or_none(void **state)
{
    static const char *const cases[][2] = {
        {"/a/b c.png\n", "/a/b c.png"},
        {"'/a/it'\\''s.png' ", "/a/it's.png"},
        {"/a/it's.png", "/a/it's.png"},
        {"\"/a/\\\"$x\\y\"", "/a/\"$x\\y"},
        {"/a/b\\ \\(1\\).png", "/a/b (1).png"},
        {"file://localhost/a/b%20c", "/a/b c"},
        {"~/b", "/home/b"},
        {"file://other/a", "-"},
        {"b.png", "-"},
        {"'/a", "-"},
        {"/a\n/b", "-"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect(pasted_path_read(cases[i][0], strlen(cases[i][0]), "/home"), cases[i][1]);
}

static char *describe(const char *url)
{
    struct address address;
    if (address_read(url, &address, NULL) < 0)
        return NULL;
    char *through = address.is_local ? address_through(url, &address, 9) : mem_string("remote");
    char *text = mem_format("%s:%u %u %s", address.host, address.port, address.callback, through);
    free(through);
    return text;
}

static void an_address_names_its_host_and_its_callback(void **state)
{
    static const char *const cases[][2] = {
        {"https://a.test/?x=1&redirect_uri=http%3A%2F%2Flocalhost%3A1455%2Fb&y",
         "a.test:443 1455 remote"},
        {"HTTP://a.test?redirect_uri=http://[::1]:7/", "a.test:80 7 remote"},
        {"https://a.test/?redirect_uri=https://b.test:8/", "a.test:443 0 remote"},
        {"https://a.test/?not_redirect_uri=http://localhost:7#&redirect_uri=http://localhost:8",
         "a.test:443 0 remote"},
        {"http://localhost.test/", "localhost.test:80 0 remote"},
        {"http://app.localhost:3000/a#b", "app.localhost:3000 0 http://app.localhost:9/a#b"},
        {"http://0.0.0.0:8000", "0.0.0.0:8000 0 http://localhost:9"},
        {"http://2130706433/", "127.0.0.1:80 0 http://127.0.0.1:9/"},
        {"https://good.test@evil.test/", "-"},
        {"https://evil.test\\.good.test/", "-"},
        {"https://göod.test/", "-"},
        {"https:///evil.test", "-"},
        {"file:///etc/passwd", "-"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect(describe(cases[i][0]), cases[i][1]);
}

static void any_part_of_a_shown_line_is_known(void **state)
{
    struct shown shown = {0};
    assert_false(shown_has(&shown, "/home/me/secret.png"));
    const char *line = "paste x/home/me/secret.pngx here";
    shown_add(&shown, line, strlen(line));
    assert_true(shown_has(&shown, "/home/me/secret.png"));
    assert_false(shown_has(&shown, "/home/me/secrets.png"));
    shown_free(&shown);
}

static void locations_are_found_and_kept_under_the_root(void **state)
{
    struct strings found = {0};
    location_finder_list("at 12:30 on http://a.test:80 or localhost:81, 10.0.0.1:82\n"
                         "│src/é.c:12:5: error (../b.h:7)\n  File \"/w/a b.py\", line 3, in f\n",
                         &found);
    expect(strings_join(&found, "|"), "/w/a b.py:3|../b.h:7|src/é.c:12");
    strings_free(&found);
    expect(location_finder_resolve("/w", "/w/x", "../a//./b"), "a/b");
    expect(location_finder_resolve("/w", "/tmp", "/w/a"), "a");
    expect(location_finder_resolve("/w", "/w", "a/../../etc/passwd"), "-");
    expect(location_finder_resolve("/w", "/w", "/work/a"), "-");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_paste_is_one_path_or_none),
        cmocka_unit_test(an_address_names_its_host_and_its_callback),
        cmocka_unit_test(any_part_of_a_shown_line_is_known),
        cmocka_unit_test(locations_are_found_and_kept_under_the_root),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
