#include "tests/unit/unit.h"

#include "core/vt/input.h"
#include "core/vt/vt.h"

/* What a program that has printed `modes` gets for the input. */
static void expect(const char *modes, struct vt_input input, const char *expected)
{
    struct vt *vt = vt_new(80, 24, 0);
    vt_write(vt, modes, strlen(modes));
    struct buf bytes = {0};
    vt_input_encode(&input, &vt_screen(vt)->modes, &bytes);
    assert_string_equal(buf_text(&bytes), expected);
    buf_free(&bytes);
    vt_free(vt);
}

static void keys_follow_the_programs_modes(void **state)
{
    static const char *const cases[][3] = {
        {"", "é", "é"},
        {"", "C-c", "\003"},
        {"", "^C", "\003"},
        {"", "C-_", "\037"},
        {"", "M-x", "\033x"},
        {"", "S-a", "A"},
        {"", "BSpace", "\177"},
        {"", "BTab", "\033[Z"},
        {"", "S-Enter", "\r"},
        {"", "Up", "\033[A"},
        {"", "C-S-Left", "\033[1;6D"},
        {"", "F1", "\033OP"},
        {"", "M-F12", "\033[24;3~"},
        {"", "npage", "\033[6~"},
        {"\033[?1h", "Up", "\033OA"},
        {"\033[>1u", "S-Enter", "\033[13;2u"},
        {"\033[>1u", "Enter", "\r"},
        {"\033[>1u", "Escape", "\033[27u"},
        {"\033[>1u", "C-c", "\033[99;5u"},
        {"\033[>1u", "M-X", "\033[120;4u"},
        {"\033[>1u", "A", "A"},
        {"\033[>1u", "F3", "\033[13~"},
        {"\033[>29u", "A", "\033[97:65;2;65u"},
        {"\033[>1u\033[<u", "S-Enter", "\r"},
        {"\033[>4;1m", "S-Enter", "\033[27;2;13~"},
        {"\033[>4;1m", "C-c", "\003"},
        {"\033[>4;2m", "C-c", "\033[27;5;99~"},
        {"\033[>4;2m\033[>4m", "C-c", "\003"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct vt_input input = {.kind = VT_INPUT_KEY};
        assert_true(vt_key_parse(cases[i][1], &input.key));
        expect(cases[i][0], input, cases[i][2]);
    }
}

static void key_names_round_trip(void **state)
{
    const char *good[] = {"a", "-", "^", "C--", "C-M-x", "S-Tab", "Space", "F10", "C-S-a", "日"};
    const char *bad[] = {"", "ab", "C-", "F13", "Hyper-a", "\001", "\xff"};
    struct vt_key key;
    for (size_t i = 0; i < COUNT_OF(good); i++) {
        struct buf name = {0};
        assert_true(vt_key_parse(good[i], &key));
        vt_key_append_name(key, &name);
        assert_string_equal(buf_text(&name), good[i]);
        buf_free(&name);
    }
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(vt_key_parse(bad[i], &key));
}

static struct vt_input paste(const char *text)
{
    return (struct vt_input){.kind = VT_INPUT_PASTE, .text = text, .size = strlen(text)};
}

static void a_bracketed_paste_is_untouched_but_cannot_end_itself(void **state)
{
    expect("\033[?2004h", paste("a\nb\r\n\t\033[A"), "\033[200~a\nb\r\n\t\033[A\033[201~");
    expect("\033[?2004h", paste("a\033[201~b"), "\033[200~a^[201~b\033[201~");
    expect("", paste("a\nb\r\nc"), "a\rb\rc");
}

static struct vt_input mouse(enum vt_mouse_action action, enum vt_mouse_button button)
{
    return (struct vt_input){.kind = VT_INPUT_MOUSE, .mouse = {action, button, 0, 4, 2}};
}

static void mouse_and_focus_reach_only_a_program_that_asks(void **state)
{
    expect("", mouse(VT_MOUSE_PRESS, VT_BUTTON_LEFT), "");
    expect("\033[?1000h", mouse(VT_MOUSE_RELEASE, VT_BUTTON_LEFT), "\033[M#%#");
    expect("\033[?1000;1006h", mouse(VT_MOUSE_PRESS, VT_WHEEL_UP), "\033[<64;5;3M");
    expect("\033[?1000;1006h", mouse(VT_MOUSE_MOVE, VT_BUTTON_LEFT), "");
    expect("\033[?1002;1006h", mouse(VT_MOUSE_MOVE, VT_BUTTON_LEFT), "\033[<32;5;3M");
    expect("\033[?1002;1006h", mouse(VT_MOUSE_MOVE, VT_BUTTON_NONE), "");
    expect("\033[?1003;1006h", mouse(VT_MOUSE_MOVE, VT_BUTTON_NONE), "\033[<35;5;3M");
    const struct vt_input focus = {.kind = VT_INPUT_FOCUS, .focused = true};
    expect("", focus, "");
    expect("\033[?1004h", focus, "\033[I");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keys_follow_the_programs_modes),
        cmocka_unit_test(key_names_round_trip),
        cmocka_unit_test(a_bracketed_paste_is_untouched_but_cannot_end_itself),
        cmocka_unit_test(mouse_and_focus_reach_only_a_program_that_asks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
