/* The host's end of one client's conversation about one terminal. */
#include "core/term/console_internal.h"
#include "core/vt/history.h"

enum {
    OUTBOX_SHORT = 64 * 1024,
    HIDDEN_PICTURE_MS = 1000,
    BRIEF_MS = 15,
    TAPPED_MAX = 16 * 1024 * 1024,
    TAPPED_PIECE = 32 * 1024,
};

/* Frees the message. */
static void post(struct viewer *viewer, struct buf *message)
{
    term_stream_put(viewer->outbox, message->data, message->length);
    buf_free(message);
}

/* A screen that merely looks takes the size only from one that has not typed either. */
static void offer_size(struct viewer *viewer)
{
    struct console *console = viewer->console;
    if (viewer->columns == 0)
        return;
    if (!console->sizer_typed || console->sizer->writer == viewer->writer)
        console_follow(console, viewer);
    else
        console->sizer->owes_frame = true;
}

struct viewer *viewer_new(struct console *console, const struct term_open *open, uint64_t epoch,
                          int64_t age_ms, struct buf *outbox)
{
    struct viewer *viewer = MEM_NEW(struct viewer);
    *viewer = (struct viewer){
        .console = console,
        .outbox = outbox,
        .writer = open->writer,
        .columns = open->columns,
        .rows = open->rows,
        .visible = open->visible,
        .colors = open->colors,
    };
    sync_sender_init(&viewer->sender, console_screen(console));
    list_append(&console->viewers, &viewer->link);
    offer_size(viewer);

    struct buf message = {0};
    pack_number(&message, TERM_OPENED);
    pack_number(&message, TERM_VERSION);
    pack_number(&message, epoch);
    pack_number(&message, console->status.id);
    pack_number(&message, (uint64_t)age_ms);
    post(viewer, &message);
    return viewer;
}

void viewer_free(struct viewer *viewer)
{
    if (!viewer)
        return;
    struct console *console = viewer->console;
    list_remove(&console->viewers, &viewer->link);
    if (console->sizer == viewer) {
        console->sizer = NULL;
        console->sizer_typed = false;
        console_follow_another(console);
    }
    sync_sender_free(&viewer->sender);
    buf_free(&viewer->tapped);
    free(viewer);
}

static enum viewer_result receive_input(struct viewer *viewer, struct unpack *in)
{
    struct console *console = viewer->console;
    if (console->unread.length + console->pauses.length >= TERM_UNREAD_MAX)
        return VIEWER_BUSY;
    uint64_t number = unpack_number(in);
    struct vt_input input;
    bool known = term_unpack_input(in, &input);
    if (in->failed)
        return VIEWER_MALFORMED;
    bool typed = known && term_input_is_typed(&input);
    if (typed && viewer->columns > 0) {
        console_follow(console, viewer);
        console->sizer_typed = true;
    }
    if (known && input.kind == VT_INPUT_FOCUS)
        viewer->focused = input.focused;
    console_input(console, viewer->writer, number, known ? &input : NULL);
    viewer->last_input = number;
    viewer->last_input_end = console->written + console->unread.length;
    viewer->has_new_input = true;
    viewer->has_interrupt = known && input.kind == VT_INPUT_KEY && input.key.code == 'c' &&
                            input.key.modifiers == VT_CTRL;
    return typed ? VIEWER_TYPED : VIEWER_HANDLED;
}

static void receive_setting(struct viewer *viewer, uint64_t type, struct unpack *in)
{
    if (type == TERM_RESIZE) {
        viewer->columns = (int)unpack_at_most(in, INT32_MAX);
        viewer->rows = (int)unpack_at_most(in, INT32_MAX);
        offer_size(viewer);
    } else if (type == TERM_COLORS) {
        term_unpack_colors(in, &viewer->colors);
        if (viewer->console->sizer == viewer)
            vt_set_colors(viewer->console->vt, &viewer->colors);
    } else if (type == TERM_VISIBLE) {
        viewer->visible = unpack_number(in) != 0;
    } else if (type == TERM_HISTORY) {
        viewer->lines_numbering = unpack_number(in);
        viewer->lines_first = unpack_number(in);
        viewer->lines_end = unpack_number(in);
        viewer->owes_lines = true;
    } else if (type == TERM_CLEAR_HISTORY) {
        vt_clear_history(viewer->console->vt);
        viewer->console->picture_version++;
    } else if (type == TERM_TAP) {
        viewer->taps = unpack_number(in) != 0;
    } else if (type == TERM_ACK) {
        pacer_acknowledged(&viewer->pacer);
    }
}

enum viewer_result viewer_receive(struct viewer *viewer, const void *message, size_t length)
{
    struct unpack in = unpack_start(message, length);
    uint64_t type = unpack_number(&in);
    if (type == TERM_INPUT)
        return receive_input(viewer, &in);
    if (type == TERM_KILL)
        return VIEWER_KILL;
    receive_setting(viewer, type, &in);
    return in.failed ? VIEWER_MALFORMED : VIEWER_HANDLED;
}

static void post_taken(struct viewer *viewer)
{
    struct buf message = {0};
    pack_number(&message, TERM_TAKEN);
    pack_number(&message, console_last_taken(viewer->console, viewer->writer));
    post(viewer, &message);
    viewer->owes_taken = false;
}

/* Sends the newest of the lines asked for; none if they are gone or were renumbered. */
static void post_lines(struct viewer *viewer)
{
    const struct vt_screen *screen = console_screen(viewer->console);
    const struct vt_history *history = vt_history(viewer->console->vt);
    uint64_t end = viewer->lines_end;
    uint64_t first = end;
    uint64_t lowest = LARGER(viewer->lines_first, screen->history_first);
    size_t size = 0;
    if (viewer->lines_numbering == screen->numbering && end <= screen->history_end) {
        for (size_t total = 0; first > lowest && total < TERM_LINES_BYTES; total += size + 1)
            vt_history_line(history, --first, &size);
    }
    struct buf message = {0};
    pack_number(&message, TERM_LINES);
    pack_number(&message, screen->numbering);
    pack_number(&message, screen->history_first);
    pack_number(&message, first);
    pack_number(&message, end - first);
    for (uint64_t number = first; number < end; number++) {
        const char *line = vt_history_line(history, number, &size);
        pack_bytes(&message, line, size);
    }
    post(viewer, &message);
    viewer->owes_lines = false;
}

/* A hidden screen is kept roughly current, since it must show something if the sandbox sleeps. */
static int64_t next_picture(const struct viewer *viewer)
{
    const struct console *console = viewer->console;
    if (viewer->picture_version == console->picture_version)
        return CLOCK_NEVER;
    bool prompt = viewer->visible || console->status.activity == TERM_EXITED;
    const int64_t soonest =
        viewer->brief_version == console->picture_version ? viewer->brief_until : 0;
    return prompt ? soonest : viewer->hidden_picture_due;
}

/* The input is reflected only once the rows are sent that followed it. */
static void put_echo(struct viewer *viewer, struct buf *frame)
{
    const bool is_current = viewer->picture_version == viewer->console->picture_version;
    const struct sync_echo echo = {is_current ? viewer->reflected : viewer->told.reflected,
                                   viewer->console->tty};
    if (!viewer->has_told || echo.reflected != viewer->told.reflected ||
        echo.tty != viewer->told.tty)
        sync_put_echo(&echo, frame);
    viewer->told = echo;
    viewer->has_told = true;
}

void viewer_tap(struct viewer *viewer, const void *bytes, size_t length)
{
    if (viewer->taps && viewer->tapped.length + length > TAPPED_MAX) {
        buf_free(&viewer->tapped);
        viewer->has_tap_gap = true;
    }
    if (viewer->taps)
        buf_append(&viewer->tapped, bytes, length);
}

static void post_tapped(struct viewer *viewer)
{
    const size_t length = SMALLER(viewer->tapped.length, TAPPED_PIECE);
    struct buf message = {0};
    pack_number(&message, TERM_OUTPUT);
    pack_number(&message, viewer->has_tap_gap);
    pack_bytes(&message, viewer->tapped.data, length);
    post(viewer, &message);
    buf_consume(&viewer->tapped, length);
    viewer->has_tap_gap = false;
}

static void post_frame(struct viewer *viewer, int64_t now)
{
    const struct console *console = viewer->console;
    const struct vt_screen *screen = console_screen(console);
    struct buf frame = {0};
    pack_number(&frame, TERM_FRAME);
    size_t empty = frame.length;
    bool whole = true;
    if (console->status.activity == TERM_EXITED)
        viewer->brief_until = 0;
    if (next_picture(viewer) <= now && now < viewer->brief_until) {
        sync_put_cursor_row(&viewer->sender, screen, &frame);
        viewer->brief_version = console->picture_version;
        pacer_favour(&viewer->pacer);
    } else if (next_picture(viewer) <= now) {
        whole = sync_put_picture(&viewer->sender, screen, &frame);
        viewer->picture_version = whole ? console->picture_version : 0;
        viewer->hidden_picture_due = now + HIDDEN_PICTURE_MS;
    }
    sync_put_events(&viewer->sender, screen, &frame);
    put_echo(viewer, &frame);
    /* Whoever sees that a program has exited also has its last screen. */
    if (whole && viewer->status_version != console->status_version) {
        sync_put_status(&console->status, &frame);
        viewer->status_version = console->status_version;
    }
    if (frame.length > empty || viewer->owes_frame) {
        pacer_sent(&viewer->pacer, frame.length, now);
        post(viewer, &frame);
    }
    viewer->owes_frame = false;
    buf_free(&frame);
}

static int64_t next_frame(const struct viewer *viewer)
{
    const struct console *console = viewer->console;
    bool has_news = viewer->owes_frame || viewer->told.tty != console->tty ||
                    viewer->status_version != console->status_version ||
                    sync_has_events(&viewer->sender, console_screen(console));
    int64_t wanted = next_picture(viewer);
    if (has_news)
        wanted = SMALLER(wanted, viewer->owes_taken ? viewer->taken_due : 0);
    int64_t paced = pacer_next_frame(&viewer->pacer);
    return LARGER(LARGER(wanted, paced), console->held_until);
}

int64_t viewer_settle(struct viewer *viewer, int64_t now)
{
    if (viewer->has_new_input) {
        /* The prompt should not wait for a whole screen of the flood's last lines. */
        if (viewer->has_interrupt && pacer_is_flooding(&viewer->pacer, now))
            viewer->brief_until = now + BRIEF_MS;
        pacer_typed(&viewer->pacer, now);
        if (!viewer->owes_taken)
            viewer->taken_due = now + (viewer->columns > 0 ? TERM_ECHO_WAIT_MS : 0);
        viewer->owes_taken = true;
        viewer->has_new_input = false;
    }
    if (viewer->outbox->length >= OUTBOX_SHORT)
        return CLOCK_NEVER;
    if (next_frame(viewer) <= now)
        post_frame(viewer, now);
    if (viewer->owes_taken && viewer->taken_due <= now)
        post_taken(viewer);
    if (viewer->owes_lines)
        post_lines(viewer);
    if (viewer->tapped.length > 0)
        post_tapped(viewer);
    int64_t frame_due = next_frame(viewer);
    return viewer->owes_taken ? SMALLER(frame_due, viewer->taken_due) : frame_due;
}
