#include "guest/gateway/gateway.h"

#include "core/base/file.h"
#include "core/base/places.h"
#include "core/base/random.h"
#include "core/base/text.h"
#include "core/link/bridge.h"
#include "core/link/guest_name.h"
#include "core/link/link_request.h"
#include "core/link/program_pipe.h"
#include "core/net/websocket_pipe.h"
#include "guest/folders.h"
#include "guest/watch/activity.h"

#include <string.h>
#include <sys/utsname.h>

struct gateway {
    struct task_group *links;
    char *guest;
    char *folder; /* private, for the guests' record of the sandbox's name */
    char *record;
    struct link_request named; /* by the first link */
    struct condition was_named;
};

struct visit {
    struct gateway *gateway;
    struct websocket *socket;
    struct buf request;
};

static int make_folder(struct gateway *gateway, struct error *error)
{
    const char *base = getenv("TMPDIR");
    char *folder = mem_format("%s/.easel-gateway-XXXXXX", base && *base == '/' ? base : "/tmp");
    if (!mkdtemp(folder)) {
        const int result = error_errno(error, "cannot make %s", folder);
        free(folder);
        return result;
    }
    gateway->folder = folder;
    gateway->record = mem_format("%s/sandbox", folder);
    return 0;
}

int gateway_open(uv_loop_t *loop, bool is_new_machine, struct gateway **gateway,
                 struct error *error)
{
    *gateway = MEM_NEW(struct gateway);
    (*gateway)->links = task_group_new(loop);
    char machine[17];
    random_hex(machine, sizeof(machine));
    if (is_new_machine)
        setenv(FOLDERS_MACHINE_VARIABLE, machine, 1);
    struct utsname system = {0};
    uname(&system);
    char *name = mem_format(GUEST_NAME_PREFIX "-%s", system.machine);
    const int result = places_program(name, &(*gateway)->guest, error);
    free(name);
    return result < 0 ? result : make_folder(*gateway, error);
}

void gateway_close(struct task *task, struct gateway *gateway)
{
    if (!gateway)
        return;
    task_group_close(task, gateway->links);
    if (gateway->folder)
        file_remove_tree(gateway->folder, NULL);
    link_request_free(&gateway->named);
    free(gateway->record);
    free(gateway->folder);
    free(gateway->guest);
    free(gateway);
}

/* A link that names another sandbox changes nothing here, and its guest refuses it. */
static int apply_request(struct gateway *gateway, const struct buf *message, struct error *error)
{
    struct link_request request;
    const int result = link_request_unpack(message, &request, error);
    if (result == 0 && !gateway->named.sandbox) {
        gateway->named = request;
        condition_signal(&gateway->was_named);
        return 0;
    }
    if (result == 0 && text_equals(request.sandbox, gateway->named.sandbox))
        gateway->named.idle_ms = request.idle_ms;
    link_request_free(&request);
    return result;
}

static void serve_visit(struct task *task, void *argument)
{
    struct visit *visit = argument;
    char *argv[] = {visit->gateway->guest, "link", "--one-sandbox", visit->gateway->record, NULL};
    struct byte_pipe *client = websocket_pipe(visit->socket, NULL);
    struct byte_pipe *guest = NULL;
    struct error error;
    if (apply_request(visit->gateway, &visit->request, &error) == 0 &&
        program_pipe_open(task_loop(task), argv, NULL, &guest, &error) == 0)
        bridge_run(task, client, guest);
    else
        websocket_send(visit->socket, error.text, strlen(error.text), false);
    if (task_is_cancelled(task))
        websocket_send(visit->socket, "", 0, false);
    client->close(task, client);
    if (guest)
        guest->close(task, guest);
    buf_free(&visit->request);
    free(visit);
}

void gateway_serve(struct gateway *gateway, struct websocket *socket, const struct buf *request)
{
    struct visit *visit = MEM_NEW(struct visit);
    visit->gateway = gateway;
    visit->socket = socket;
    buf_append(&visit->request, request->data, request->length);
    task_group_spawn(gateway->links, serve_visit, visit);
}

/* A container that waits in the pool has no name yet, and must not take that for being idle. */
int gateway_await_idle(struct task *task, struct gateway *gateway)
{
    int result =
        gateway->named.sandbox ? 0 : condition_wait(task, &gateway->was_named, CLOCK_NEVER);
    if (result < 0)
        return result;
    char *runtime = NULL;
    folders_runtime(gateway->named.sandbox, gateway->named.root, &runtime, NULL);
    struct activity activity = {.work = work_open(runtime ? runtime : gateway->folder),
                                .root = gateway->named.root,
                                .runtime_dir = runtime ? runtime : gateway->folder};
    work_note(activity.work);
    while ((result = task_sleep(task, ACTIVITY_SAMPLE_MS)) == 0) {
        activity_sample(task, &activity);
        const int64_t idle_ms = gateway->named.idle_ms;
        if (idle_ms > 0 && activity_quiet_ms(task, &activity, idle_ms) >= idle_ms)
            break;
    }
    work_close(activity.work);
    free(runtime);
    return result;
}
