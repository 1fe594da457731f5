/* One pipe's life: the greeting, then the session's frames. */
#include "client/link/state.h"
#include "client/sandbox/kind.h"
#include "core/base/random.h"
#include "core/base/text.h"
#include "core/history/timeline.h"
#include "core/wire/greeting.h"

static void put_opening(const struct link *link, uint64_t new_id, struct buf *out)
{
    struct opening opening = {
        .resume = link->session_id,
        .session = new_id,
        .received = wire_received(session_wire(link->session)),
    };
    text_shorten(opening.sandbox, sizeof opening.sandbox, sandbox_id(link->sandbox));
    text_shorten(opening.root, sizeof opening.root, sandbox_settings(link->sandbox)->root);
    greeting_put_opening(out, &opening);
}

static int await_welcome(struct task *task, struct link *link, struct dialled *dialled,
                         struct welcome *welcome, struct error *error)
{
    const int64_t deadline = clock_ms() + WIRE_SILENCE_MS;
    int result = 0;
    while ((result = greeting_take_welcome(&dialled->input, welcome, error)) == -EAGAIN) {
        result = dialled->pipe->read(task, dialled->pipe, &dialled->input, deadline, error);
        if (result < 0)
            return result;
    }
    if (result == 0 && welcome->kind == WELCOME_REFUSED)
        return error_set(error, DIAL_NO_GUEST, "%s", welcome->reason);
    if (result == 0)
        link->machine = welcome->machine;
    return result;
}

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
    const int result = session_attach(link->session, dialled->pipe, 0, opening, error);
    if (result < 0)
        return result;
    if (!provider_has(sandbox_provider(link->sandbox), PROVIDER_IS_FORGETFUL))
        link_set_state(link, LINK_UP, NULL);
    struct welcome welcome;
    return await_welcome(task, link, dialled, &welcome, error);
}

static int resume_session(struct task *task, struct link *link, struct dialled *dialled,
                          uint64_t new_id, const struct buf *opening, struct error *error)
{
    struct byte_pipe *pipe = dialled->pipe;
    struct welcome welcome = {0};
    int result = pipe->write(task, pipe, opening->data, opening->length,
                             clock_ms() + WIRE_SILENCE_MS, error);
    if (result == 0)
        result = await_welcome(task, link, dialled, &welcome, error);
    if (result < 0)
        return result;
    if (welcome.kind == WELCOME_NEW) {
        wire_restart(session_wire(link->session));
        link->session_id = new_id;
        switch_history(link);
    }
    return session_attach(link->session, pipe, welcome.received, &(struct buf){0}, error);
}

static int greet(struct task *task, struct link *link, struct dialled *dialled, struct error *error)
{
    const uint64_t new_id = random_u64() | 1;
    struct buf opening = {0};
    put_opening(link, new_id, &opening);
    const int result = link->session_id == 0
                           ? begin_session(task, link, dialled, new_id, &opening, error)
                           : resume_session(task, link, dialled, new_id, &opening, error);
    buf_free(&opening);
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
    int result = sandbox_kind(link->sandbox)->dial(task, link->sandbox, access, &dialled, error);
    if (result == 0)
        result = greet(task, link, &dialled, error);
    if (result == 0) {
        link_set_state(link, LINK_UP, NULL);
        result = session_read(task, link->session, &dialled.input, WIRE_SILENCE_MS, error);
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
    return result < 0 ? result : error_set(error, ECONNRESET, "the guest ended the link");
}
