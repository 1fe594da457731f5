/* Commands about a pane's text, and about the one buffer that copies go to. */
#include "core/base/text.h"
#include "client/terminals/scrollback.h"
#include "core/base/file.h"
#include "core/base/units.h"
#include "mux/actions/actions.h"
#include "mux/actions/target.h"
#include "mux/modes/drop.h"

#include <fcntl.h>

enum { CAPTURE_MAX = 16 * 1024 * 1024, FETCH_MS = 30000 };

static int paste_buffer(struct ui *ui, const struct action_call *call, struct error *error)
{
    struct buf *copied = &ui->display->clipboard.copied;
    if (copied->length == 0)
        return error_set(error, ENOENT, "nothing has been copied yet");
    const struct vt_input input = {
        .kind = VT_INPUT_PASTE, .text = buf_text(copied), .size = copied->length};
    drop_send(ui, layout_pane(ui->layout), &input);
    if (call->options['d'])
        buf_free(copied);
    return 0;
}

static int delete_buffer(struct ui *ui, const struct action_call *call, struct error *error)
{
    buf_free(&ui->display->clipboard.copied);
    return 0;
}

static int set_buffer(struct ui *ui, const struct action_call *call, struct error *error)
{
    delete_buffer(ui, call, error);
    buf_append_text(&ui->display->clipboard.copied, call->count > 0 ? call->operands[0] : "");
    return 0;
}

static int save_buffer(struct ui *ui, const struct action_call *call, struct error *error)
{
    const struct buf *copied = &ui->display->clipboard.copied;
    if (call->count == 0 || copied->length == 0)
        return error_set(error, EINVAL,
                         call->count ? "nothing has been copied yet" : "name a file");
    char *path = config_path(call->operands[0]);
    int fd = -1;
    int result = file_open_private(path, call->options['a'] ? O_APPEND : O_TRUNC, &fd, error);
    if (result == 0)
        result = file_write_all(fd, copied->data, copied->length, error);
    file_close(&fd);
    free(path);
    return result;
}

/* 0 is the screen's first row, history lies below that, and "-" is as far as it goes. */
static int line_at(const char *text, struct scrollback_range range, uint64_t farthest,
                   uint64_t *line, struct error *error)
{
    int64_t distance = 0;
    if (!text)
        return 0;
    *line = farthest;
    if (text_equals(text, "-"))
        return 0;
    const int result = units_parse_count(text + (*text == '-'), 0, INT32_MAX, &distance, error);
    if (*text == '-')
        *line = range.screen - SMALLER((uint64_t)distance, range.screen - range.first);
    else
        *line = SMALLER(range.screen + (uint64_t)distance, range.end - 1);
    return result;
}

struct capture {
    struct scrollback *scrollback; /* NULL once its pane has left */
};

static void end_capture(void *state)
{
    struct capture *capture = state;
    scrollback_close(capture->scrollback);
    capture->scrollback = NULL;
}

static void take_nothing(struct mode *mode, const struct vt_input *input)
{
    mode_close(mode);
}

static struct tty_cursor draw_pane(struct mode *mode, struct rect area)
{
    return pane_paint(mode->pane);
}

/* As a mode it has the pane's history to itself, and learns if the pane leaves. A key gives up. */
static const struct mode_kind CAPTURE_MODE = {.name = "capture",
                                              .place = MODE_IN_PANE,
                                              .take = take_nothing,
                                              .draw = draw_pane,
                                              .release = end_capture};

static int await_lines(struct task *task, struct ui *ui, const struct capture *capture,
                       uint64_t first, struct error *error)
{
    const int64_t deadline = clock_ms() + FETCH_MS;
    while (capture->scrollback && !scrollback_is_stale(capture->scrollback)) {
        if (scrollback_line(capture->scrollback,
                            LARGER(first, scrollback_range(capture->scrollback).first)))
            return 0;
        if (condition_wait(task, &ui->display->drawn, deadline) < 0)
            break;
    }
    return error_set(error, ETIMEDOUT, "the pane's history did not arrive: capture it again");
}

static int append_lines(struct scrollback *scrollback, uint64_t first, uint64_t last, bool joins,
                        struct buf *text, struct error *error)
{
    for (uint64_t line = LARGER(first, scrollback_range(scrollback).first); line <= last; line++) {
        const struct vt_row *row = scrollback_line(scrollback, line);
        const bool goes_on = joins && row->wrapped;
        vt_row_append_text(row, 0, goes_on ? row->length : vt_row_text_length(row), text);
        buf_append_text(text, goes_on ? "" : "\n");
        if (text->length > CAPTURE_MAX)
            return error_set(error, EFBIG,
                             "that is over %d MiB: use `easel term capture --history`",
                             CAPTURE_MAX >> 20);
    }
    return 0;
}

static int capture_pane(struct ui *ui, const struct action_call *call, struct error *error)
{
    struct pane *pane = NULL;
    int result = target_pane(ui->layout, call->options['t'], &pane, error);
    if (result < 0)
        return result;
    struct capture capture = {0};
    struct mode *mode = mode_open(ui, &CAPTURE_MODE, &capture, pane);
    capture.scrollback = scrollback_open(pane->terminal);
    const struct scrollback_range range = scrollback_range(capture.scrollback);
    uint64_t first = range.screen;
    uint64_t last = range.end - 1;
    struct buf text = {0};
    if ((result = line_at(call->options['S'], range, range.first, &first, error)) == 0 &&
        (result = line_at(call->options['E'], range, range.end - 1, &last, error)) == 0 &&
        (result = await_lines(call->script->task, ui, &capture, first, error)) == 0 &&
        (result = append_lines(capture.scrollback, first, last, call->options['J'], &text,
                               error)) == 0) {
        delete_buffer(ui, call, error);
        buf_append(&ui->display->clipboard.copied, text.data, text.length);
    }
    buf_free(&text);
    mode_close(capture.scrollback ? mode : NULL);
    return result;
}

static int clear_history(struct ui *ui, const struct action_call *call, struct error *error)
{
    struct pane *pane = NULL;
    int result = target_pane(ui->layout, call->options['t'], &pane, error);
    if (result == 0 && (result = terminal_check_recent(pane->terminal, error)) == 0) {
        mode_close(mode_at(ui, MODE_IN_PANE, pane));
        terminal_clear_history(pane->terminal);
    }
    return result;
}

const struct action text_actions[] = {
    {"paste-buffer", "pasteb", "dp", "[-d]", "Paste what was copied last", 0, ACTION_PANE,
     paste_buffer},
    {"set-buffer", "setb", "", "TEXT", "Set what is pasted", 1, ACTION_ANYTIME, set_buffer},
    {"delete-buffer", "deleteb", "", "", "Forget what was copied", 0, ACTION_ANYTIME,
     delete_buffer},
    {"save-buffer", "saveb", "a", "[-a] PATH", "Write what was copied to a file on the laptop", 1,
     ACTION_ANYTIME, save_buffer},
    {"capture-pane", "capturep", "E:JS:t:", "[-J] [-S FIRST] [-E LAST] [-t PANE]",
     "Copy the pane's text, to paste or save", 0, ACTION_PANE | ACTION_WAITS, capture_pane},
    {"clear-history", "clearhist", "t:", "[-t PANE]", "Forget the pane's history", 0, ACTION_PANE,
     clear_history},
    {0},
};
