#include "tests/unit/unit.h"

#include "core/base/base64.h"
#include "core/vt/history.h"
#include "core/vt/row_codec.h"
#include "core/vt/vt.h"
#include "tests/unit/vt/screens.h"

static void put(struct vt *vt, const char *text)
{
    vt_write(vt, text, strlen(text));
    assert_true(screens_is_sound(vt_screen(vt)));
}

static struct vt *showing(int columns, int rows, const char *text)
{
    struct vt *vt = vt_new(columns, rows, 100);
    put(vt, text);
    return vt;
}

static void describe_row(const struct vt_row *row, struct buf *text)
{
    vt_row_append_text(row, 0, row->wrapped ? row->length : vt_row_text_length(row), text);
    buf_append_text(text, row->wrapped ? "\\" : "|");
}

/* Each line ends in | or, if it wraps, in \; a # follows the history. */
static void expect(const struct vt *vt, const char *expected)
{
    const struct vt_screen *screen = vt_screen(vt);
    struct buf text = {0};
    struct vt_row row = {0};
    for (uint64_t number = screen->history_first; number < screen->history_end; number++) {
        size_t size = 0;
        const char *line = vt_history_line(vt_history(vt), number, &size);
        assert_true(vt_row_decode(&row, line, size, screen->columns));
        describe_row(&row, &text);
    }
    buf_append_text(&text, text.length > 0 ? "#" : "");
    for (int y = 0; y < screen->rows; y++)
        describe_row(screen->lines[y], &text);
    assert_string_equal(buf_text(&text), expected);
    vt_row_free(&row);
    buf_free(&text);
}

static void expect_cursor(const struct vt *vt, int column, int row)
{
    assert_int_equal(vt_screen(vt)->cursor_column, column);
    assert_int_equal(vt_screen(vt)->cursor_row, row);
}

static void expect_event(const struct vt_event *event, uint64_t count, const char *text)
{
    assert_int_equal(event->count, count);
    assert_int_equal(event->text.length, strlen(text));
    assert_memory_equal(event->text.data, text, strlen(text));
}

static void sequences_have_their_effect(void **state)
{
    static const char *const cases[][2] = {
        {"abcdefgh", "abcdef\\gh||"},
        {"abcdef\r\ng", "abcdef|g||"},
        {"abcde日", "abcde\\日||"},
        {"日本\033[2Gx", " x本|||"},
        {"\033[?7labcdefgh", "abcdeh|||"},
        {"1\r\n2\r\n3\r\n4", "1|#2|3|4|"},
        {"1\r\n2\033[2J", "1|2|#|||"},
        {"1\r\n2\033[2J\033[3J", "|||"},
        {"1\033[?1049h\r\n\n\n\n2\033[?1049l3", "13|||"},
        {"\033(0lqk\033(Bq", "┌─┐q|||"},
        {"ab\033[3b", "abbbb|||"},
        {"é\033[3b", "éééé|||"},
        {"abc\r\033[4hx", "xabc|||"},
        {"abcdefg\b\bX", "abcdeX\\g||"},
        {"a\xff"
         "b\xe6\x97"
         "c\xed\xa0\x80",
         "a�b�c�|||"},
        {"a\xc2\x9b"
         "2Jb",
         "a2Jb|||"},
        {"a\033_hidden\033\\b\033[1\030c", "abc|||"},
        {"\033[2;3r\033[?6hx\033[9;1Hy", "|x|y|"},
        /* As xterm and DEC document it. */
        {"\033[?1049h\033(0\033[?1049lxxx", "xxx|||"},
        {"\033[1\"qke\033[0\"qgo\033[?2K", "ke|||"},
        {"a\033[1\"qb\033[0m\033[2\"qc\r\nd\033[?2J", " b|||"},
        {"\033[1\"qab\033[2K", "|||"},
        {"a\0337\033[?47h\033[3;3H\0337\033[?47l\0338b", "ab|||"},
        {"\033[?47h\033[2;2H\0337\033[?47l\033[H\0337\033[?47h\0338x", "| x||"},
        {"\033[?47hx\033[?47l\033[?47h", "x|||"},
        {"\033[?1047hx\033[?1047l\033[?47h", "|||"},
        {"abcdef\0337\033[H\0338g", "abcdef\\g||"},
        {"abcdef\033[Dx", "abcdxf|||"},
        {"abcdef\033[K", "abcde|||"},
        {"abcdef\nx", "abcdef|     x||"},
        {"ab\033[Lx", "x|ab||"},
        {"ab\033[6b", "abbbbb\\bb||"},
        {"\033*0\033+A\033Nqq\033O#\033nq", "─q£─|||"},
        {"\033[1;2r\033[2ex", "||x|"},
        {"\033[?7s\033[?7l\033[?7rabcdefg", "abcdef\\g||"},
        {"\033[?69h\033[2;4s\033[2Gabcde\rx", " abc| xe||"},
        {"111111222222333333\033[?69h\033[2;3s\033[3;2H\n", "122111|233222|3  333|"},
        {"abcdef\033[?69h\033[2;4s\033[2G\033[@", "a bcef|||"},
        {"a日本f\033[?69h\033[3;5s\033[3G\033[P", "a 本 f|||"},
        {"abc\r\ndef\033[?69h\033[2;3s\033[2G\033[L", "a|dbc| ef|"},
        {"\033[?69h\033[3;4s\033[?6h\033[1;9Hx\033[?69l\033[2;6Hy", "   x|     y||"},
        {"abc\r\ndef\033[2G\033['}\033[2'~", "ac|df||"},
        {"abc\033[ @\033[2 A", "  bc|||"},
        /* What crashes or hangs other emulators. */
        {"\033[5bx", "x|||"},
        {"\033[1;2;3;4;5;6;7;8;9;1;2;3;4;5;6;7;8;9;1;2;3;4;5;6;7;8;9;1;2;3;4;5;6;7;8;9Hx", " x|||"},
        {"\033[99999999999999999999;99999999999999999999Hx\033[999999999999b",
         "||     x\\#xxxxxx\\xxxxxx\\xxxxxx|"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct vt *whole = showing(6, 3, cases[i][0]);
        expect(whole, cases[i][1]);
        struct vt *split = vt_new(6, 3, 100);
        for (const char *byte = cases[i][0]; *byte; byte++)
            vt_write(split, byte, 1);
        assert_true(screens_equal(vt_screen(whole), vt_screen(split)));
        vt_free(whole);
        vt_free(split);
    }
}

static void only_a_region_at_the_top_feeds_history(void **state)
{
    struct vt *vt = showing(6, 3, "\033[3Hinput\033[1;2r1\r\n2\r\n3\r\n4");
    expect(vt, "1|2|#3|4|input|");
    put(vt, "\033[2;3r\033[3H\n");
    expect(vt, "1|2|#3|input||");
    vt_free(vt);
}

static void clusters_take_one_cell(void **state)
{
    static const struct {
        const char *text;
        int width;
    } cases[] = {
        {"e\u0301", 1},
        {"\u26a0", 1},
        {"\u26a0\ufe0f", 2},
        {"1\ufe0f\u20e3", 2},
        {"\U0001f44d\U0001f3fd", 2},
        {"\U0001f469\u200d\U0001f469\u200d\U0001f467", 2},
        {"\U0001f1f8\U0001f1ea", 2},
        {"\u1112\u1161\u11ab", 2},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct vt *vt = showing(6, 1, cases[i].text);
        expect_cursor(vt, cases[i].width, 0);
        const struct vt_row *row = vt_screen(vt)->lines[0];
        char text[VT_CLUSTER_MAX + 1];
        vt_row_cell_text(row, &row->cells[0], text);
        assert_string_equal(text, cases[i].text);
        vt_free(vt);
    }
    struct vt *vt = showing(3, 2, "ab\u26a0\ufe0f");
    expect(vt, "ab\\\u26a0\ufe0f|");
    vt_free(vt);
}

static void styles_and_links_survive_history(void **state)
{
    struct vt *vt = showing(6, 1,
                            "\033[2;4:3;58:2::1:2:3;38;5;200;48;2;4;5;6m"
                            "\033]8;id=1;http://a/é\033\\x\033]8;;\033\\\033[my\r\n");
    size_t size = 0;
    const char *line = vt_history_line(vt_history(vt), 0, &size);
    struct vt_row row = {0};
    assert_true(vt_row_decode(&row, line, size, 6));
    const struct vt_style *style = &row.cells[0].style;
    assert_int_equal(style->attributes, VT_DIM);
    assert_int_equal(style->underline, VT_UNDERLINE_CURLY);
    assert_int_equal(style->underline_color, VT_COLOR_RGB | 0x010203);
    assert_int_equal(style->foreground, VT_COLOR_PALETTE | 200);
    assert_int_equal(style->background, VT_COLOR_RGB | 0x040506);
    assert_string_equal(vt_row_link(&row, style), "http://a/%C3%A9");
    assert_true(vt_style_equal(&row.cells[1].style, &(struct vt_style){0}));
    vt_row_free(&row);
    vt_free(vt);
}

static void a_row_that_is_rewritten_for_ever_keeps_its_links(void **state)
{
    struct vt *vt = showing(6, 1, "\033]8;;first\aa\u0301");
    for (int i = 0; i < 20000; i++) {
        char *text = mem_format("\033[2G\033]8;;link-%d\ae\u0301", i);
        vt_write(vt, text, strlen(text));
        free(text);
    }
    const struct vt_row *row = vt_screen(vt)->lines[0];
    assert_string_equal(vt_row_link(row, &row->cells[0].style), "first");
    assert_string_equal(vt_row_link(row, &row->cells[1].style), "link-19999");
    expect(vt, "a\u0301e\u0301|");
    vt_free(vt);
}

static void queries_are_answered(void **state)
{
    static const char *const cases[][2] = {
        {"\033[c", "\033[?62;22;52c"},
        {"ab\033[6n", "\033[1;3R"},
        {"\033[5n", "\033[0n"},
        {"\033[18t", "\033[8;3;6t"},
        {"\033[?2026$p", "\033[?2026;2$y"},
        {"\033[?2026h\033[?2026$p", "\033[?2026;1$y"},
        {"\033[?9999$p", "\033[?9999;0$y"},
        {"\033[>1u\033[?u\033[<u\033[?u", "\033[?1u\033[?0u"},
        {"\033[>1u\033[?1049h\033[?u\033[?1049l\033[?u", "\033[?0u\033[?1u"},
        {"\033[>4;2m\033[?4m", "\033[>4;2m"},
        {"\033]11;?\a", "\033]11;rgb:fdfd/f6f6/e3e3\a"},
        {"\033]4;196;?\033\\", "\033]4;196;rgb:ffff/0000/0000\033\\"},
        {"\033[?996n", "\033[?997;2n"},
        {"\033]4;1;#102030;2;rgb:f/8/0\a\033]4;1;?;2;?\a",
         "\033]4;1;rgb:1010/2020/3030\a\033]4;2;rgb:ffff/8888/0000\a"},
        {"\033]4;196;blue\a\033]104\a\033]4;196;?\a", "\033]4;196;rgb:ffff/0000/0000\a"},
        {"\033]11;#000\a\033[?996n\033]111\a\033]11;?\a",
         "\033[?997;1n\033]11;rgb:fdfd/f6f6/e3e3\a"},
        {"\033[0;1;4;31;102m\033P$qm\033\\\033[m", "\033P1$r0;1;4;31;102m\033\\"},
        {"\033[1\"q\033P$q\"q\033\\\033[\"q", "\033P1$r1\"q\033\\"},
        {"\033[?69h\033[2;5s\033P$qs\033\\\033[?69l", "\033P1$r2;5s\033\\"},
        {"\033[1;4:3m\033P$qm\033\\", "\033P1$r0;1;4:3m\033\\"},
        /* Neither the clipboard nor a program's own text ever comes back as input. */
        {"\033]52;c;c2VjcmV0\a\033]52;c;?\a", ""},
        {"\033]2;rm -rf\a\033[21t\033[20t\005", ""},
        {"\033P$qrm -rf\033\\\033P+qrm -rf\033\\", "\033P0$r\033\\\033P0+r\033\\"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct vt *vt = vt_new(6, 3, 0);
        vt_set_colors(vt, &(struct vt_colors){.background = VT_COLOR_RGB | 0xfdf6e3});
        put(vt, cases[i][0]);
        assert_string_equal(buf_text(vt_replies(vt)), cases[i][1]);
        vt_free(vt);
    }
}

static void notifications_and_titles_are_text(void **state)
{
    struct vt *vt = showing(6, 1, "\033]9;4;1;50\a\033]99;i=1:p=?;\a\033]2;a\xc2\x9b\xff b\a");
    const struct vt_screen *screen = vt_screen(vt);
    assert_int_equal(screen->notification.count + screen->bells, 0);
    expect_event(&screen->title, 1, "a b");
    put(vt, "\033]9;done\a");
    expect_event(&screen->notification, 1, "done");
    put(vt, "\033]777;notify;Agent;needs; you\033\\");
    expect_event(&screen->notification, 2, "Agent: needs; you");
    put(vt, "\033]99;i=1:d=0;Agent\033\\\033]99;i=1:p=body:e=1;YQpi\033\\");
    expect_event(&screen->notification, 3, "Agent: a b");
    vt_free(vt);
}

static void set_clipboard_in_pieces(struct vt *vt, const char *text, size_t size)
{
    struct buf output = {0};
    buf_append_text(&output, "\033]52;c;");
    base64_encode(&output, text, size);
    buf_append_text(&output, "\033\\");
    for (size_t at = 0; at < output.length; at += 1001)
        vt_write(vt, output.data + at, SMALLER(1001, output.length - at));
    buf_free(&output);
}

static void a_large_clipboard_is_set_once_and_a_huge_one_never(void **state)
{
    struct vt *vt = vt_new(6, 1, 0);
    char *text = mem_alloc(2, VT_CLIPBOARD_MAX);
    memset(text, 'x', VT_CLIPBOARD_MAX);
    set_clipboard_in_pieces(vt, text, VT_CLIPBOARD_MAX);
    set_clipboard_in_pieces(vt, text, VT_CLIPBOARD_MAX + 1);
    set_clipboard_in_pieces(vt, text, 2 * VT_CLIPBOARD_MAX);
    expect_event(&vt_screen(vt)->clipboard, 1, text);
    put(vt, "ok");
    expect(vt, "ok|");
    free(text);
    vt_free(vt);
}

static void resizing_rewraps_and_keeps_the_cursor(void **state)
{
    struct vt *vt = showing(6, 3, "one\r\nabcd日本語\r\n$ ");
    expect(vt, "one|#abcd日\\本語|$|");
    vt_resize(vt, 5, 3);
    expect(vt, "one|abcd\\#日本\\語|$|");
    vt_resize(vt, 20, 4);
    expect(vt, "one|abcd日本語|$||");
    expect_cursor(vt, 2, 2);
    put(vt, "\033[?1049hfull screen");
    vt_resize(vt, 4, 2);
    put(vt, "\033[?1049lx");
    expect(vt, "one|abcd\\日本\\#語|$ x|");
    vt_free(vt);
}

static void the_smallest_window_loses_nothing(void **state)
{
    struct vt *vt = vt_new(12, 4, 2);
    put(vt, "first line\r\nsecond line\r\nthird line\r\nfourth line\r\n$ \033[2;3r\033[4;3H");
    vt_resize(vt, 1, 1);
    assert_true(screens_is_sound(vt_screen(vt)));
    vt_resize(vt, 12, 4);
    expect(vt, "first line|#second line|third line|fourth line|$|");
    vt_free(vt);
}

static void history_keeps_exactly_its_limit(void **state)
{
    struct vt *vt = vt_new(10, 2, 300);
    for (int i = 0; i < 1000; i++) {
        char *line = mem_format("%d\r\n", i);
        put(vt, line);
        free(line);
    }
    assert_int_equal(vt_screen(vt)->history_first, 699);
    assert_int_equal(vt_screen(vt)->history_end, 999);
    size_t size = 0;
    assert_memory_equal(vt_history_line(vt_history(vt), 699, &size), "699", 3);
    assert_int_equal(size, 3);
    vt_free(vt);
}

static void history_is_bounded_in_bytes(void **state)
{
    enum { LINE = 32 * 1024, LINES = VT_HISTORY_BYTES_MAX / LINE };
    struct vt_history *history = vt_history_new(0);
    char *line = mem_alloc(1, LINE);
    for (int i = 0; i < LINES + 300; i++)
        vt_history_append_encoded(history, line, LINE);
    assert_in_range(vt_history_end(history) - vt_history_first(history), LINES - 128, LINES + 128);
    free(line);
    vt_history_free(history);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sequences_have_their_effect),
        cmocka_unit_test(only_a_region_at_the_top_feeds_history),
        cmocka_unit_test(clusters_take_one_cell),
        cmocka_unit_test(styles_and_links_survive_history),
        cmocka_unit_test(a_row_that_is_rewritten_for_ever_keeps_its_links),
        cmocka_unit_test(queries_are_answered),
        cmocka_unit_test(notifications_and_titles_are_text),
        cmocka_unit_test(a_large_clipboard_is_set_once_and_a_huge_one_never),
        cmocka_unit_test(resizing_rewraps_and_keeps_the_cursor),
        cmocka_unit_test(the_smallest_window_loses_nothing),
        cmocka_unit_test(history_keeps_exactly_its_limit),
        cmocka_unit_test(history_is_bounded_in_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
