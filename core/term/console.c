#include "core/term/console_state.h"
#include "core/vt/unicode.h"

enum {
    REPLIES_UNREAD_MAX = 1024 * 1024,
    SIZER_SILENCE_MS = 2000,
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
    console->stirred = true;
    return console;
}

void console_free(struct console *console)
{
    if (!console)
        return;
    vt_free(console->vt);
    buf_free(&console->unread);
    buf_free(&console->pauses);
    buf_free(&console->writers);
    free(console);
}

static void note_alerts(struct console *console)
{
    const struct vt_screen *screen = vt_screen(console->vt);
    const struct buf *text = &screen->notification.text;
    bool notified = screen->notification.count != console->notifications;
    if (!notified && (screen->bells == console->bells || console->waiting)) {
        console->bells = screen->bells;
        return;
    }
    if (notified) {
        memset(console->status.notification, 0, sizeof(console->status.notification));
        if (text->length > 0)
            memcpy(console->status.notification, text->data, text->length);
    }
    console->status.alerts += !console->waiting;
    console->status_version++;
    console->waiting = true;
    console->bells = screen->bells;
    console->notifications = screen->notification.count;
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

void console_output(struct console *console, const void *bytes, size_t length, int64_t now)
{
    console->working_until = now + TERM_WORKING_MS;
    for (size_t taken = 0; taken < length;) {
        taken += vt_write_frame(console->vt, (const uint8_t *)bytes + taken, length - taken);
        console->picture_version++;
        note_alerts(console);
        if (!(vt_screen(console->vt)->modes.flags & VT_MODE_SYNCHRONIZED))
            console->held_until = 0;
        else if (console->held_until == 0)
            console->held_until = now + VT_SYNCHRONIZED_MS;
        /* An update has ended and the next may begin at once: this is the moment to show it. */
        if (taken < length)
            console_settle(console, now);
    }
    queue_replies(console);
}

void console_exited(struct console *console, int status)
{
    console->status.activity = TERM_EXITED;
    console->status.exit_status = status & UINT8_MAX;
    console->status_version++;
    console->held_until = 0;
    buf_free(&console->unread);
    buf_free(&console->pauses);
}

void console_set_program(struct console *console, const char *program)
{
    struct buf shown = {0};
    vt_append_shown(&shown, program, strlen(program), TERM_NAME_MAX);
    if (strcmp(buf_text(&shown), console->status.program) != 0) {
        memcpy(console->status.program, shown.data, shown.length + 1);
        console->status_version++;
    }
    buf_free(&shown);
}

static int64_t settle_activity(struct console *console, int64_t now)
{
    if (console->status.activity == TERM_EXITED)
        return CLOCK_NEVER;
    enum term_activity activity = now < console->working_until ? TERM_WORKING : TERM_IDLE;
    activity = console->waiting ? TERM_WAITING : activity;
    if (console->stirred)
        console->restless_until = now + TERM_WORKING_MS;
    console->stirred = false;
    int64_t rest = LARGER(console->restless_until, console->working_until);
    bool at_rest = now >= rest;
    console->status_version +=
        activity != console->status.activity || at_rest != console->status.at_rest;
    console->status.activity = activity;
    console->status.at_rest = at_rest;
    if (activity == TERM_WORKING)
        return console->working_until;
    return at_rest ? CLOCK_NEVER : rest;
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
    int64_t next = settle_activity(console, now);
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
    if (!input || console->status.activity == TERM_EXITED)
        return;
    if (input->kind == VT_INPUT_PAUSE) {
        uint64_t place = console->written + console->unread.length;
        buf_append(&console->pauses, &place, sizeof(place));
    }
    size_t before = console->unread.length;
    vt_input_encode(input, &vt_screen(console->vt)->modes, &console->unread);
    bool clicked = input->kind == VT_INPUT_MOUSE && input->mouse.action == VT_MOUSE_PRESS &&
                   console->unread.length > before;
    if (term_input_is_typed(input) || clicked) {
        console->waiting = false;
        console->stirred = true;
    }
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
