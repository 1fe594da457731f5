#include "tests/unit/unit.h"

#include "core/term/console.h"
#include "core/vt/reports.h"

#define REPORT(pairs) "\033]7501;" pairs "\033\\"
#define TITLE(text) "\033]0;" text "\a"

struct rig {
    struct console *console;
    struct viewer *viewer;
    struct buf outbox;
    const struct term_status *status;
    uint64_t inputs;
    int64_t now;
    bool acknowledges;
};

static int set_up(void **state)
{
    const struct term_open open = {.name = "t", .writer = 1, .columns = 60, .rows = 8};
    struct rig *rig = *state = MEM_NEW(struct rig);
    rig->console = console_new(&open);
    rig->viewer = viewer_new(rig->console, &open, 1, 0, &rig->outbox);
    rig->status = console_status(rig->console);
    rig->now = 1000000;
    rig->acknowledges = true;
    return 0;
}

static int tear_down(void **state)
{
    struct rig *rig = *state;
    viewer_free(rig->viewer);
    console_free(rig->console);
    buf_free(&rig->outbox);
    free(rig);
    return 0;
}

static void pass(struct rig *rig, int64_t milliseconds)
{
    for (const int64_t end = rig->now + milliseconds; rig->now <= end; rig->now += 50) {
        console_settle(rig->console, rig->now);
        if (rig->acknowledges)
            viewer_receive(rig->viewer, (const uint8_t[]){TERM_ACK}, 1);
        buf_truncate(&rig->outbox, 0);
    }
}

/* Returns whether it was work. */
static bool print(struct rig *rig, const char *text)
{
    const bool is_work = console_output(rig->console, text, strlen(text), rig->now);
    pass(rig, 200);
    return is_work;
}

static void give(struct rig *rig, struct vt_input input)
{
    struct buf message = {0};
    pack_number(&message, TERM_INPUT);
    pack_number(&message, ++rig->inputs);
    term_pack_input(&message, &input);
    viewer_receive(rig->viewer, message.data, message.length);
    buf_free(&message);
    pass(rig, 0);
}

static void press(struct rig *rig, uint32_t code)
{
    give(rig, (struct vt_input){.kind = VT_INPUT_KEY, .key.code = code});
}

static void expect_after(struct rig *rig, const char *output, const char *state,
                         const char *message)
{
    print(rig, output);
    assert_string_equal(term_state_name(rig->status->state), state);
    assert_string_equal(rig->status->message, message);
}

static void expect_written(struct rig *rig, const char *expected)
{
    struct buf bytes = {0};
    console_take_write(rig->console, &bytes, 100);
    assert_string_equal(buf_text(&bytes), expected);
    buf_free(&bytes);
}

static void records_replace_nest_and_clear(void **state)
{
    struct rig *rig = *state;
    expect_after(rig, REPORT("state=working:app=agent:msg=aGk"), "working", "hi");
    expect_after(rig, REPORT("state=blocked:id=a/b:title=VA==:odd:new=1"), "blocked", "T");
    assert_string_equal(rig->status->app, "agent");
    expect_after(rig, REPORT("state=idle:state=done"), "blocked", "T");
    expect_after(rig, REPORT("state=clear:id=a/bc") "\033[!p", "blocked", "T");
    expect_after(rig, REPORT("state=clear:id=a"), "done", "");
    expect_after(rig, REPORT("state=idle:id=part"), "done", "");
    expect_after(rig, REPORT("state=working:id=part") "\033]133;A\a", "done", "");
    print(rig, "\033c");
    assert_int_equal(rig->status->source, TERM_SOURCE_OUTPUT);
}

static void a_report_that_breaks_a_rule_is_dropped(void **state)
{
    struct rig *rig = *state;
    static const char *const faults[] = {
        "state=asleep", "id=",      "id=a//b",  "id=a b",   "id=1/2/3/4/5/6/7/8/9",
        "msg=!!",       "msg=G1s=", "msg=wps=", "msg=/w==", "seventeen_letters=1",
    };
    static const struct {
        const char *key;
        int length;
    } excesses[] = {{"id", 129}, {"app", 33}, {"title", 260}, {"msg", 2732}, {"other", 4080}};
    print(rig, REPORT("state=working"));
    for (size_t i = 0; i < COUNT_OF(faults) + COUNT_OF(excesses); i++) {
        struct buf text = {0};
        buf_append_text(&text, "\033]7501;state=blocked:");
        if (i < COUNT_OF(faults)) {
            buf_append_text(&text, faults[i]);
        } else {
            buf_printf(&text, "%s=", excesses[i - COUNT_OF(faults)].key);
            for (int k = 0; k < excesses[i - COUNT_OF(faults)].length; k++)
                buf_append_byte(&text, "YWFh"[k % 4]);
        }
        buf_append_byte(&text, '\a');
        expect_after(rig, buf_text(&text), "working", "");
        buf_free(&text);
    }
}

static void the_stalest_record_goes(void **state)
{
    struct rig *rig = *state;
    print(rig, REPORT("state=blocked:id=first"));
    for (int i = 1; i <= VT_REPORTS_KEPT; i++) {
        char *text = mem_format(REPORT("state=working:id=%d"), i);
        expect_after(rig, text, i < VT_REPORTS_KEPT ? "blocked" : "working", "");
        free(text);
    }
}

static void the_best_source_decides(void **state)
{
    struct rig *rig = *state;
    expect_after(rig, "text", "working", "");
    expect_after(rig, TITLE("◇ Ready"), "idle", "");
    expect_after(rig, "\033]9;Look\a", "blocked", "Look");
    expect_after(rig, TITLE("⠙ Task") "\a", "working", "");
    expect_after(rig, TITLE("✳ Task"), "done", "");
    expect_after(rig, TITLE("◐ Task") "\r\nDo you want to proceed?\r\n❯ 1. Yes\r\n", "working", "");
    expect_after(rig, "2. No\r\nEsc to cancel" TITLE("✳ Task"), "blocked",
                 "Do you want to proceed?");
    expect_after(rig, REPORT("state=working") TITLE("✋") "\a", "working", "");
    console_lapse(rig->console);
    expect_after(rig, "\r\n$ ", "working", "");
    assert_int_equal(rig->status->source, TERM_SOURCE_OUTPUT);
    expect_after(rig, "\033[2JPermission required\r\n Allow once  Reject", "blocked",
                 "Permission required");
}

static void a_screen_that_goes_from_busy_to_ready_is_done(void **state)
{
    struct rig *rig = *state;
    expect_after(rig, "\033[2J╹▀▀▀▀\r\nctrl+p commands\r\nTip: esc to interrupt", "idle", "");
    expect_after(rig, "\033[2J╹▀▀▀▀\r\n■■⬝⬝  esc interrupt  ctrl+p commands", "working", "");
    assert_true(term_status_in_turn(rig->status));
    expect_after(rig, "\033[2J esc interrupt\r\n╹▀▀▀▀\r\nctrl+p commands", "done", "");
    expect_after(rig, "\r\nredrawn", "done", "");
}

static void only_some_output_is_work(void **state)
{
    struct rig *rig = *state;
    assert_true(print(rig, "text"));
    pass(rig, TERM_WORKING_MS);
    assert_false(print(rig, TITLE("a clock")));
    assert_int_equal(rig->status->activity, TERM_IDLE);
    print(rig, "\a");
    assert_false(print(rig, "\rredrawn"));
    assert_true(print(rig, "\r\nanother line"));
    assert_false(print(rig, REPORT("state=blocked") "\r\nand another"));
    assert_false(print(rig, REPORT("state=done") "\r\nand another"));
    assert_true(print(rig, REPORT("state=working")));
    pass(rig, 60000);
    assert_int_equal(rig->status->activity, TERM_WORKING);
    assert_true(term_status_in_turn(rig->status));
}

static void a_bell_that_answers_a_key_is_no_wait(void **state)
{
    struct rig *rig = *state;
    press(rig, VT_KEY_TAB);
    expect_after(rig, "\a", "working", "");
    pass(rig, 1000);
    expect_after(rig, "\a", "blocked", "");
    press(rig, VT_KEY_ENTER);
    expect_after(rig, "\a", "blocked", "");
    assert_int_equal(rig->status->alerts, 2);
}

static void each_wait_is_counted_once(void **state)
{
    struct rig *rig = *state;
    print(rig, REPORT("state=blocked:msg=MQ"));
    print(rig, REPORT("state=blocked:msg=Mg"));
    press(rig, VT_KEY_DOWN);
    print(rig, REPORT("state=blocked:msg=Mg"));
    assert_int_equal(rig->status->alerts, 1);
    assert_int_equal(rig->status->activity, TERM_WAITING);
    print(rig, REPORT("state=blocked:msg=Mw"));
    print(rig, REPORT("state=done"));
    press(rig, 'x');
    print(rig, REPORT("state=done"));
    assert_int_equal(rig->status->activity, TERM_IDLE);
    print(rig, REPORT("state=working") REPORT("state=done"));
    assert_int_equal(rig->status->activity, TERM_WAITING);
    assert_int_equal(rig->status->alerts, 4);
}

static void only_a_screen_that_answers_is_looking(void **state)
{
    struct rig *rig = *state;
    print(rig, "\033[?1004h" REPORT("state=done"));
    expect_written(rig, "\033[O");
    pass(rig, 5000);
    assert_int_equal(rig->status->activity, TERM_WAITING);
    give(rig, (struct vt_input){.kind = VT_INPUT_FOCUS, .focused = true});
    expect_written(rig, "\033[I");
    pass(rig, 1000);
    assert_int_equal(rig->status->activity, TERM_IDLE);
    rig->acknowledges = false;
    print(rig, REPORT("state=error"));
    pass(rig, 6000);
    assert_int_equal(rig->status->activity, TERM_WAITING);
    expect_written(rig, "\033[O");
}

static void a_status_of_the_first_release_is_understood(void **state)
{
    static const char sent[] = "\x0f\x07\x01t\x02sh\x02\x00\x01\x03"
                               "ask\x01\x00";
    struct unpack in = unpack_start(sent, sizeof(sent) - 1);
    struct term_status status;
    term_unpack_status(&in, &status);
    assert_true(unpack_done(&in));
    assert_int_equal(status.state, TERM_STATE_BLOCKED);
    assert_string_equal(status.message, "ask");
}

#define RIGGED(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIGGED(records_replace_nest_and_clear),
        RIGGED(a_report_that_breaks_a_rule_is_dropped),
        RIGGED(the_stalest_record_goes),
        RIGGED(the_best_source_decides),
        RIGGED(a_screen_that_goes_from_busy_to_ready_is_done),
        RIGGED(only_some_output_is_work),
        RIGGED(a_bell_that_answers_a_key_is_no_wait),
        RIGGED(each_wait_is_counted_once),
        RIGGED(only_a_screen_that_answers_is_looking),
        cmocka_unit_test(a_status_of_the_first_release_is_understood),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
