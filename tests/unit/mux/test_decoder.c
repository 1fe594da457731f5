#include "tests/unit/unit.h"

#include "mux/input/decoder.h"

static void describe(const struct decoded *decoded, struct buf *out)
{
    const struct vt_input *input = &decoded->input;
    if (decoded->kind == DECODED_NOTHING)
        return;
    buf_append_text(out, out->length ? " " : "");
    if (decoded->kind == DECODED_COLOR)
        buf_printf(out, "color%d=%06x", decoded->color_index, decoded->color & 0xffffff);
    else if (decoded->kind == DECODED_NAME)
        buf_printf(out, "name(%s)", input->text);
    else if (decoded->kind != DECODED_INPUT)
        buf_append_text(out, decoded->kind == DECODED_SYNCHRONIZED ? "synchronized" : "too-long");
    else if (input->kind == VT_INPUT_KEY)
        vt_key_append_name(input->key, out);
    else if (input->kind == VT_INPUT_MOUSE)
        buf_printf(out, "%c%d+%d@%d,%d", "prm"[input->mouse.action], input -> mouse.button,
                   input->mouse.modifiers, input->mouse.column, input->mouse.row);
    else if (input->kind == VT_INPUT_FOCUS)
        buf_append_text(out, input->focused ? "in" : "out");
    else
        buf_printf(out, "%s(%s)", input->kind == VT_INPUT_PASTE ? "paste" : "text", input->text);
}

static void expect_in_pieces(const char *bytes, size_t piece, const char *expected)
{
    struct decoder decoder = {0};
    struct decoded decoded;
    struct buf out = {0};
    for (size_t at = 0, size = strlen(bytes); at < size; at += piece) {
        buf_append(&decoder.unread, bytes + at, SMALLER(piece, size - at));
        while (decoder_next(&decoder, false, &decoded))
            describe(&decoded, &out);
    }
    while (decoder_next(&decoder, true, &decoded))
        describe(&decoded, &out);
    assert_string_equal(buf_text(&out), expected);
    buf_free(&out);
    decoder_free(&decoder);
}

/* However the bytes are split. */
static void expect(const char *bytes, const char *expected)
{
    for (size_t piece = 1; piece <= strlen(bytes); piece++)
        expect_in_pieces(bytes, piece, expected);
}

static void plain_and_legacy_keys(void **state)
{
    expect("aZ é漢\r\n\t\177\b\003", "a Z Space é 漢 Enter C-j Tab BSpace C-h C-c");
    expect("\033x\033\r\033é\033\001", "M-x M-Enter M-é C-M-a");
    expect("\033[A\033OB\033[1;5C\033[1;3D\033[H\033[4~\033[Z",
           "Up Down C-Right M-Left Home End S-Tab");
    expect("\033OP\033[1;2S\033[15~\033[24;5~\033[[B\033OM\033Oq", "F1 S-F4 F5 C-F12 F2 Enter 1");
    expect("a\377b", "a text(\377) b");
}

static void escape_is_never_lost(void **state)
{
    expect("\033", "Escape");
    expect("\033\033", "Escape Escape");
    expect("\033\033[A", "Escape Up");
    expect("\033[", "M-[");
    expect("\033O", "M-O");
    expect("\033]x\033Py", "M-] x M-P y");
    expect("\033[12\003", "C-c");
}

static void kitty_and_modify_other_keys(void **state)
{
    expect("\033[13;2u\033[27;2;13~\033[27u\033[98;5u\033[27;5;98~",
           "S-Enter S-Enter Escape C-b C-b");
    expect("\033[44:60;4u\033[27;2;37~\033[27;2;65~\033[97:65;6u", "M-< % A C-S-a");
    expect("\033[1089::99;5u\033[98;133u\033[57414u\033[57400u", "C-c C-b Enter 1");
    expect("\033[97;1:3u\033[57441;2u\033[99999999999u", "");
}

static void mouse_and_focus(void **state)
{
    expect("\033[<0;1;2M\033[<32;300;2M\033[<0;300;2m\033[<81;1;1M",
           "p0+0@0,1 m0+0@299,1 r0+0@299,1 p65+4@0,0");
    expect("\033[M !\"\033[M#!\"\033[I\033[O\033[<0;0;0M", "p0+0@0,1 r3+0@0,1 in out");
}

static void a_paste_is_not_decoded(void **state)
{
    expect("a\033[200~\002d\r\n\033[A\033[201\033[201~b", "a paste(\002d\r\n\033[A\033[201) b");
    expect("\033[200~cut short", "paste(cut short)");
}

static void a_paste_over_the_limit_is_dropped_whole(void **state)
{
    char *bytes = mem_format("\033[200~%*s\033[201~z", VT_PASTE_MAX + 1, "");
    expect_in_pieces(bytes, 4096, "too-long z");
    free(bytes);
}

static void answers_never_become_keys(void **state)
{
    expect("\033]11;rgb:1010/2020/ffff\033\\\033]4;3;rgb:f/0/80\a", "color-2=1020ff color3=ff0080");
    expect("\033P>|foot(1.13)\033\\\033[?2026;2$y\033[?2026;0$y", "name(foot(1.13)) synchronized");
    expect("\033]52;c;c2VjcmV0\a\033[?62;4c\033[12;40R\033]4;99;rgb:0/0/0\aq", "q");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(plain_and_legacy_keys),
        cmocka_unit_test(escape_is_never_lost),
        cmocka_unit_test(kitty_and_modify_other_keys),
        cmocka_unit_test(mouse_and_focus),
        cmocka_unit_test(a_paste_is_not_decoded),
        cmocka_unit_test(a_paste_over_the_limit_is_dropped_whole),
        cmocka_unit_test(answers_never_become_keys),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
