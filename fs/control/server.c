#include "fs/control/server.h"

#include "client/sandbox/directory.h"
#include "core/base/file.h"
#include "core/base/text.h"
#include "core/base/unix_socket.h"
#include "core/task/lock.h"
#include "fs/control/control.h"
#include "fs/control/status.h"
#include "fs/driver/lifecycle.h"
#include "fs/driver/pinner.h"
#include "fs/flush.h"
#include "fs/model/audit.h"

#include <unistd.h>

enum {
    CLAIM_MS = 1000,
    FORCED_FLUSH_MS = 1000,
    REFRESH_MS = 4000,
};

struct control_server {
    char *point;
    char *socket_path;
    int lock;
    struct io *listener;
    struct task_group *listening;
    struct task_group *connections;
    struct kernel *kernel;
    struct top *top;
    bool forced;
};

struct connection {
    struct control_server *server;
    int fd;
};

int control_server_claim(struct task *task, const char *point, struct control_server **server,
                         struct error *error)
{
    char *folder = NULL, *address = control_address(point), *path = mem_format("%s.lock", address);
    int lock = -1;
    int result = places_directory(PLACE_RUNTIME, "mounts", &folder, error);
    if (result == 0)
        result = lock_acquire(task, path, clock_ms() + CLAIM_MS, &lock, error);
    if (result == -ETIMEDOUT)
        result = error_set(error, EALREADY, "%s is mounted already", point);
    if (result == 0) {
        *server = MEM_NEW(struct control_server);
        **server = (struct control_server){.point = mem_string(point),
                                           .socket_path = mem_format("%s.socket", address),
                                           .lock = lock};
    }
    free(folder);
    free(address);
    free(path);
    return result;
}

static int answer_unmount(struct task *task, struct control_server *server, bool force,
                          struct error *error)
{
    const int64_t deadline = force ? clock_ms() + FORCED_FLUSH_MS : CLOCK_NEVER;
    const int result = flush_all(task, server->kernel, server->top, false, deadline, error);
    if (!force && result < 0)
        return error_prefix(error, result, "not unmounted (--force leaves the changes for later)");
    if (!force)
        return kernel_unmount(task, server->kernel, error);
    server->forced = true;
    condition_signal(kernel_ended(server->kernel));
    return 0;
}

static void answer_refresh(struct task *task, struct top *top, const char *name)
{
    struct provider *provider = NULL;
    top_follow(top);
    if (name && client_provider_named(top->client, name, &provider, NULL) == 0) {
        /* A listing that is under way may be older than the change. */
        if (provider_is_refreshing(provider))
            provider_refresh(task, provider, NULL);
        provider_refresh(task, provider, NULL);
    } else if (!name) {
        directory_refresh(top->client, 0);
        directory_await(task, top->client, clock_ms() + REFRESH_MS);
    }
    top_follow(top);
}

static bool is_meant(const struct volume *volume, const cJSON *request)
{
    return text_equals(sandbox_id(volume->sandbox), json_text(request, "id")) &&
           text_equals(provider_name(sandbox_provider(volume->sandbox)),
                       json_text(request, "provider"));
}

static void excuse(const struct top *top, const cJSON *request, const char *path)
{
    for (size_t i = 0; path && i < top->count; i++) {
        struct volume *volume = top->volumes[i];
        if (volume_is_active(volume) && is_meant(volume, request))
            audit_excuse(&volume->model, path);
    }
}

static void answer_excuse(const struct top *top, const cJSON *request)
{
    const cJSON *path = NULL;
    cJSON_ArrayForEach (path, cJSON_GetObjectItemCaseSensitive(request, "paths"))
        excuse(top, request, cJSON_GetStringValue(path));
}

static int answer_pin(const struct top *top, const cJSON *request, cJSON *reply,
                      struct error *error)
{
    struct volume *volume = NULL;
    for (size_t i = 0; i < top->count; i++)
        if (top_shows(top->volumes[i]) && is_meant(top->volumes[i], request))
            volume = top->volumes[i];
    if (!volume)
        return error_set(error, ENOENT, "the mount does not have that sandbox");
    const int32_t asker = (int32_t)json_integer(request, "asker", 0);
    const int result = volume_activate(volume, error);
    if (result == 0 && asker)
        pinner_ask(volume, asker);
    const struct pinner *pinner = volume->pinner;
    const int trouble = pinner->is_asked ? 0 : pinner->trouble.code;
    cJSON_AddBoolToObject(reply, "busy", pinner->is_asked);
    cJSON_AddNumberToObject(reply, "done", (double)pinner->done);
    cJSON_AddNumberToObject(reply, "total", (double)pinner->total);
    json_add_text(reply, "trouble", trouble ? pinner->trouble.text : NULL);
    cJSON_AddBoolToObject(reply, "refused", trouble == -EFBIG || trouble == -ENOENT);
    return result;
}

static int answer_sync(struct task *task, struct control_server *server, bool give_up,
                       struct error *error)
{
    flush_start_catching_up(server->top);
    const int result = flush_all(task, server->kernel, server->top, give_up, CLOCK_NEVER, error);
    flush_await_catching_up(task, server->top);
    return result;
}

static int answer(struct task *task, struct control_server *server, const cJSON *request,
                  cJSON *reply, struct error *error)
{
    const char *name = json_text(request, "request");
    if (json_integer(request, "version", 0) > CONTROL_VERSION)
        return error_set(error, EPROTONOSUPPORT,
                         "%s is mounted by an older easel; unmount it with 'fusermount3 -u'",
                         server->point);
    if (text_equals(name, "sync"))
        return answer_sync(task, server, json_is_true(request, "give_up"), error);
    if (text_equals(name, "pin"))
        return answer_pin(server->top, request, reply, error);
    if (text_equals(name, "unmount"))
        return answer_unmount(task, server, json_is_true(request, "force"), error);
    if (text_equals(name, "refresh"))
        answer_refresh(task, server->top, json_text(request, "provider"));
    else if (text_equals(name, "excuse"))
        answer_excuse(server->top, request);
    else if (text_equals(name, "status"))
        status_describe(task, server->kernel, server->top, server->point,
                        json_is_true(request, "afresh"), reply);
    else
        return error_set(error, ENOSYS, "the mount of %s does not know that request",
                         server->point);
    return 0;
}

static void serve(struct task *task, void *argument)
{
    struct connection *connection = argument;
    struct io *io = io_adopt(task_loop(task), connection->fd);
    cJSON *request = NULL, *reply = mem_require(cJSON_CreateObject());
    struct error error = {0};
    if (control_receive(task, io, clock_ms() + CONTROL_TIMEOUT_MS, &request, NULL) == 0) {
        if (answer(task, connection->server, request, reply, &error) < 0)
            json_add_text(reply, "error", error.text);
        task_shield(task);
        control_send(task, io, reply, NULL);
        task_unshield(task);
    }
    cJSON_Delete(request);
    cJSON_Delete(reply);
    io_close(io);
    free(connection);
}

static void accept_connections(struct task *task, void *argument)
{
    struct control_server *server = argument;
    struct connection connection = {.server = server};
    while (io_accept_retrying(task, server->listener, &connection.fd))
        task_group_spawn(server->connections, serve, mem_copy(&connection, sizeof connection));
}

int control_server_start(struct control_server *server, struct kernel *kernel, struct top *top,
                         struct error *error)
{
    int fd = -1;
    const int result = unix_socket_listen(server->socket_path, &fd, error);
    if (result < 0)
        return result;
    uv_loop_t *loop = client_loop(top->client);
    server->kernel = kernel;
    server->top = top;
    server->listener = io_adopt(loop, fd);
    server->listening = task_group_new(loop);
    server->connections = task_group_new(loop);
    task_group_spawn(server->listening, accept_connections, server);
    return 0;
}

bool control_server_was_forced(const struct control_server *server)
{
    return server && server->forced;
}

void control_server_stop(struct task *task, struct control_server *server)
{
    if (!server)
        return;
    unlink(server->socket_path);
    task_group_close(task, server->listening);
    task_group_close(task, server->connections);
    io_close(server->listener);
}

void control_server_free(struct control_server *server)
{
    if (!server)
        return;
    file_close(&server->lock);
    free(server->point);
    free(server->socket_path);
    free(server);
}
