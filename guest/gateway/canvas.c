#include "guest/gateway/canvas.h"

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

struct canvas {
    struct task_group *links;
    char *guest;
    char *folder; /* private, for the guests' record of the sandbox's name */
    char *record;
    struct link_request named; /* by the first link */
    struct condition was_named;
};

struct visit {
    struct canvas *canvas;
    struct websocket *socket;
    struct buf request;
};

static int make_folder(struct canvas *canvas, struct error *error)
{
    const char *base = getenv("TMPDIR");
    char *folder = mem_format("%s/.easel-gateway-XXXXXX", base && *base == '/' ? base : "/tmp");
    if (!mkdtemp(folder)) {
        const int result = error_errno(error, "cannot make %s", folder);
        free(folder);
        return result;
    }
    canvas->folder = folder;
    canvas->record = mem_format("%s/sandbox", folder);
    return 0;
}

int canvas_open(uv_loop_t *loop, bool is_new_machine, struct canvas **canvas, struct error *error)
{
    *canvas = MEM_NEW(struct canvas);
    (*canvas)->links = task_group_new(loop);
    char machine[17];
    random_hex(machine, sizeof(machine));
    if (is_new_machine)
        setenv(FOLDERS_MACHINE_VARIABLE, machine, 1);
    struct utsname system = {0};
    uname(&system);
    char *name = mem_format(GUEST_NAME_PREFIX "-%s", system.machine);
    const int result = places_program(name, &(*canvas)->guest, error);
    free(name);
    return result < 0 ? result : make_folder(*canvas, error);
}

void canvas_close(struct task *task, struct canvas *canvas)
{
    if (!canvas)
        return;
    task_group_close(task, canvas->links);
    if (canvas->folder)
        file_remove_tree(canvas->folder, NULL);
    link_request_free(&canvas->named);
    free(canvas->record);
    free(canvas->folder);
    free(canvas->guest);
    free(canvas);
}

/* A link that names another sandbox changes nothing here, and its guest refuses it. */
static int heed(struct canvas *canvas, const struct buf *message, struct error *error)
{
    struct link_request request;
    const int result = link_request_unpack(message, &request, error);
    if (result == 0 && !canvas->named.sandbox) {
        canvas->named = request;
        condition_signal(&canvas->was_named);
        return 0;
    }
    if (result == 0 && text_equals(request.sandbox, canvas->named.sandbox))
        canvas->named.idle_ms = request.idle_ms;
    link_request_free(&request);
    return result;
}

static void serve_visit(struct task *task, void *argument)
{
    struct visit *visit = argument;
    char *argv[] = {visit->canvas->guest, "link", "--one-sandbox", visit->canvas->record, NULL};
    struct byte_pipe *client = websocket_pipe(visit->socket, NULL);
    struct byte_pipe *guest = NULL;
    struct error error;
    if (heed(visit->canvas, &visit->request, &error) == 0 &&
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

void canvas_serve(struct canvas *canvas, struct websocket *socket, const struct buf *request)
{
    struct visit *visit = MEM_NEW(struct visit);
    visit->canvas = canvas;
    visit->socket = socket;
    buf_append(&visit->request, request->data, request->length);
    task_group_spawn(canvas->links, serve_visit, visit);
}

/* A container that waits in the pool has no name yet, and must not take that for being idle. */
int canvas_await_idle(struct task *task, struct canvas *canvas)
{
    int result = canvas->named.sandbox ? 0 : condition_wait(task, &canvas->was_named, CLOCK_NEVER);
    if (result < 0)
        return result;
    char *runtime = NULL;
    folders_runtime(canvas->named.sandbox, canvas->named.root, &runtime, NULL);
    struct activity activity = {.work = work_open(runtime ? runtime : canvas->folder),
                                .root = canvas->named.root,
                                .runtime_dir = runtime ? runtime : canvas->folder};
    work_note(activity.work);
    while ((result = task_sleep(task, ACTIVITY_SAMPLE_MS)) == 0) {
        activity_sample(task, &activity);
        const int64_t idle_ms = canvas->named.idle_ms;
        if (idle_ms > 0 && activity_quiet_ms(task, &activity, idle_ms) >= idle_ms)
            break;
    }
    work_close(activity.work);
    free(runtime);
    return result;
}
