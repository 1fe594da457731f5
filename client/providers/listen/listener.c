#include "client/providers/listen/listener.h"

#include "client/providers/listen/listen.h"
#include "client/sandbox/internal.h"
#include "core/base/file.h"
#include "core/base/unix_socket.h"
#include "core/link/bridge.h"
#include "core/link/link_request.h"
#include "core/net/websocket_pipe.h"
#include "core/net/websocket_server.h"
#include "core/task/io.h"
#include "core/task/lock.h"

#include <string.h>

enum {
    MOST_STRANGERS = 64,
    GATEWAY_WAIT_MS = 3000, /* a gateway that is trying to reconnect does so sooner */
    LOCK_MS = 1000,
};

/* The gateway's connection that stands ready. It lies on the stack of the task that minds it. */
struct spare {
    struct websocket *socket; /* NULL once a link has taken it */
    struct task *minder;
};

struct listener {
    struct provider *provider;
    struct websocket_server *server;
    struct io *local;
    struct task_group *tasks;
    struct pairing pairing;
    char *key_path;
    int own_lock;
    int gateway_lock;
    size_t strangers;
    size_t connections; /* from the gateway */
    struct spare *spare;
    struct condition changed;
};

static void count_connection(struct task *task, struct listener *listener, bool is_new)
{
    listener->connections += is_new ? 1 : (size_t)-1;
    if (listener->connections != is_new)
        return;
    client_notice(listener->provider->client, "the gateway has %s", is_new ? "connected" : "left");
    char *path = provider_path(listener->provider, PLACE_RUNTIME, LISTEN_GATEWAY_LOCK);
    file_close(&listener->gateway_lock);
    if (is_new)
        lock_acquire(task, path, clock_ms() + LOCK_MS, &listener->gateway_lock, NULL);
    free(path);
}

static void drop_connection(struct task *task, struct listener *listener, struct websocket *socket)
{
    websocket_close(socket);
    count_connection(task, listener, false);
}

/* A newer connection displaces it: the gateway keeps only one, so the older one is dead. */
static void mind_spare(struct task *task, struct listener *listener, struct websocket *socket)
{
    struct spare spare = {socket, task};
    if (listener->spare)
        task_cancel(listener->spare->minder);
    listener->spare = &spare;
    condition_signal(&listener->changed);
    struct buf unexpected = {0};
    websocket_receive(task, socket, CLOCK_NEVER, &unexpected, NULL);
    buf_free(&unexpected);
    if (listener->spare == &spare)
        listener->spare = NULL;
    if (spare.socket)
        drop_connection(task, listener, socket);
}

/* Each accepts one socket, and leaves the next to a new task. */
static void take_gateway(struct task *task, void *argument)
{
    struct listener *listener = argument;
    struct websocket *socket = NULL;
    if (websocket_server_accept(task, listener->server, &socket) < 0)
        return;
    task_group_spawn(listener->tasks, take_gateway, listener);
    struct error error;
    const int result = ++listener->strangers > MOST_STRANGERS
                           ? -ECANCELED
                           : pairing_answer(task, socket, &listener->pairing, &error);
    listener->strangers--;
    if (result < 0) {
        if (result != -ECANCELED)
            client_notice(listener->provider->client, "refused a connection: %s", error.text);
        websocket_close(socket);
        return;
    }
    websocket_admit(socket);
    count_connection(task, listener, true);
    mind_spare(task, listener, socket);
}

static struct websocket *take_spare(struct task *task, struct listener *listener)
{
    const int64_t timeout_ms =
        listener->connections > 0 ? listener->provider->settings->timeout_ms : GATEWAY_WAIT_MS;
    for (const int64_t deadline = clock_ms() + timeout_ms; !listener->spare;) {
        if (condition_wait(task, &listener->changed, deadline) < 0)
            return NULL;
    }
    struct websocket *socket = listener->spare->socket;
    listener->spare->socket = NULL;
    task_cancel(listener->spare->minder);
    listener->spare = NULL;
    task_yield(task); /* for the minder to let go of it */
    return socket;
}

static void join(struct task *task, struct listener *listener, struct websocket *socket,
                 struct byte_pipe *link)
{
    const struct provider_settings *settings = listener->provider->settings;
    struct buf request = {0};
    link_request_pack(&request, &(struct link_request){settings->name, settings->root, 0});
    websocket_send(socket, request.data, request.length, false);
    buf_free(&request);
    struct byte_pipe *gateway = websocket_pipe(socket, NULL);
    bridge_run(task, link, gateway);
    gateway->close(task, gateway);
    count_connection(task, listener, false);
}

/* Each accepts one local link, and leaves the next to a new task. */
static void take_link(struct task *task, void *argument)
{
    static const char absent[] =
        "its gateway has not dialled in: start 'easel-gateway dial' there\n";
    struct listener *listener = argument;
    int fd = -1;
    if (io_accept(task, listener->local, &fd, NULL) < 0)
        return;
    task_group_spawn(listener->tasks, take_link, listener);
    struct byte_pipe *link = byte_pipe_from_socket(task_loop(task), fd);
    struct websocket *socket = take_spare(task, listener);
    if (socket)
        join(task, listener, socket, link);
    else
        link->write(task, link, absent, strlen(absent), clock_ms() + LOCK_MS, NULL);
    link->close(task, link);
}

static int open_local(struct task *task, struct listener *listener, struct error *error)
{
    char *lock = provider_path(listener->provider, PLACE_RUNTIME, "listener.lock");
    char *socket = provider_path(listener->provider, PLACE_RUNTIME, LISTEN_SOCKET);
    int fd = -1;
    int result = provider_make_directory(listener->provider, PLACE_RUNTIME, error);
    if (result == 0 && (result = lock_try(lock, &listener->own_lock, error)) == -EAGAIN)
        result =
            error_set(error, EBUSY, "another 'easel listen %s' is running: use or end that one",
                      provider_name(listener->provider));
    if (result == 0 && (result = unix_socket_listen(socket, &fd, error)) == 0)
        listener->local = io_adopt(task_loop(task), fd);
    free(socket);
    free(lock);
    return result;
}

static int open_pairing(struct listener *listener, struct error *error)
{
    const int result = provider_make_directory(listener->provider, PLACE_STATE, error);
    if (result < 0)
        return result;
    listener->key_path = provider_path(listener->provider, PLACE_STATE, "pairing-key");
    return pairing_open(&listener->pairing, listener->key_path, error);
}

int listener_open(struct task *task, struct provider *provider, char code[PAIRING_CODE_SIZE],
                  struct listener **listener, struct error *error)
{
    const struct provider_settings *settings = provider->settings;
    struct listener *own = *listener = MEM_NEW(struct listener);
    *own = (struct listener){.provider = provider,
                             .tasks = task_group_new(task_loop(task)),
                             .own_lock = -1,
                             .gateway_lock = -1};
    if (provider_kind(provider) != &listen_kind)
        return error_set(error, ENOTSUP, "provider %s has type %s: name one of type listen",
                         settings->name, settings->type->name);
    const struct listen_settings *where = settings->own;
    const struct websocket_door door = {where->address, where->cert_file, where->key_file};
    int result = open_local(task, own, error);
    if (result == 0)
        result = open_pairing(own, error);
    if (result == 0)
        result = websocket_server_open(task, &door, &own->server, error);
    if (result < 0)
        return result;
    pairing_make_code(&own->pairing, code);
    task_group_spawn(own->tasks, take_gateway, own);
    task_group_spawn(own->tasks, take_link, own);
    return 0;
}

char *listener_url(const struct listener *listener)
{
    const struct listen_settings *where = listener->provider->settings->own;
    const int host_length = (int)(strrchr(where->address, ':') - where->address);
    return mem_format("%s://%.*s:%u", where->cert_file ? "wss" : "ws", host_length, where->address,
                      websocket_server_port(listener->server));
}

void listener_close(struct task *task, struct listener *listener)
{
    if (!listener)
        return;
    task_group_close(task, listener->tasks);
    websocket_server_close(task, listener->server);
    io_close(listener->local);
    file_close(&listener->gateway_lock);
    file_close(&listener->own_lock);
    free(listener->key_path);
    free(listener);
}
