#include "tests/unit/unit.h"

#include "core/base/clock.h"
#include "core/term/console.h"
#include "core/term/sync.h"
#include "tests/unit/vt/screens.h"

enum { START = 1000000 };

struct client {
    struct viewer *viewer;
    struct buf wire;
    struct vt_screen mirror;
    struct term_status status;
};

static struct term_open request(uint64_t writer, int columns, int rows)
{
    return (struct term_open){.name = "t",
                              .writer = writer,
                              .columns = columns,
                              .rows = rows,
                              .visible = true,
                              .history_lines = 50};
}

static struct console *start(void)
{
    const struct term_open open = request(1, 20, 6);
    return console_new(&open);
}

static void attach(struct client *client, struct console *console, struct term_open open)
{
    *client = (struct client){0};
    vt_screen_init(&client->mirror, 1, 1);
    client->viewer = viewer_new(console, &open, 1, 0, &client->wire);
}

static void detach(struct client *client)
{
    viewer_free(client->viewer);
    buf_free(&client->wire);
    vt_screen_free(&client->mirror);
}

static void ask(struct client *client, uint64_t type, uint64_t first, uint64_t second)
{
    struct buf message = {0};
    pack_number(&message, type);
    pack_number(&message, first);
    pack_number(&message, second);
    assert_int_equal(viewer_receive(client->viewer, message.data, message.length), VIEWER_HANDLED);
    buf_free(&message);
}

static void give(struct client *client, uint64_t number, struct vt_input input)
{
    struct buf message = {0};
    pack_number(&message, TERM_INPUT);
    pack_number(&message, number);
    term_pack_input(&message, &input);
    viewer_receive(client->viewer, message.data, message.length);
    buf_free(&message);
}

static void type(struct client *client, uint64_t number, char key)
{
    give(client, number, (struct vt_input){.kind = VT_INPUT_KEY, .key.code = (uint32_t)key});
}

static bool receive_one(struct client *client)
{
    struct buf message = {0};
    bool received = term_stream_take(&client->wire, &message) == 0;
    if (received && message.data[0] == TERM_FRAME) {
        assert_true(
            sync_apply(&client->mirror, &client->status, message.data + 1, message.length - 1));
        ask(client, TERM_ACK, 0, 0);
    }
    buf_free(&message);
    return received;
}

static void catch_up(struct client *client, struct console *console, int64_t now)
{
    do
        console_settle(console, now);
    while (receive_one(client));
}

static void print(struct console *console, const char *text, int64_t now)
{
    console_output(console, text, strlen(text), now);
    console_settle(console, now);
}

static void expect_write(struct console *console, enum console_write kind, const char *expected)
{
    struct buf bytes = {0};
    assert_int_equal(console_take_write(console, &bytes, 100), kind);
    assert_string_equal(buf_text(&bytes), expected);
    buf_free(&bytes);
}

static void print_at_random(struct console *console, uint64_t *seed, int64_t now)
{
    static const char *const pieces[] = {
        "text ",
        "\r\n",
        "\n",
        "\t",
        "\b",
        "日本語",
        "e\u0301",
        "\u26a0\ufe0f",
        "\u200d",
        "\U0001f469",
        "            ",
        "\033[%d;%dH",
        "\033[%d;%dr",
        "\033[%dL",
        "\033[%dM",
        "\033[%dS",
        "\033[%dT",
        "\033[%d@",
        "\033[%dP",
        "\033[%dX",
        "\033[%dK",
        "\033[%dJ",
        "\033M",
        "\033[4%dm",
        "\033[38;2;%d;%d;0m",
        "\033[4:%dm",
        "\033[m",
        "\033]8;;u%d\a",
        "\033]8;;\a",
        "\033[?1049h",
        "\033[?1049l",
        "\033[?2026h",
        "\033[?2026l",
        "\033[4h",
        "\033[4l",
        "\033]2;title %d\a",
        "\033[%d q",
        "\033[r",
    };
    for (uint64_t count = unit_random(seed, 8); count > 0; count--) {
        char *text = mem_format(pieces[unit_random(seed, COUNT_OF(pieces))],
                                (int)unit_random(seed, 5), (int)unit_random(seed, 22));
        print(console, text, now);
        free(text);
    }
}

static void a_mirror_equals_its_screen_after_any_output_and_pacing(void **state)
{
    for (uint64_t round = 1; round <= 150; round++) {
        uint64_t seed = round;
        struct console *console = start();
        struct client client;
        attach(&client, console, request(1, 20, 6));
        int64_t now = START;
        for (int step = 1; step <= 300; step++) {
            now += (int64_t)unit_random(&seed, 30);
            print_at_random(console, &seed, now);
            uint64_t choice = unit_random(&seed, 40);
            if (choice == 0)
                ask(&client, TERM_RESIZE, 1 + unit_random(&seed, 30), unit_random(&seed, 9));
            else if (choice == 1)
                ask(&client, TERM_VISIBLE, unit_random(&seed, 2), 0);
            else if (choice < round % 40)
                receive_one(&client);
            if (step % 20 != 0)
                continue;
            ask(&client, TERM_VISIBLE, 1, 0);
            catch_up(&client, console, now += VT_SYNCHRONIZED_MS);
            catch_up(&client, console, now += VT_SYNCHRONIZED_MS);
            assert_true(screens_is_sound(console_screen(console)));
            assert_true(screens_equal(&client.mirror, console_screen(console)));
        }
        detach(&client);
        console_free(console);
    }
}

static void a_scroll_costs_one_row(void **state)
{
    struct console *console = start();
    struct client client;
    attach(&client, console, request(1, 80, 50));
    for (int i = 0; i < 60; i++)
        print(console, "a line that fills a fair part of its row, as lines do\r\n", START);
    catch_up(&client, console, START + 100);
    print(console, "one more\r\n", START + 200);
    assert_in_range(client.wire.length, 10, 60);
    detach(&client);
    console_free(console);
}

static void a_hidden_screen_hears_bells_at_once_and_gets_rows_slowly(void **state)
{
    struct console *console = start();
    struct client client;
    attach(&client, console, request(1, 20, 6));
    ask(&client, TERM_VISIBLE, 0, 0);
    catch_up(&client, console, START);
    print(console, "done\a", START + 100);
    catch_up(&client, console, START + 200);
    assert_int_equal(client.mirror.bells, 1);
    assert_int_equal(client.mirror.lines[0]->length, 0);
    catch_up(&client, console, START + 1000);
    assert_true(screens_equal(&client.mirror, console_screen(console)));
    detach(&client);
    console_free(console);
}

static void a_client_that_never_answers_is_sent_a_bounded_amount(void **state)
{
    struct console *console = start();
    struct client client;
    attach(&client, console, request(1, 80, 24));
    size_t sent = 0;
    for (int i = 0; i < 5000; i++) {
        print(console, "the flood goes on and on\r\n\a", START + 50 * i);
        sent += client.wire.length;
        buf_truncate(&client.wire, 0);
    }
    assert_in_range(sent, 1, 20000);
    detach(&client);
    console_free(console);
}

static void synchronized_output_shows_whole_updates_only(void **state)
{
    struct console *console = start();
    struct client client;
    attach(&client, console, request(1, 20, 6));
    print(console, "\033[?2026ha", START);
    catch_up(&client, console, START + 500);
    assert_int_equal(client.mirror.lines[0]->length, 0);
    print(console, "b\033[?2026l\033[?2026hc", START + 600);
    catch_up(&client, console, START + 599 + VT_SYNCHRONIZED_MS);
    assert_int_equal(client.mirror.lines[0]->length, 2);
    catch_up(&client, console, START + 600 + VT_SYNCHRONIZED_MS);
    assert_int_equal(client.mirror.lines[0]->length, 3);
    detach(&client);
    console_free(console);
}

static void repeated_input_is_taken_once(void **state)
{
    struct console *console = start();
    struct client old;
    struct client again;
    struct client other;
    attach(&old, console, request(7, 0, 0));
    attach(&again, console, request(7, 0, 0));
    attach(&other, console, request(9, 0, 0));
    type(&old, 1, 'a');
    type(&again, 1, 'a');
    type(&again, 2, 'b');
    type(&other, 1, 'c');
    type(&old, 2, 'b');
    give(&again, 3, (struct vt_input){.kind = VT_INPUT_PAUSE});
    type(&again, 4, 'd');
    expect_write(console, CONSOLE_BYTES, "abc");
    expect_write(console, CONSOLE_PAUSE, "");
    expect_write(console, CONSOLE_BYTES, "d");
    expect_write(console, CONSOLE_NOTHING, "");
    detach(&old);
    detach(&again);
    detach(&other);
    console_free(console);
}

static void activity_follows_output_alerts_and_input(void **state)
{
    struct console *console = start();
    const struct term_status *status = console_status(console);
    struct client client;
    attach(&client, console, request(1, 0, 0));
    print(console, "x", START);
    catch_up(&client, console, START + TERM_WORKING_MS - 1);
    assert_int_equal(client.status.activity, TERM_WORKING);
    catch_up(&client, console, START + 2 * TERM_WORKING_MS);
    assert_int_equal(client.status.activity, TERM_IDLE);
    assert_true(console_settle(console, START + 2 * TERM_WORKING_MS) == CLOCK_NEVER);

    int64_t later = START + 10000;
    print(console, "\033[?1004h\033]9;approve?\a\a more output", later);
    give(&client, 1, (struct vt_input){.kind = VT_INPUT_FOCUS});
    console_settle(console, later);
    assert_int_equal(status->activity, TERM_WAITING);
    assert_int_equal(status->alerts, 1);
    assert_string_equal(status->message, "approve?");
    type(&client, 2, 'y');
    console_settle(console, later);
    assert_int_equal(status->activity, TERM_WORKING);
    detach(&client);
    console_free(console);
}

static void a_change_of_focus_waits_behind_a_long_paste(void **state)
{
    enum { PASTE = 2 << 20 };
    struct console *console = start();
    struct client client;
    struct buf bytes = {0};
    attach(&client, console, request(1, 0, 0));
    give(&client, 1, (struct vt_input){.kind = VT_INPUT_FOCUS, .focused = true});
    print(console, "\033[?1004h", START);
    catch_up(&client, console, START);
    char *paste = memset(mem_alloc(PASTE, 1), 'x', PASTE);
    give(&client, 2, (struct vt_input){.kind = VT_INPUT_PASTE, .text = paste, .size = PASTE});
    give(&client, 3, (struct vt_input){.kind = VT_INPUT_FOCUS});
    const int64_t due = console_settle(console, START);
    assert_true(due != CLOCK_NEVER);
    assert_int_equal(console_take_write(console, &bytes, SIZE_MAX), CONSOLE_BYTES);
    assert_int_equal(bytes.length, PASTE);
    console_settle(console, due);
    expect_write(console, CONSOLE_BYTES, "\033[O");
    free(paste);
    buf_free(&bytes);
    detach(&client);
    console_free(console);
}

static void size_follows_the_last_typist_that_still_answers(void **state)
{
    struct console *console = start();
    const struct vt_screen *screen = console_screen(console);
    struct client first;
    struct client second;
    attach(&first, console, request(1, 30, 6));
    type(&first, 1, 'a');
    attach(&second, console, request(3, 40, 6));
    catch_up(&first, console, START);
    catch_up(&first, console, START + 100);
    catch_up(&first, console, START + 10000);
    assert_int_equal(screen->columns, 30);
    type(&second, 1, 'b');
    assert_int_equal(screen->columns, 40);
    catch_up(&first, console, START + 15000);
    catch_up(&first, console, START + 20000);
    assert_int_equal(screen->columns, 30);
    detach(&first);
    detach(&second);
    console_free(console);
}

static void a_mirror_takes_no_control_text(void **state)
{
    struct vt_screen mirror;
    struct term_status status = {0};
    vt_screen_init(&mirror, 4, 1);
    const char escape_in_row[] = {SYNC_ROW, 4, 0, 033, '[', 'J'};
    const char escape_in_link[] = {SYNC_ROW, 6, 0, 5, 1, 0, 033, 'x'};
    const char row_off_screen[] = {SYNC_ROW, 2, 1, 'x'};
    const char long_row[] = {SYNC_ROW, 8, 0, (char)0xc2, (char)0x9b, 'a', 'b', 'c', 'd', 'e'};
    const char title[] = {SYNC_TITLE, 3, 033, 'a', 007, 99, 1, 0};
    assert_false(sync_apply(&mirror, &status, escape_in_row, sizeof(escape_in_row)));
    assert_false(sync_apply(&mirror, &status, escape_in_link, sizeof(escape_in_link)));
    assert_false(sync_apply(&mirror, &status, row_off_screen, sizeof(row_off_screen)));
    assert_true(sync_apply(&mirror, &status, long_row, sizeof(long_row)));
    assert_true(screens_is_sound(&mirror));
    assert_true(sync_apply(&mirror, &status, title, sizeof(title)));
    assert_string_equal(buf_text(&mirror.title.text), "a");
    vt_screen_free(&mirror);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_mirror_equals_its_screen_after_any_output_and_pacing),
        cmocka_unit_test(a_scroll_costs_one_row),
        cmocka_unit_test(a_hidden_screen_hears_bells_at_once_and_gets_rows_slowly),
        cmocka_unit_test(a_client_that_never_answers_is_sent_a_bounded_amount),
        cmocka_unit_test(synchronized_output_shows_whole_updates_only),
        cmocka_unit_test(repeated_input_is_taken_once),
        cmocka_unit_test(activity_follows_output_alerts_and_input),
        cmocka_unit_test(a_change_of_focus_waits_behind_a_long_paste),
        cmocka_unit_test(size_follows_the_last_typist_that_still_answers),
        cmocka_unit_test(a_mirror_takes_no_control_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
