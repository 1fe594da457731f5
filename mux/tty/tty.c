#include "mux/tty/tty.h"

#include "core/base/base64.h"
#include "core/base/text.h"
#include "core/vt/colors.h"
#include "mux/tty/rescue.h"

#include <sys/ioctl.h>
#include <unistd.h>

/* Bracketed paste, focus events, modifyOtherKeys, and kitty's keys with their shifted forms. */
#define MODES_ON "\033[?2004h\033[?1004h\033[>4;2m\033[>5u"
#define MODES_OFF "\033[<u\033[>4m\033[?1004l\033[?2004l"
#define MOUSE_OFF "\033[?1003l\033[?1002l\033[?1000l\033[?1006l"
#define FRAME_START "\033[?2026h"
#define FRAME_END "\033[?2026l"
#define LINK_END "\033]8;;\033\\"
#define CURSOR_SHAPE "\033[%d q"
/* Its name, whether it has synchronized output, and its default colours. */
#define QUESTIONS "\033[>q\033[?2026$p\033]10;?\033\\\033]11;?\033\\"
#define TITLE_SAVE "\033[22;0t"
#define TITLE_RESTORE "\033[23;0t"
#define CANCEL_SEQUENCE "\030"

enum {
    LEAVING_MS = 1000,
    USUAL_COLUMNS = 80,
    USUAL_ROWS = 24,
    SMALL_FRAME = 512, /* bytes that arrive together, so that the cursor is not seen to jump */
};

static int read_modes(struct termios *modes, struct error *error)
{
    if (!isatty(STDOUT_FILENO) || tcgetattr(STDIN_FILENO, modes) < 0)
        return error_set(error, ENOTTY,
                         "the screen needs a terminal; in a script use `easel term` or "
                         "`easel exec`");
    return 0;
}

int tty_check(struct error *error)
{
    return read_modes(&(struct termios){0}, error);
}

int tty_open(uv_loop_t *loop, struct tty *tty, struct error *error)
{
    *tty = (struct tty){0};
    if (read_modes(&tty->modes, error) < 0)
        return -ENOTTY;
    const char *term = getenv("TERM");
    if (!term || !*term)
        return error_set(error, EINVAL, "TERM is not set: try TERM=xterm-256color");
    bool utf8 = abilities_choose_locale();
    int result = chrome_open(term, &tty->chrome, error);
    if (result < 0)
        return result;
    abilities_load(&tty->abilities, term, utf8);
    if (!tty->abilities.strings[CAP_MOVE])
        return error_set(error, ENOTSUP,
                         "the terminal '%s' cannot place its cursor: use another, or correct TERM",
                         term);
    tty->input = io_borrow(loop, STDIN_FILENO);
    tty->output = io_borrow(loop, STDOUT_FILENO);
    tty_measure(tty);
    return 0;
}

void tty_close(struct tty *tty)
{
    io_close(tty->input);
    io_close(tty->output);
    chrome_close(tty->chrome);
    abilities_free(&tty->abilities);
    free(tty->title);
    buf_free(&tty->frame);
    buf_free(&tty->unsent);
}

static struct winsize present_size(void)
{
    struct winsize size = {0};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    size.ws_col = size.ws_col ? SMALLER(size.ws_col, VT_COLUMNS_MAX) : USUAL_COLUMNS;
    size.ws_row = size.ws_row ? SMALLER(size.ws_row, VT_ROWS_MAX) : USUAL_ROWS;
    return size;
}

bool tty_has_new_size(const struct tty *tty)
{
    const struct winsize size = present_size();
    return size.ws_col != tty->columns || size.ws_row != tty->rows;
}

void tty_measure(struct tty *tty)
{
    const struct winsize size = present_size();
    tty->columns = size.ws_col;
    tty->rows = size.ws_row;
    chrome_resize(tty->chrome, tty->columns, tty->rows);
}

static void append_resets(const struct tty *tty, struct buf *out)
{
    const struct abilities *abilities = &tty->abilities;
    if (abilities->extensions)
        buf_printf(out, LINK_END FRAME_END MOUSE_OFF MODES_OFF CURSOR_SHAPE, VT_CURSOR_DEFAULT);
    abilities_put(abilities, CAP_PLAIN, out);
    abilities_put(abilities, CAP_WRAP_ON, out);
    abilities_put(abilities, CAP_CURSOR_SHOW, out);
    if (!abilities->strings[CAP_LEAVE_SCREEN])
        abilities_put(abilities, CAP_CLEAR, out);
}

static void arm_rescue(const struct tty *tty)
{
    struct buf farewell = {0};
    buf_append_text(&farewell, CANCEL_SEQUENCE);
    append_resets(tty, &farewell);
    abilities_put(&tty->abilities, CAP_LEAVE_SCREEN, &farewell);
    rescue_arm(io_fd(tty->output), &tty->modes, &farewell);
    buf_free(&farewell);
}

void tty_make_raw(struct tty *tty)
{
    struct termios raw = tty->modes;
    cfmakeraw(&raw);
    if (tty->entered)
        tcsetattr(STDIN_FILENO, TCSANOW, &raw);
}

void tty_enter(struct tty *tty)
{
    tcgetattr(STDIN_FILENO, &tty->modes);
    arm_rescue(tty);
    tty->entered = true;
    tty_make_raw(tty);
    tty->mouse = TTY_MOUSE_OFF;
    tty->cursor = (struct tty_cursor){.visible = true};
    chrome_erase(tty->chrome);
    chrome_flush(tty->chrome, &tty->unsent);
    if (tty->abilities.extensions) {
        buf_append_text(&tty->unsent, MODES_ON QUESTIONS);
        for (int i = 0; i < VT_BASIC_COLORS; i++)
            buf_printf(&tty->unsent, "\033]4;%d;?\033\\", i);
        abilities_put(&tty->abilities, CAP_PLAIN, &tty->unsent);
    }
    tty_measure(tty); /* the first frame also clears away any question that was printed */
}

void tty_leave(struct task *task, struct tty *tty)
{
    if (!tty->entered)
        return;
    tty->entered = false;
    task_shield(task);
    if (tty_flush(task, tty, clock_ms() + LEAVING_MS) < 0) {
        tcflush(STDOUT_FILENO, TCOFLUSH);
        buf_free(&tty->unsent);
        buf_append_text(&tty->unsent, CANCEL_SEQUENCE);
    }
    append_resets(tty, &tty->unsent);
    buf_append_text(&tty->unsent, tty->title ? TITLE_RESTORE : "");
    free(tty->title);
    tty->title = NULL;
    chrome_leave(tty->chrome, &tty->unsent);
    tty->stalled = tty_flush(task, tty, clock_ms() + LEAVING_MS) < 0;
    task_unshield(task);
    tcflush(STDIN_FILENO, TCIFLUSH); /* mouse reports and keys meant for a pane */
    tcsetattr(STDIN_FILENO, TCSANOW, &tty->modes);
    rescue_disarm();
}

int tty_flush(struct task *task, struct tty *tty, int64_t deadline)
{
    while (tty->unsent.length > 0) {
        ssize_t written = write(io_fd(tty->output), tty->unsent.data, tty->unsent.length);
        if (written < 0 && errno != EAGAIN && errno != EINTR)
            return -errno;
        buf_consume(&tty->unsent, (size_t)LARGER(written, 0));
        int result = tty->unsent.length > 0 ? io_wait_writable(task, tty->output, deadline) : 0;
        if (result < 0)
            return result;
    }
    return 0;
}

void tty_draw_chrome(struct tty *tty)
{
    abilities_move(&tty->abilities, 0, tty->rows - 1, &tty->frame);
    chrome_flush(tty->chrome, &tty->frame);
}

static void place_cursor(struct tty *tty, struct tty_cursor cursor)
{
    bool appears = cursor.visible && !tty->cursor.visible;
    abilities_move(&tty->abilities, cursor.x, cursor.y, &tty->unsent);
    if (appears)
        abilities_put(&tty->abilities, CAP_CURSOR_SHOW, &tty->unsent);
    /* Showing the cursor may stop its blinking. */
    if (tty->abilities.extensions &&
        (cursor.shape != tty->cursor.shape || (appears && cursor.shape != VT_CURSOR_DEFAULT)))
        buf_printf(&tty->unsent, CURSOR_SHAPE, (int)cursor.shape);
    tty->cursor = cursor;
}

void tty_end_frame(struct tty *tty, struct tty_cursor cursor)
{
    const struct tty_cursor *old = &tty->cursor;
    if (tty->frame.length == 0 && cursor.visible == old->visible && cursor.x == old->x &&
        cursor.y == old->y && cursor.shape == old->shape)
        return;
    bool synchronized = tty->abilities.synchronized;
    if (synchronized)
        buf_append_text(&tty->unsent, FRAME_START);
    if (old->visible && (!cursor.visible || (tty->frame.length > SMALL_FRAME && !synchronized))) {
        abilities_put(&tty->abilities, CAP_CURSOR_HIDE, &tty->unsent);
        tty->cursor.visible = false;
    }
    buf_append(&tty->unsent, tty->frame.data, tty->frame.length);
    buf_truncate(&tty->frame, 0);
    place_cursor(tty, cursor);
    if (synchronized)
        buf_append_text(&tty->unsent, FRAME_END);
}

void tty_set_mouse(struct tty *tty, enum tty_mouse mouse)
{
    if (mouse == tty->mouse || !tty->abilities.extensions)
        return;
    if (tty->mouse != TTY_MOUSE_OFF)
        buf_append_text(&tty->unsent, MOUSE_OFF);
    if (mouse != TTY_MOUSE_OFF)
        buf_append_text(&tty->unsent, "\033[?1006h\033[?1000h\033[?1002h");
    if (mouse == TTY_MOUSE_MOTION)
        buf_append_text(&tty->unsent, "\033[?1003h");
    tty->mouse = mouse;
}

void tty_set_clipboard(struct tty *tty, const struct buf *bytes)
{
    if (!tty->abilities.extensions)
        return;
    buf_append_text(&tty->unsent, "\033]52;c;");
    base64_encode(&tty->unsent, bytes->data, bytes->length);
    buf_append_text(&tty->unsent, "\a");
}

/* The fixed start keeps the text from being read as one of OSC 9's numbered commands. */
void tty_notify(struct tty *tty, const char *text)
{
    if (!tty->abilities.notifications || !tty->abilities.utf8)
        return;
    buf_append_text(&tty->unsent, "\033]9;easel: ");
    text_append_printable(&tty->unsent, text, strlen(text));
    buf_append_text(&tty->unsent, "\a");
}

void tty_set_title(struct tty *tty, const char *text)
{
    if (!tty->abilities.extensions || !tty->abilities.utf8 || text_equals(tty->title, text))
        return;
    buf_printf(&tty->unsent, "%s\033]0;", tty->title ? "" : TITLE_SAVE);
    text_append_printable(&tty->unsent, text, strlen(text));
    buf_append_text(&tty->unsent, "\a");
    free(tty->title);
    tty->title = mem_string(text);
}

void tty_ring(struct tty *tty)
{
    abilities_put(&tty->abilities, CAP_BELL, &tty->unsent);
}
