#include "fs/kernel/call.h"

#include "core/base/file.h"
#include "fs/driver/barrier.h"
#include "fs/kernel/authors.h"
#include "fs/kernel/replay.h"
#include "fs/kernel/resizing.h"
#include "fs/kernel/trash.h"
#include "fs/model/remote.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>

enum {
    LOOK_EVERY_MS = 100,
    LONGEST_WAIT_MS = 3600 * 1000, /* the last resort: each job has a far shorter deadline */
};

struct node *call_node(fuse_req_t request, fuse_ino_t id)
{
    const struct kernel *kernel = fuse_req_userdata(request);
    if (id != FUSE_ROOT_ID)
        return trash_owns(id) ? NULL : (struct node *)(uintptr_t)id;
    return kernel->top->only ? kernel->top->only->model.tree.root : NULL;
}

fuse_ino_t call_node_id(const struct kernel *kernel, const struct node *node)
{
    const struct volume *only = kernel->top->only;
    return !node || (only && node == only->model.tree.root) ? FUSE_ROOT_ID : (uintptr_t)node;
}

struct handle *call_handle(const struct call *call)
{
    return (struct handle *)(uintptr_t)call->file.fh;
}

struct author call_author(const struct call *call)
{
    return call_handle(call) ? call_handle(call)->author
                             : authors_find(call->kernel->authors, call->demand.pid);
}

int call_done(struct call *call)
{
    fuse_reply_err(call->request, 0);
    return 0;
}

int call_reply_from(struct call *call, const struct buf *content)
{
    const size_t start = SMALLER(call->offset, content->length);
    const size_t size = SMALLER(call->size, content->length - start);
    fuse_reply_buf(call->request, size > 0 ? (const char *)content->data + start : NULL, size);
    return 0;
}

static uint64_t signal_set(const char *status, const char *field)
{
    const char *found = strstr(status, field);
    return found ? strtoull(found + strlen(field), NULL, 16) : 0;
}

/* The kernel reports every signal, but a program does not expect SIGCHLD to fail its read. */
static bool is_told_to_stop(int32_t thread)
{
    static const int stopping[] = {SIGKILL, SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGABRT};
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/status", thread);
    struct buf status = {0};
    bool told = file_read(path, 1 << 20, &status, NULL) < 0;
    const char *text = buf_text(&status);
    const uint64_t pending = (signal_set(text, "\nSigPnd:") | signal_set(text, "\nShdPnd:")) &
                             ~signal_set(text, "\nSigBlk:");
    for (size_t i = 0; i < COUNT_OF(stopping); i++)
        told |= (pending >> (stopping[i] - 1)) & 1;
    buf_free(&status);
    return told;
}

static void note_interrupt(fuse_req_t request, void *argument)
{
    (void)request;
    struct call *call = argument;
    call->interrupted = true;
}

static void finish(struct call *call, int result)
{
    if (result < 0)
        fuse_reply_err(call->request, -result);
    barrier_abandon(call->volume, call->barrier);
    locks_end_call(call);
    resizing_end_call(call);
    if (call->volume && volume_is_active(call->volume))
        remote_tidy(&call->volume->model);
}

static void keep_running(struct task *task, void *argument)
{
    struct call *call = argument;
    struct condition *progress =
        call->volume ? &call->volume->progress : client_changed(call->kernel->top->client);
    int result = 0;
    /* What it waits for may have come before this task began. */
    while ((result = task_is_cancelled(task) ? -ENOTCONN : call->run(call)) == DEMAND_WAIT) {
        condition_wait(task, progress, clock_ms() + LOOK_EVERY_MS);
        if (call->interrupted && is_told_to_stop(call->demand.pid))
            result = -EINTR;
        else if (clock_ms() - call->demand.started > LONGEST_WAIT_MS)
            result = -ETIMEDOUT;
        if (result < 0)
            break;
    }
    finish(call, result);
    free((char *)call->name);
    free((char *)call->other_name);
    free((void *)call->data);
    free(call);
}

static void defer(const struct call *original)
{
    struct call *call = mem_copy(original, sizeof *original);
    call->name = mem_string(call->name);
    call->other_name = mem_string(call->other_name);
    call->data = call->data ? mem_copy(call->data, call->size) : NULL;
    call->again = true;
    fuse_req_interrupt_func(call->request, note_interrupt, call);
    task_group_spawn(call->kernel->calls, keep_running, call);
    call->kernel->call_waits = true;
}

void call_start(fuse_req_t request, fuse_ino_t id, struct call *call)
{
    const int32_t pid = fuse_req_ctx(request)->pid;
    call->kernel = fuse_req_userdata(request);
    call->request = request;
    call->node = call_node(request, id);
    call->volume = call->node ? volume_of(call->node) : NULL;
    call->replay = replay_of_process(call->kernel, pid);
    const enum demand_kind kind = call->replay ? DEMAND_PASSIVE : DEMAND_WAKES;
    call->demand = call->volume ? volume_demand(call->volume, pid, kind)
                                : (struct demand){.started = clock_ms(), .pid = pid, .kind = kind};
    const int result = call->run(call);
    if (result == DEMAND_WAIT && !call->kernel->stopping)
        defer(call);
    else
        finish(call, result == DEMAND_WAIT ? -ENOTCONN : result);
}
