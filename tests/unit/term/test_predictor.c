#include "tests/unit/unit.h"

#include "core/term/predictor.h"
#include "core/vt/vt.h"

/* The emulator's own screen stands in for the mirror. */
struct scene {
    struct vt *vt;
    struct predictor *predictor;
    uint64_t sent;
    enum sync_tty tty;
    int64_t now;
};

/* A frame from a program that has read all but the last `unread` keys. */
static void answer(struct scene *scene, uint64_t unread, const char *output)
{
    const struct sync_echo echo = {scene->sent - unread, scene->tty};
    vt_write(scene->vt, output, strlen(output));
    predictor_frame(scene->predictor, vt_screen(scene->vt), &echo, scene->now);
}

static void type(struct scene *scene, const char *keys)
{
    for (; *keys; keys++) {
        const struct vt_input input = {.kind = VT_INPUT_KEY,
                                       .key = vt_key_normalize((struct vt_key){(uint8_t)*keys, 0})};
        predictor_input(scene->predictor, ++scene->sent, &input, scene->now);
    }
}

/* With | at the cursor; "" for no prediction. */
static void expect(struct scene *scene, const char *expected)
{
    struct prediction prediction;
    struct buf text = {0};
    if (predictor_predict(scene->predictor, scene->now, &prediction)) {
        vt_row_append_text(prediction.row, 0, prediction.column, &text);
        buf_append_byte(&text, '|');
        vt_row_append_text(prediction.row, prediction.column, vt_row_text_length(prediction.row),
                           &text);
    }
    assert_string_equal(buf_text(&text), expected);
    buf_free(&text);
}

static int set_up(void **state)
{
    struct scene *scene = *state = MEM_NEW(struct scene);
    *scene = (struct scene){vt_new(20, 5, 0), predictor_new(), 0, SYNC_TTY_RAW, 1000};
    answer(scene, 0, "$ ");
    return 0;
}

static int tear_down(void **state)
{
    struct scene *scene = *state;
    predictor_free(scene->predictor);
    vt_free(scene->vt);
    free(scene);
    return 0;
}

static void earn_trust(struct scene *scene)
{
    type(scene, "a");
    expect(scene, "");
    answer(scene, 0, "a");
}

static void keys_show_once_one_was_echoed(void **state)
{
    earn_trust(*state);
    type(*state, "bc\177d");
    expect(*state, "$ abd|");
    answer(*state, 2, "bc");
    expect(*state, "$ abd|");
    answer(*state, 0, "\b\033[Kd");
    expect(*state, "");
    type(*state, "\177\177\177\177");
    expect(*state, "$ |");
}

static void enter_ends_the_trust(void **state)
{
    earn_trust(*state);
    type(*state, "b\rse");
    expect(*state, "$ ab|");
    answer(*state, 2, "b");
    type(*state, "cret");
    expect(*state, "");
}

static void a_mask_is_no_echo(void **state)
{
    for (const char *mask = "*x#."; *mask; mask++) {
        type(*state, (char[]){*mask, 's', '\0'});
        answer(*state, 1, (char[]){*mask, '\0'});
        expect(*state, "");
    }
}

static void the_late_echo_of_a_name_does_not_betray_the_password(void **state)
{
    type(*state, "ab\rabsecret");
    answer(*state, 0, "a");
    expect(*state, "");
}

static void a_key_that_the_program_has_not_read_was_not_echoed(void **state)
{
    type(*state, "secret");
    answer(*state, 6, "s");
    expect(*state, "");
}

static void nothing_shows_while_echo_is_off(void **state)
{
    struct scene *scene = *state;
    earn_trust(scene);
    scene->tty = SYNC_TTY_HIDDEN;
    answer(scene, 0, "");
    type(scene, "bc");
    expect(scene, "");
    answer(scene, 1, "b");
    expect(scene, "");
}

static void a_prompt_that_comes_by_itself_ends_the_trust(void **state)
{
    earn_trust(*state);
    answer(*state, 0, "\r\nPassword: ");
    type(*state, "secret");
    expect(*state, "");
}

static void moving_over_a_letter_is_no_echo(void **state)
{
    answer(*state, 0, "lol\b\b\b");
    type(*state, "ldd");
    answer(*state, 2, "\033[C");
    expect(*state, "");
}

static void a_key_without_echo_is_taken_back(void **state)
{
    struct scene *scene = *state;
    earn_trust(scene);
    type(scene, "b");
    predictor_taken(scene->predictor, scene->sent, scene->now);
    expect(scene, "$ ab|");
    scene->now += 1000;
    type(scene, "c");
    expect(scene, "");
}

static void text_moves_but_suggestions_and_borders_do_not(void **state)
{
    answer(*state, 0, "end\033[15G│\033[3G");
    type(*state, "a");
    answer(*state, 0, "aend\033[4G");
    type(*state, "bc");
    expect(*state, "$ abc|end      │");
    answer(*state, 0, "bc\033[2mdef\033[m\033[6G");
    type(*state, "d");
    expect(*state, "$ abcd|ef      │");
    type(*state, "z");
    expect(*state, "$ abcdz|       │");
    type(*state, "123456789");
    expect(*state, "$ abcdz123456| │");
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        TEST(keys_show_once_one_was_echoed),
        TEST(enter_ends_the_trust),
        TEST(a_mask_is_no_echo),
        TEST(the_late_echo_of_a_name_does_not_betray_the_password),
        TEST(a_key_that_the_program_has_not_read_was_not_echoed),
        TEST(nothing_shows_while_echo_is_off),
        TEST(a_prompt_that_comes_by_itself_ends_the_trust),
        TEST(moving_over_a_letter_is_no_echo),
        TEST(a_key_without_echo_is_taken_back),
        TEST(text_moves_but_suggestions_and_borders_do_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
