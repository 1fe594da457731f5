#include "tests/unit/unit.h"

#include "core/base/text.h"
#include "mux/config/words.h"
#include "mux/format/format.h"

#include <string.h>

static enum format_origin look_up(const void *context, const char *name, struct buf *value)
{
    static const char *const VALUES[][2] = {
        {"pane_title", "#[red]#{one}$(x)"}, {"path", "/a/bc"}, {"one", "1"}, {"@own", "#{one}!"},
        {"@loop", "#{E:@loop}#{E:@loop}"},
    };
    for (size_t i = 0; i < COUNT_OF(VALUES); i++) {
        if (text_equals(VALUES[i][0], name)) {
            buf_append_text(value, VALUES[i][1]);
            return *name == '@' ? FORMAT_OWN : FORMAT_FOREIGN;
        }
    }
    return FORMAT_MISSING;
}

static const struct format_source SOURCE = {.look_up = look_up};

static void expect(char *text, const char *expected)
{
    assert_string_equal(text, expected);
    free(text);
}

static void formats_expand(void **state)
{
    static const char *const cases[][2] = {
        {"#{one}#{missing}###,#}", "1#,}"},
        {"#{?one,a#,b,c}#{?missing,a,#{?one,b,c}}", "a,bb"},
        {"#{b:path} #{d:path} #{=2:path} #{=-2:path} #{=/3/..:path}", "bc /a /a bc /a/.."},
        {"#{s|/a|~|:path} #{p4;=1:one}", "~/bc 1"},
        {"#{==:#{one},1}#{!=:a,a}#{m:*bc,#{path}}#{&&:1,0}#{>=:3.3,3.2}", "10101"},
        {"#{@own} #{E:@own} #{E:@loop}", "#{one}! 1! "},
        {"#{E:pane_title}", "#[red]#{one}$(x)"},
        {"#[fg=#F38BA8]#{", "#[fg=#F38BA8]"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect(format_text(&SOURCE, cases[i][0]), cases[i][1]);
    expect(format_styled(&SOURCE, "#[bold]#T"), "#[bold]##[red]##{one}$(x)");
}

static void a_shell_gets_foreign_text_only_as_variables(void **state)
{
    struct strings variables = {0};
    expect(format_shell(&SOURCE, "a #T '#T' \"b #T\" #{one}", &variables),
           "a \"${EASEL_FORMAT_0}\" ''\"${EASEL_FORMAT_1}\"'' \"b ${EASEL_FORMAT_2}\" 1");
    assert_string_equal(variables.items[1], "EASEL_FORMAT_1=#[red]#{one}$(x)");
    assert_string_equal(variables.items[2], "EASEL_FORMAT_2=__red___one___x_");
    strings_free(&variables);
}

static void statements_become_lines(void **state)
{
    static const char *const cases[][2] = {
        {"bind \\ splitw # why", "bind '\\' splitw "},
        {"bind r source x\\; display \"a $A\"", "bind r source x \\; display 'a b' "},
        {"bind \\; last-pane", "bind \\; last-pane "},
        {"bind x {\n a # why\n b '$A'\n}", "bind x 'a ; b $A ; ' "},
        {"set a \\\n \"\\u00e9\\e\" -t {last}", "set a \u00e9\033 -t {last} "},
    };
    struct strings variables = {0};
    strings_add(&variables, "A=b");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct words_file file = {cases[i][0], &variables};
        struct buf line = {0};
        assert_int_equal(words_take_statement(&file, &line, NULL), 0);
        expect(buf_take(&line), cases[i][1]);
    }
    strings_free(&variables);
    expect(words_fill("rename '%%'", "a'; run x"), "rename 'a'\\''; run x'; ");
}

static void any_text_is_read_to_its_end(void **state)
{
    static const char *const PIECES[] = {
        "#{", "}", "{",  "#(", ")", "#[", "?",   ",", ":", ";", "\\",   "'", "\"",   "\n",
        "$",  "#", "s/", "=",  "p", "-",  "m/r", "E", "9", " ", "path", "/", "\xff", "u"};
    uint64_t seed = 1;
    for (int round = 0; round < 5000; round++) {
        struct buf text = {0};
        struct buf line = {0};
        struct strings variables = {0};
        for (uint64_t left = unit_random(&seed, 20); left > 0; left--)
            buf_append_text(&text, PIECES[unit_random(&seed, COUNT_OF(PIECES))]);
        char *exact = mem_string(buf_text(&text));
        char *shell = format_shell(&SOURCE, exact, &variables);
        assert_null(strstr(shell, "$(x)"));
        for (struct words_file file = {exact, &variables}; *file.at;) {
            const char *before = file.at;
            words_take_statement(&file, &line, NULL);
            assert_true(file.at > before);
        }
        free(shell);
        free(exact);
        strings_free(&variables);
        buf_free(&line);
        buf_free(&text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(formats_expand),
        cmocka_unit_test(a_shell_gets_foreign_text_only_as_variables),
        cmocka_unit_test(statements_become_lines),
        cmocka_unit_test(any_text_is_read_to_its_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
