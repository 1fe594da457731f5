#include "client/link/share/server.h"

#include "client/link/share/address.h"
#include "client/link/share/message.h"
#include "client/link/share/upstream.h"
#include "client/sandbox/kind.h"
#include "client/sandbox/shared_report.h"
#include "core/base/text.h"
#include "core/link/relay.h"

#include <fcntl.h>

/* Longer than the pauses of a link that is offline, which would else start a process for each try.
 */
enum { IDLE_MS = 3000 };

struct share_server {
    struct provider *provider;
    char *address;
    uint64_t socket;
    struct io *listener;
    struct upstreams upstreams;
    struct task_group *tasks;
    struct list askers;
};

struct asker {
    struct share_server *server;
    struct list_link link;
    int fd;
    struct share_talk talk;
    struct task *task;
    bool is_waiting;
    struct strings log; /* not yet sent */
    struct condition logged;
};

/* It is not known which sandbox a line is about, so all who wait for a dial get it. */
static void pass_log(void *context, const char *line)
{
    struct share_server *server = context;
    LIST_EACH (asker, &server->askers, struct asker, link) {
        if (asker->is_waiting) {
            strings_add(&asker->log, line);
            condition_signal(&asker->logged);
        }
    }
}

static void send_log(struct task *task, struct asker *asker)
{
    struct strings lines = asker->log;
    asker->log = (struct strings){0};
    for (size_t i = 0; i < lines.count; i++) {
        pack_text(&asker->talk.draft, lines.items[i]);
        share_send(task, &asker->talk, SHARE_LOG, CLOCK_NEVER);
    }
    strings_free(&lines);
}

static void keep_sending_log(struct task *task, void *argument)
{
    struct asker *asker = argument;
    while (asker->log.count > 0 || condition_wait(task, &asker->logged, CLOCK_NEVER) == 0)
        send_log(task, asker);
}

static void await_hang_up(struct task *task, void *argument)
{
    struct asker *asker = argument;
    struct unpack in;
    if (share_receive(task, &asker->talk, CLOCK_NEVER, &in) != -ECANCELED)
        task_cancel(asker->task);
}

static int join(struct task *task, struct asker *asker, struct upstream *upstream, bool is_use,
                struct channel **channel, struct error *error)
{
    struct task_group *helpers = task_group_new(task_loop(task));
    task_group_spawn(helpers, await_hang_up, asker);
    task_group_spawn(helpers, keep_sending_log, asker);
    asker->is_waiting = true;
    const int result = upstream_join(task, upstream, is_use, channel, error);
    asker->is_waiting = false;
    task_group_close(task, helpers);
    send_log(task, asker);
    return result;
}

static void relay(struct task *task, struct asker *asker, struct channel *channel)
{
    const int fd = fcntl(asker->fd, F_DUPFD_CLOEXEC, 0);
    share_hang_up(task, &asker->talk);
    if (fd < 0)
        return;
    struct io *socket = io_adopt(task_loop(task), fd);
    relay_run(task, channel, socket, (struct relay_meter){0}, NULL);
    io_close(socket);
}

static void serve_join(struct task *task, struct asker *asker, struct unpack *in)
{
    const bool is_use = unpack_number(in);
    struct sandbox *sandbox = shared_report_take(asker->server->provider, in);
    if (!sandbox)
        return;
    struct upstream *upstream = upstream_of(&asker->server->upstreams, sandbox);
    struct channel *channel = NULL;
    struct error error = {0};
    const int result = join(task, asker, upstream, is_use, &channel, &error);
    struct buf *draft = &asker->talk.draft;
    pack_signed(draft, result);
    pack_number(draft, error.kind);
    pack_text(draft, error.text);
    pack_number(draft, upstream_machine(upstream));
    shared_report_pack(sandbox, draft);
    if (share_send(task, &asker->talk, SHARE_OUTCOME, CLOCK_NEVER) == 0 && result == 0)
        relay(task, asker, channel);
    if (result == 0)
        upstream_leave(upstream, channel);
}

static int serve_ask(struct task *task, struct asker *asker, struct unpack *in)
{
    char *id = unpack_text(in, in->left);
    const struct sandbox *sandbox = provider_sandbox_by_id(asker->server->provider, id);
    free(id);
    const bool is_up = upstreams_has(&asker->server->upstreams, sandbox);
    if (is_up)
        shared_report_pack(sandbox, &asker->talk.draft);
    return share_send(task, &asker->talk, is_up ? SHARE_UP : SHARE_DOWN, CLOCK_NEVER);
}

static void serve_prepare(struct share_server *server, struct unpack *in)
{
    struct sandbox *sandbox = shared_report_take(server->provider, in);
    if (sandbox)
        upstream_prepare(upstream_of(&server->upstreams, sandbox));
}

static void serve(struct task *task, void *argument)
{
    struct asker *asker = argument;
    struct share_talk *talk = &asker->talk;
    talk->pipe = byte_pipe_from_socket(task_loop(task), asker->fd);
    struct unpack in;
    const int first = share_receive(task, talk, CLOCK_NEVER, &in);
    struct provider *provider = asker->server->provider;
    if (first == SHARE_PRECONNECT && provider_kind(provider)->preconnect)
        provider_kind(provider)->preconnect(task, provider);
    if (first == SHARE_PREPARE)
        serve_prepare(asker->server, &in);
    if (first == SHARE_ASK && serve_ask(task, asker, &in) == 0 &&
        share_receive(task, talk, CLOCK_NEVER, &in) == SHARE_JOIN)
        serve_join(task, asker, &in);
    share_hang_up(task, talk);
    list_remove(&asker->server->askers, &asker->link);
    condition_signal(&asker->server->upstreams.changed);
    free(asker);
}

static void accept_askers(struct task *task, void *argument)
{
    struct share_server *server = argument;
    for (int fd = -1; io_accept_retrying(task, server->listener, &fd);) {
        struct asker *asker = MEM_NEW(struct asker);
        *asker = (struct asker){.server = server, .fd = fd};
        list_append(&server->askers, &asker->link);
        asker->task = task_group_spawn(server->tasks, serve, asker);
        condition_signal(&server->upstreams.changed);
    }
}

int share_server_open(struct provider *provider, const char *address, struct share_server **server,
                      struct error *error)
{
    char *own = NULL;
    int result = share_address(provider, &own, error);
    if (result == 0 &&
        (!text_equals(own, address) || fcntl(SHARE_LISTENER_FD, F_SETFD, FD_CLOEXEC) < 0))
        result = error_set(error, ESTALE, "the settings or the build are not its starter's");
    if (result < 0) {
        free(own);
        return result;
    }
    *server = MEM_NEW(struct share_server);
    **server =
        (struct share_server){.provider = provider, .address = own, .socket = share_socket_at(own)};
    shared_report_keep_no_listing(provider);
    client_on_log(provider_client(provider), pass_log, *server);
    return 0;
}

void share_server_run(struct task *task, struct share_server *server)
{
    server->listener = io_adopt(task_loop(task), SHARE_LISTENER_FD);
    server->tasks = task_group_new(task_loop(task));
    task_group_spawn(server->tasks, accept_askers, server);
    for (int result = 0; result == 0;) {
        const bool is_idle = server->askers.count == 0 && server->upstreams.connected.count == 0;
        result = condition_wait(task, &server->upstreams.changed,
                                is_idle ? clock_ms() + IDLE_MS : CLOCK_NEVER);
    }
    share_remove_socket(task, server->address, server->socket);
    task_group_close(task, server->tasks);
    io_close(server->listener);
}

void share_server_free(struct share_server *server)
{
    if (server)
        free(server->address);
    free(server);
}
