#include "core/term/console_internal.h"
#include "core/vt/unicode.h"

enum {
    REPLIES_UNREAD_MAX = 1024 * 1024,
    FOCUS_RETRY_MS = 250, /* while the program has that much to read */
    SIZER_SILENCE_MS = 2000,
    VIEWER_SILENCE_MS = 900, /* under DETECTOR_SEEN_MS, so that a closed laptop sees nothing */
    VIEWER_GONE_MS = 5000,
    UNREAD_KEPT = 64 * 1024,
};

struct console *console_new(const struct term_open *open)
{
    struct console *console = MEM_NEW(struct console);
    bool sized = open->columns > 0;
    console->vt = vt_new(sized ? open->columns : TERM_DEFAULT_COLUMNS,
                         sized ? open->rows : TERM_DEFAULT_ROWS, open->history_lines);
    vt_set_colors(console->vt, &open->colors);
    console->status.id = open->writer;
    memcpy(console->status.name, open->name, sizeof(open->name));
    console->status_version = console->picture_version = 1;
    console->status.login_shell = open->command.count == 0;
    console->detector = detector_new(console->vt, &open->rules, &console->status);
    return console;
}

void console_free(struct console *console)
{
    if (!console)
        return;
    detector_free(console->detector);
    vt_free(console->vt);
    buf_free(&console->unread);
    buf_free(&console->pauses);
    buf_free(&console->writers);
    free(console);
}

static void queue_replies(struct console *console)
{
    struct buf *replies = vt_replies(console->vt);
    if (replies->length == 0)
        return;
    /* A program that asks without reading gets no more answers. */
    if (console->unread.length < REPLIES_UNREAD_MAX)
        buf_append(&console->unread, replies->data, replies->length);
    buf_free(replies);
}

bool console_output(struct console *console, const void *bytes, size_t length, int64_t now)
{
    bool is_work = false;
    LIST_EACH (viewer, &console->viewers, struct viewer, link)
        viewer_tap(viewer, bytes, length);
    for (size_t taken = 0; taken < length;) {
        taken += vt_write_frame(console->vt, (const uint8_t *)bytes + taken, length - taken);
        console->picture_version++;
        is_work |= detector_output(console->detector, now);
        if (!(vt_screen(console->vt)->modes.flags & VT_MODE_SYNCHRONIZED))
            console->held_until = 0;
        else if (console->held_until == 0)
            console->held_until = now + VT_SYNCHRONIZED_MS;
        /* An update has ended and the next may begin at once: this is the moment to show it. */
        if (taken < length)
            console_settle(console, now);
    }
    queue_replies(console);
    return is_work;
}

void console_exited(struct console *console, int status)
{
    detector_exited(console->detector);
    console->status.exit_status = status & UINT8_MAX;
    console->status_version++;
    console->held_until = 0;
    buf_free(&console->unread);
    buf_free(&console->pauses);
}

static void set_shown(struct console *console, char *field, size_t size, const char *text)
{
    struct buf shown = {0};
    vt_append_shown(&shown, text, strlen(text), size - 1);
    if (strcmp(buf_text(&shown), field) != 0) {
        memcpy(field, shown.data, shown.length + 1);
        console->status_version++;
    }
    buf_free(&shown);
}

void console_set_foreground(struct console *console, const char *program, const char *cwd,
                            bool is_first)
{
    struct term_status *status = &console->status;
    set_shown(console, status->program, sizeof(status->program), program);
    set_shown(console, status->cwd, sizeof(status->cwd), cwd);
    console->status_version += status->at_prompt != (is_first && status->login_shell);
    status->at_prompt = is_first && status->login_shell;
}

void console_set_tty(struct console *console, enum sync_tty tty)
{
    console->tty = tty;
}

bool console_awaits_echo(const struct console *console)
{
    LIST_EACH (viewer, &console->viewers, struct viewer, link) {
        if (viewer->reflected != viewer->last_input)
            return true;
    }
    return false;
}

void console_input_was_read(struct console *console)
{
    LIST_EACH (viewer, &console->viewers, struct viewer, link) {
        if (viewer->last_input_end <= console->written)
            viewer->reflected = viewer->last_input;
    }
}

void console_lapse(struct console *console)
{
    detector_lapse(console->detector);
}

/* Until when a screen has the focus here, if those count that were silent for under so long. */
static int64_t looked_at_until(const struct console *console, int64_t silence_ms)
{
    int64_t until = 0;
    LIST_EACH (viewer, &console->viewers, struct viewer, link) {
        const int64_t since = pacer_unanswered_since(&viewer->pacer);
        if (viewer->focused)
            until = LARGER(until, since == CLOCK_NEVER ? CLOCK_NEVER : since + silence_ms);
    }
    return until;
}

/* A program takes itself to have the focus when it begins to ask. Returns when to look again. */
static int64_t settle_focus(struct console *console, int64_t now)
{
    const struct vt_modes *modes = &vt_screen(console->vt)->modes;
    const int64_t until = looked_at_until(console, VIEWER_GONE_MS);
    const struct vt_input focus = {.kind = VT_INPUT_FOCUS, .focused = now < until};
    const bool asks = modes->flags & VT_MODE_FOCUS && console->status.activity != TERM_EXITED;
    const bool is_news = asks && focus.focused == console->told_unfocused;
    if (is_news && console->unread.length >= REPLIES_UNREAD_MAX)
        return now + FOCUS_RETRY_MS;
    if (is_news)
        vt_input_encode(&focus, modes, &console->unread);
    console->told_unfocused = asks && !focus.focused;
    return asks && focus.focused ? until : CLOCK_NEVER;
}

static int64_t settle_status(struct console *console, int64_t now)
{
    int64_t next = CLOCK_NEVER;
    const bool is_looked_at = now < looked_at_until(console, VIEWER_SILENCE_MS);
    console->status_version += detector_settle(console->detector, is_looked_at, now, &next);
    const int64_t due = settle_focus(console, now);
    return SMALLER(next, due);
}

void console_follow(struct console *console, struct viewer *viewer)
{
    console->sizer_typed &= console->sizer == viewer;
    console->sizer = viewer;
    uint64_t numbering = vt_screen(console->vt)->numbering;
    vt_resize(console->vt, viewer->columns, viewer->rows);
    console->picture_version += vt_screen(console->vt)->numbering != numbering;
    vt_set_colors(console->vt, &viewer->colors);
}

static struct viewer *other_screen(const struct console *console)
{
    struct viewer *found = NULL;
    LIST_EACH (viewer, &console->viewers, struct viewer, link) {
        if (viewer != console->sizer && viewer->columns > 0)
            found = viewer;
    }
    return found;
}

void console_follow_another(struct console *console)
{
    struct viewer *other = other_screen(console);
    if (other)
        console_follow(console, other);
}

/* A screen that was killed lingers here for a while, and must not dictate the size meanwhile. */
static int64_t settle_size(struct console *console, int64_t now)
{
    if (!console->sizer_typed || console->viewers.count < 2 || !other_screen(console))
        return CLOCK_NEVER;
    int64_t since = pacer_unanswered_since(&console->sizer->pacer);
    if (since == CLOCK_NEVER || now < since + SIZER_SILENCE_MS)
        return since == CLOCK_NEVER ? CLOCK_NEVER : since + SIZER_SILENCE_MS;
    console_follow_another(console);
    return now;
}

int64_t console_settle(struct console *console, int64_t now)
{
    int64_t next = settle_status(console, now);
    LIST_EACH (viewer, &console->viewers, struct viewer, link) {
        int64_t due = viewer_settle(viewer, now);
        next = SMALLER(next, due);
    }
    int64_t due = settle_size(console, now);
    return SMALLER(next, due);
}

static struct writer_record *find_writer(const struct console *console, uint64_t writer)
{
    struct writer_record *records = (void *)console->writers.data;
    for (size_t i = console->writers.length / sizeof(*records); i > 0; i--) {
        if (records[i - 1].writer == writer)
            return &records[i - 1];
    }
    return NULL;
}

uint64_t console_last_taken(const struct console *console, uint64_t writer)
{
    const struct writer_record *record = find_writer(console, writer);
    return record ? record->taken : 0;
}

static void record_taken(struct console *console, uint64_t writer, uint64_t number)
{
    struct buf *writers = &console->writers;
    struct writer_record *old = find_writer(console, writer);
    if (old) {
        memmove(old, old + 1, (size_t)(writers->data + writers->length - (uint8_t *)(old + 1)));
        buf_truncate(writers, writers->length - sizeof(*old));
    } else if (writers->length == CONSOLE_WRITERS_MAX * sizeof(*old)) {
        buf_consume(writers, sizeof(*old));
    }
    buf_append(writers, &(struct writer_record){writer, number}, sizeof(*old));
}

void console_input(struct console *console, uint64_t writer, uint64_t number,
                   const struct vt_input *input)
{
    if (number <= console_last_taken(console, writer))
        return;
    record_taken(console, writer, number);
    if (!input || input->kind == VT_INPUT_FOCUS || console->status.activity == TERM_EXITED)
        return;
    if (input->kind == VT_INPUT_PAUSE) {
        uint64_t place = console->written + console->unread.length;
        buf_append(&console->pauses, &place, sizeof(place));
    }
    size_t before = console->unread.length;
    vt_input_encode(input, &vt_screen(console->vt)->modes, &console->unread);
    bool clicked = input->kind == VT_INPUT_MOUSE && input->mouse.action == VT_MOUSE_PRESS &&
                   console->unread.length > before;
    if (term_input_is_typed(input) || clicked)
        detector_input(console->detector, input);
}

bool console_has_write(const struct console *console)
{
    return console->unread.length > 0 || console->pauses.length > 0;
}

enum console_write console_take_write(struct console *console, struct buf *bytes, size_t most)
{
    uint64_t pause = UINT64_MAX;
    if (console->pauses.length > 0)
        memcpy(&pause, console->pauses.data, sizeof(pause));
    if (pause == console->written) {
        buf_consume(&console->pauses, sizeof(pause));
        return CONSOLE_PAUSE;
    }
    size_t length = SMALLER(SMALLER(most, console->unread.length), pause - console->written);
    buf_truncate(bytes, 0);
    buf_append(bytes, console->unread.data, length);
    buf_consume(&console->unread, length);
    console->written += length;
    if (console->unread.length == 0 && console->unread.capacity > UNREAD_KEPT)
        buf_free(&console->unread);
    return length > 0 ? CONSOLE_BYTES : CONSOLE_NOTHING;
}

const struct vt_screen *console_screen(const struct console *console)
{
    return vt_screen(console->vt);
}

const struct term_status *console_status(const struct console *console)
{
    return &console->status;
}

uint64_t console_status_version(const struct console *console)
{
    return console->status_version;
}
