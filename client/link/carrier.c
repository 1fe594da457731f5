/* One pipe's life: the greeting, then the session's frames. */
#include "client/link/link_internal.h"
#include "client/link/share/ask.h"
#include "client/sandbox/kind.h"
#include "core/base/random.h"
#include "core/history/timeline.h"

enum {
    SHARED_HEARTBEAT_MS = 4 * 60000,   /* only to keep the session: upstream.c watches the path */
    SEND_AGAIN_WITHIN_MS = 60 * 60000, /* the guest remembers for longer what it has begun */
};

/* It goes ahead of all else in a session, so that the first command is recorded too. */
static void switch_history(struct link *link)
{
    struct channel *channel = NULL;
    if (session_open(link->session, SERVICE_HISTORY_SWITCH, WIRE_INTERACTIVE, &channel, NULL) < 0)
        return;
    const uint8_t is_on = sandbox_settings(link->sandbox)->undo;
    channel_post(channel, &is_on, sizeof is_on);
    channel_close(channel);
}

/* With nothing to resume, channels open behind the opening frame and save a round trip. */
static int begin_session(struct task *task, struct link *link, struct dialled *dialled,
                         uint64_t new_id, const struct buf *opening, struct error *error)
{
    link->session_id = new_id;
    switch_history(link);
    link->unwelcomed_since = dialled->is_shared ? clock_wall_ms() : 0;
    link->machine = dialled->machine;
    int result = session_attach(link->session, dialled->pipe, 0, opening, error);
    if (result < 0)
        return result;
    if (dialled->is_shared || !provider_has(sandbox_provider(link->sandbox), PROVIDER_IS_FORGETFUL))
        link_set_state(link, LINK_UP, NULL);
    struct welcome welcome;
    result = dial_await_welcome(task, dialled, &welcome, error);
    if (result == 0) {
        link->machine = welcome.machine;
        link->unwelcomed_since = 0;
    }
    return result;
}

/* A shared connection may have been dead when it was joined. What was sent then is not lost. */
static bool may_send_again(const struct link *link, const struct welcome *welcome)
{
    return welcome->kind == WELCOME_UNBEGUN && link->unwelcomed_since != 0 &&
           clock_wall_ms() - link->unwelcomed_since < SEND_AGAIN_WITHIN_MS &&
           (link->machine == 0 || link->machine == welcome->machine);
}

static int resume_session(struct task *task, struct link *link, struct dialled *dialled,
                          uint64_t new_id, const struct buf *opening, struct error *error)
{
    struct byte_pipe *pipe = dialled->pipe;
    struct welcome welcome = {0};
    int result = pipe->write(task, pipe, opening->data, opening->length,
                             clock_ms() + WIRE_SILENCE_MS, error);
    if (result == 0)
        result = dial_await_welcome(task, dialled, &welcome, error);
    if (result < 0)
        return result;
    if (welcome.kind != WELCOME_RESUMED) {
        if (!may_send_again(link, &welcome))
            wire_restart(session_wire(link->session));
        link->session_id = new_id;
        switch_history(link);
    }
    link->machine = welcome.machine;
    link->unwelcomed_since = 0;
    return session_attach(link->session, pipe, welcome.received, &(struct buf){0}, error);
}

static int greet(struct task *task, struct link *link, struct dialled *dialled, struct error *error)
{
    struct wire *wire = session_wire(link->session);
    link->is_shared = dialled->is_shared;
    link->has_joined = dialled->has_joined;
    wire_set_heartbeat(wire, dialled->is_shared ? SHARED_HEARTBEAT_MS : WIRE_HEARTBEAT_MS);
    struct opening opening = {
        .resume = link->session_id,
        .session = random_u64() | 1,
        .received = wire_received(wire),
    };
    struct buf bytes = {0};
    dial_put_opening(link->sandbox, &opening, &bytes);
    const int result = link->session_id == 0
                           ? begin_session(task, link, dialled, opening.session, &bytes, error)
                           : resume_session(task, link, dialled, opening.session, &bytes, error);
    buf_free(&bytes);
    return result;
}

static void read_to_end(struct task *task, struct dialled *dialled)
{
    while (dialled->pipe->read(task, dialled->pipe, &dialled->input, CLOCK_NEVER, NULL) == 0)
        buf_truncate(&dialled->input, 0);
}

int carrier_run(struct task *task, struct link *link, const struct access *access,
                struct error *error)
{
    struct dialled dialled = {0};
    int result = share_dial(task, link->sandbox, access, &dialled, error);
    if (result == SHARE_UNAVAILABLE)
        result = sandbox_kind(link->sandbox)->dial(task, link->sandbox, access, &dialled, error);
    if (result == 0)
        result = greet(task, link, &dialled, error);
    if (result == 0) {
        link_set_state(link, LINK_UP, NULL);
        result = session_read(task, link->session, &dialled.input, error);
    }
    if (result == 0 && link->is_closing && link->awaits_hang_up)
        read_to_end(task, &dialled);
    link->awaits_hang_up &= !link->is_closing;
    session_detach(task, link->session);
    dial_hang_up(task, &dialled);
    if (result == 0 || result == -EBADMSG) {
        wire_restart(session_wire(link->session));
        link->session_id = 0;
    }
    if (result == -ENODATA && dialled.is_shared)
        return error_set(error, ECONNRESET, "the connection ended");
    return result < 0 ? result : error_set(error, ECONNRESET, "the guest ended the link");
}
