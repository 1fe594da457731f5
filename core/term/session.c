#include "core/term/session_state.h"
#include "core/vt/unicode.h"

enum {
    REPLIES_UNREAD_MAX = 1024 * 1024,
    SIZER_SILENCE_MS = 2000,
    UNREAD_KEPT = 64 * 1024,
};

struct session *session_new(const struct term_open *open)
{
    struct session *session = MEM_NEW(struct session);
    bool sized = open->columns > 0;
    session->vt = vt_new(sized ? open->columns : TERM_DEFAULT_COLUMNS,
                         sized ? open->rows : TERM_DEFAULT_ROWS, open->history_lines);
    vt_set_colors(session->vt, &open->colors);
    session->status.id = open->writer;
    memcpy(session->status.name, open->name, sizeof(open->name));
    session->status_version = session->picture_version = 1;
    return session;
}

void session_free(struct session *session)
{
    if (!session)
        return;
    vt_free(session->vt);
    buf_free(&session->unread);
    buf_free(&session->pauses);
    buf_free(&session->writers);
    free(session);
}

static void note_alerts(struct session *session)
{
    const struct vt_screen *screen = vt_screen(session->vt);
    const struct buf *text = &screen->notification.text;
    bool notified = screen->notification.count != session->notifications;
    if (!notified && (screen->bells == session->bells || session->waiting)) {
        session->bells = screen->bells;
        return;
    }
    if (notified) {
        memset(session->status.notification, 0, sizeof(session->status.notification));
        if (text->length > 0)
            memcpy(session->status.notification, text->data, text->length);
    }
    session->status.alerts += !session->waiting;
    session->status_version++;
    session->waiting = true;
    session->bells = screen->bells;
    session->notifications = screen->notification.count;
}

static void queue_replies(struct session *session)
{
    struct buf *replies = vt_replies(session->vt);
    if (replies->length == 0)
        return;
    /* A program that asks without reading gets no more answers. */
    if (session->unread.length < REPLIES_UNREAD_MAX)
        buf_append(&session->unread, replies->data, replies->length);
    buf_free(replies);
}

void session_output(struct session *session, const void *bytes, size_t length, int64_t now)
{
    session->working_until = now + TERM_WORKING_MS;
    for (size_t taken = 0; taken < length;) {
        taken += vt_write_frame(session->vt, (const uint8_t *)bytes + taken, length - taken);
        session->picture_version++;
        note_alerts(session);
        if (!(vt_screen(session->vt)->modes.flags & VT_MODE_SYNCHRONIZED))
            session->held_until = 0;
        else if (session->held_until == 0)
            session->held_until = now + VT_SYNCHRONIZED_MS;
        /* An update has ended and the next may begin at once: this is the moment to show it. */
        if (taken < length)
            session_settle(session, now);
    }
    queue_replies(session);
}

void session_exited(struct session *session, int status)
{
    session->status.activity = TERM_EXITED;
    session->status.exit_status = status & UINT8_MAX;
    session->status_version++;
    session->held_until = 0;
    buf_free(&session->unread);
    buf_free(&session->pauses);
}

void session_set_program(struct session *session, const char *program)
{
    struct buf shown = {0};
    vt_append_shown(&shown, program, strlen(program), TERM_NAME_MAX);
    if (strcmp(buf_text(&shown), session->status.program) != 0) {
        memcpy(session->status.program, shown.data, shown.length + 1);
        session->status_version++;
    }
    buf_free(&shown);
}

static int64_t settle_activity(struct session *session, int64_t now)
{
    if (session->status.activity == TERM_EXITED)
        return CLOCK_NEVER;
    enum term_activity activity = now < session->working_until ? TERM_WORKING : TERM_IDLE;
    activity = session->waiting ? TERM_WAITING : activity;
    session->status_version += activity != session->status.activity;
    session->status.activity = activity;
    return activity == TERM_WORKING ? session->working_until : CLOCK_NEVER;
}

void session_follow(struct session *session, struct viewer *viewer)
{
    session->sizer_typed &= session->sizer == viewer;
    session->sizer = viewer;
    uint64_t numbering = vt_screen(session->vt)->numbering;
    vt_resize(session->vt, viewer->columns, viewer->rows);
    session->picture_version += vt_screen(session->vt)->numbering != numbering;
    vt_set_colors(session->vt, &viewer->colors);
}

static struct viewer *other_screen(const struct session *session)
{
    struct viewer *found = NULL;
    LIST_EACH (viewer, &session->viewers, struct viewer, link) {
        if (viewer != session->sizer && viewer->columns > 0)
            found = viewer;
    }
    return found;
}

void session_follow_another(struct session *session)
{
    struct viewer *other = other_screen(session);
    if (other)
        session_follow(session, other);
}

/* A screen that was killed lingers here for a while, and must not dictate the size meanwhile. */
static int64_t settle_size(struct session *session, int64_t now)
{
    if (!session->sizer_typed || session->viewers.count < 2 || !other_screen(session))
        return CLOCK_NEVER;
    int64_t since = pacer_unanswered_since(&session->sizer->pacer);
    if (since == CLOCK_NEVER || now < since + SIZER_SILENCE_MS)
        return since == CLOCK_NEVER ? CLOCK_NEVER : since + SIZER_SILENCE_MS;
    session_follow_another(session);
    return now;
}

int64_t session_settle(struct session *session, int64_t now)
{
    int64_t next = settle_activity(session, now);
    LIST_EACH (viewer, &session->viewers, struct viewer, link) {
        int64_t due = viewer_settle(viewer, now);
        next = SMALLER(next, due);
    }
    int64_t due = settle_size(session, now);
    return SMALLER(next, due);
}

static struct writer_record *find_writer(const struct session *session, uint64_t writer)
{
    struct writer_record *records = (void *)session->writers.data;
    for (size_t i = session->writers.length / sizeof(*records); i > 0; i--) {
        if (records[i - 1].writer == writer)
            return &records[i - 1];
    }
    return NULL;
}

uint64_t session_last_taken(const struct session *session, uint64_t writer)
{
    const struct writer_record *record = find_writer(session, writer);
    return record ? record->taken : 0;
}

static void record_taken(struct session *session, uint64_t writer, uint64_t number)
{
    struct buf *writers = &session->writers;
    struct writer_record *old = find_writer(session, writer);
    if (old) {
        memmove(old, old + 1, (size_t)(writers->data + writers->length - (uint8_t *)(old + 1)));
        buf_truncate(writers, writers->length - sizeof(*old));
    } else if (writers->length == SESSION_WRITERS_MAX * sizeof(*old)) {
        buf_consume(writers, sizeof(*old));
    }
    buf_append(writers, &(struct writer_record){writer, number}, sizeof(*old));
}

void session_input(struct session *session, uint64_t writer, uint64_t number,
                   const struct vt_input *input)
{
    if (number <= session_last_taken(session, writer))
        return;
    record_taken(session, writer, number);
    if (!input || session->status.activity == TERM_EXITED)
        return;
    if (input->kind == VT_INPUT_PAUSE) {
        uint64_t place = session->written + session->unread.length;
        buf_append(&session->pauses, &place, sizeof(place));
    }
    size_t before = session->unread.length;
    vt_input_encode(input, &vt_screen(session->vt)->modes, &session->unread);
    bool clicked = input->kind == VT_INPUT_MOUSE && input->mouse.action == VT_MOUSE_PRESS &&
                   session->unread.length > before;
    session->waiting &= !term_input_is_typed(input) && !clicked;
}

bool session_has_write(const struct session *session)
{
    return session->unread.length > 0 || session->pauses.length > 0;
}

enum session_write session_take_write(struct session *session, struct buf *bytes, size_t most)
{
    uint64_t pause = UINT64_MAX;
    if (session->pauses.length > 0)
        memcpy(&pause, session->pauses.data, sizeof(pause));
    if (pause == session->written) {
        buf_consume(&session->pauses, sizeof(pause));
        return SESSION_PAUSE;
    }
    size_t length = SMALLER(SMALLER(most, session->unread.length), pause - session->written);
    buf_truncate(bytes, 0);
    buf_append(bytes, session->unread.data, length);
    buf_consume(&session->unread, length);
    session->written += length;
    if (session->unread.length == 0 && session->unread.capacity > UNREAD_KEPT)
        buf_free(&session->unread);
    return length > 0 ? SESSION_BYTES : SESSION_NOTHING;
}

const struct vt_screen *session_screen(const struct session *session)
{
    return vt_screen(session->vt);
}

const struct term_status *session_status(const struct session *session)
{
    return &session->status;
}

uint64_t session_status_version(const struct session *session)
{
    return session->status_version;
}
