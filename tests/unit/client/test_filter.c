#include "tests/unit/unit.h"

#include "client/run/filter.h"
#include "core/base/text.h"

#include <string.h>

static char *filtered(const char *text, size_t length, size_t piece)
{
    struct filter filter = {0};
    struct buf out = {0};
    for (size_t at = 0; at < length; at += piece)
        filter_feed(&filter, (const uint8_t *)text + at, SMALLER(piece, length - at), &out);
    return buf_take(&out);
}

static void expect(const char *given, const char *wanted)
{
    for (size_t piece = 1; piece <= strlen(given); piece++) {
        char *got = filtered(given, strlen(given), piece);
        assert_string_equal(got, wanted);
        free(got);
    }
}

static void text_colour_and_movement_pass(void **state)
{
    const char *all[] = {"a\tb\b\r\n",
                         "é語😀",
                         "\033[1;38:2::1:2:3m\033[m",
                         "\033[2A\033[3;4H",
                         "\033[K\033[2J",
                         "\033[?25l\033[?25h",
                         "\0337\0338\033[s\033[u"};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        expect(all[i], all[i]);
}

static void nothing_else_does(void **state)
{
    const char *all[] = {
        "\033]52;c;aGk=\a",
        "\033]0;title\033\\",
        "\033Ptmux;\033\033]52;c;aGk=\a\033\\",
        "\033_Gi=1\033\\",
        "\033ktitle\033\\",
        "\033[6n",
        "\033[c",
        "\033Z",
        "\005",
        "\033[21t",
        "\033[?1049h",
        "\033[?25;1000h",
        "\033[>4;2m",
        "\033[>1u",
        "\033[3J",
        "\033[03J",
        "\033[5i",
        "\033[1;2r",
        "\033[1 @",
        "\033c",
        "\033(0",
        "\033(M",
        "\016",
        "\a",
        "\177",
    };
    for (size_t i = 0; i < COUNT_OF(all); i++) {
        char *given = mem_format("a%sb", all[i]);
        expect(given, "ab");
        free(given);
    }
    expect("\302\2336n \2336n \303a", "\ufffd6n \ufffd6n \ufffda");
    expect("\033]never ends\nnext", "\nnext");
    char *endless = mem_format("\033[%0300dmb", 1);
    expect(endless, "b");
    free(endless);
}

/* So dropping one sequence never joins its neighbours into another. */
static void filtering_twice_changes_nothing(void **state)
{
    static const char alphabet[] = "\033\033\033[[]P\\\a\n?25;3hlmJn \302\233\342\0";
    uint64_t seed = 1;
    for (int round = 0; round < 5000; round++) {
        char given[24];
        for (size_t i = 0; i < sizeof given; i++)
            given[i] = alphabet[unit_random(&seed, sizeof alphabet)];
        char *once = filtered(given, sizeof given, 5), *twice = filtered(once, strlen(once), 7);
        assert_string_equal(once, twice);
        assert_true(text_is_utf8(once, strlen(once)) && !strstr(once, "\033]"));
        free(once);
        free(twice);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_colour_and_movement_pass),
        cmocka_unit_test(nothing_else_does),
        cmocka_unit_test(filtering_twice_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
