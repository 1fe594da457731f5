#include "fs/kernel/replay.h"

#include "core/base/file.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/task/io.h"
#include "core/task/process.h"
#include "fs/driver/grace.h"
#include "fs/kernel/replayer.h"
#include "fs/kernel/view.h"

#include <inttypes.h>
#include <string.h>
#include <sys/socket.h>

enum {
    QUEUE_LIMIT = 8192,           /* past this, events are dropped */
    QUEUE_BYTES_LIMIT = 32 << 20, /* and past this, an old name lasts until its lease ends */
    LOOK_MS = 2,                  /* for the end of a grace period */
};

struct spot {
    struct node *directory; /* held; NULL if there is none */
    char *path;             /* from the mount point */
};

struct job {
    struct list_link link;
    enum model_event event;
    struct node *node; /* held */
    struct spot at;
    struct spot from;
    uint64_t old_name_since; /* a tick; 0 unless the kernel needs this job to lose a name */
    int32_t refused;         /* the thread that was last kept from opening by that name */
    bool made;               /* the helper has been shown the new name */
    bool silent;             /* it only takes the vacated name from the kernel */
};

struct replay {
    struct list_link link;
    struct kernel *kernel;
    struct volume *volume;
    struct task_group *tasks;
    struct list jobs;
    size_t queued_bytes;
    struct job *current;
    struct condition queued;
    int32_t pid;
    bool broken;
};

static struct spot spot_of(const struct kernel *kernel, const struct dentry *name)
{
    if (!name)
        return (struct spot){0};
    char *inside = tree_name_path(name);
    const char *top = kernel->top->only ? "" : sandbox_title(volume_of(name->parent)->sandbox);
    const struct spot spot = {tree_hold(name->parent), path_join(top, inside)};
    free(inside);
    return spot;
}

static struct node *occupant(const struct spot *spot)
{
    return tree_child(spot->directory, path_name(spot->path));
}

static const struct spot *vacated_spot(const struct job *job)
{
    return job->event == EVENT_REMOVED ? &job->at : &job->from;
}

static void free_job(struct job *job)
{
    tree_release(job->node);
    tree_release(job->at.directory);
    tree_release(job->from.directory);
    free(job->at.path);
    free(job->from.path);
    free(job);
}

static size_t size_of(const struct job *job)
{
    return sizeof *job + strlen(job->at.path) + (job->from.path ? strlen(job->from.path) : 0);
}

static struct job *take_job(struct replay *replay, struct job *job)
{
    list_remove(&replay->jobs, &job->link);
    replay->queued_bytes -= size_of(job);
    job->node->replaying = false;
    return job;
}

/* A change that does not show yet would hold up the helper, and with it the names behind it. */
static struct job *take_next_job(struct replay *replay)
{
    LIST_EACH (job, &replay->jobs, struct job, link)
        if (!grace_of(job->node) || (job->event != EVENT_WRITTEN && job->event != EVENT_MODE))
            return take_job(replay, job);
    return NULL;
}

static void drop_jobs(struct replay *replay)
{
    LIST_EACH (job, &replay->jobs, struct job, link)
        free_job(take_job(replay, job));
}

static enum replayer_action action_of(const struct job *job)
{
    const enum file_type type = job->node->type;
    if (job->event == EVENT_CREATED && type == FILE_REGULAR)
        return REPLAYER_CREATE;
    if (job->event == EVENT_CREATED && type == FILE_SPECIAL)
        return REPLAYER_SOCKET;
    if (job->event == EVENT_CREATED)
        return type == FILE_DIRECTORY ? REPLAYER_MKDIR : REPLAYER_SYMLINK;
    if (job->event == EVENT_REMOVED)
        return type == FILE_DIRECTORY ? REPLAYER_RMDIR : REPLAYER_UNLINK;
    if (job->event == EVENT_MOVED)
        return REPLAYER_RENAME;
    return job->event == EVENT_WRITTEN ? REPLAYER_WRITE : REPLAYER_ATTRIBUTES;
}

static int perform(struct task *task, struct io *io, enum replayer_action action, const char *path,
                   const char *from)
{
    struct buf message = {0};
    buf_append_byte(&message, (uint8_t)action);
    buf_append(&message, path, strlen(path) + 1);
    buf_append_text(&message, from ? from : "");
    int result = 0;
    if (message.length < REPLAYER_MESSAGE_LIMIT) {
        result = io_write(task, io, message.data, message.length, CLOCK_NEVER, NULL);
        if (result == 0)
            result = io_read(task, io, &message, sizeof(int32_t), CLOCK_NEVER, NULL);
    }
    buf_free(&message);
    return result;
}

/* An exclusive creation makes the kernel look the name up afresh, and is then refused. */
static int run_job(struct task *task, struct io *io, struct job *job)
{
    job->silent |= job->event != EVENT_REMOVED && occupant(&job->at) != job->node;
    if (!job->silent)
        return perform(task, io, action_of(job), job->at.path, job->from.path);
    const char *vacated = vacated_spot(job)->path;
    return vacated ? perform(task, io, REPLAYER_MKDIR, vacated, NULL) : 0;
}

static int serve(struct task *task, struct replay *replay, struct io *io)
{
    struct buf hello = {0};
    int result = io_read(task, io, &hello, sizeof replay->pid, CLOCK_NEVER, NULL);
    if (hello.length == sizeof replay->pid)
        memcpy(&replay->pid, hello.data, hello.length);
    buf_free(&hello);
    while (result == 0 && replay->pid > 0 && replay->volume->connectivity != CONNECTIVITY_GONE) {
        struct job *job = replay->current = take_next_job(replay);
        if (!job) {
            const int64_t until = replay->jobs.first ? clock_ms() + LOOK_MS : CLOCK_NEVER;
            result = condition_wait(task, &replay->queued, until) == -ECANCELED ? -ECANCELED : 0;
            continue;
        }
        result = run_job(task, io, job);
        replay->current = NULL;
        if (job->old_name_since)
            volume_advance(replay->volume);
        free_job(job);
    }
    /* When the kernel finds that the sandbox has gone, it lets go of all its nodes. */
    if (result == 0 && replay->pid > 0 && !replay->kernel->top->only)
        result = perform(task, io, REPLAYER_LOOK, sandbox_title(replay->volume->sandbox), NULL);
    return result;
}

static void run_replayer(struct task *task, void *argument)
{
    struct replay *replay = argument;
    char *device = mem_format("%" PRIu64, (uint64_t)replay->kernel->device);
    char *argv[] = {"/proc/self/exe", REPLAYER_COMMAND, device, replay->kernel->point, NULL};
    int ends[2] = {-1, -1};
    struct process *process = NULL;
    struct error error = {0};
    int result = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0
                     ? error_errno(&error, "cannot make a socket")
                     : 0;
    const struct process_options options = {
        .argv = argv, .directory = "/", .streams = {ends[1], -1, -1}, .own_session = true};
    if (result == 0)
        result = process_start(task_loop(task), &options, &process, &error);
    file_close(&ends[1]);
    if (result == 0) {
        struct io *io = io_adopt(task_loop(task), ends[0]);
        result = serve(task, replay, io);
        io_close(io);
    } else {
        file_close(&ends[0]);
    }
    if (result != -ECANCELED && replay->volume->connectivity != CONNECTIVITY_GONE)
        client_notice(replay->kernel->top->client, "%s: file watchers will miss its changes. %s",
                      sandbox_title(replay->volume->sandbox), error.text);
    process_close(task, process);
    replay->pid = 0;
    replay->broken = true;
    drop_jobs(replay);
    free(device);
}

static struct replay *obtain(struct kernel *kernel, struct volume *volume)
{
    if (!volume->replay) {
        volume->replay = MEM_NEW(struct replay);
        *volume->replay = (struct replay){
            .kernel = kernel, .volume = volume, .tasks = task_group_new(kernel->loop)};
        list_append(&kernel->replays, &volume->replay->link);
        task_group_spawn(volume->replay->tasks, run_replayer, volume->replay);
    }
    return volume->replay;
}

static bool kernel_knows(const struct kernel *kernel, const struct dentry *name)
{
    return name &&
           (name->parent->lookups > 0 || call_node_id(kernel, name->parent) == FUSE_ROOT_ID);
}

/*
 * Any use of a removed file meets ESTALE, and the kernel then looks again. Not so if the file lives
 * on under another name or is open, or when a directory is opened.
 */
static bool leaves_old_name(enum model_event event, const struct node *node)
{
    return node->leased && node->lookups > 0 &&
           (event == EVENT_MOVED ||
            (event == EVENT_REMOVED &&
             (node->directory || node->names->next_name || (node->file && node->file->opens))));
}

static bool can_fire_events(const struct kernel *kernel, const struct volume *volume)
{
    return !kernel->host->read_only && volume_is_live(volume) &&
           (!volume->replay || volume->replay->jobs.count < QUEUE_LIMIT);
}

void replay_event(void *context, enum model_event event, const struct dentry *name,
                  const struct dentry *from)
{
    struct kernel *kernel = context;
    struct node *node = name->node;
    struct volume *volume = volume_of(node);
    const bool silent = !can_fire_events(kernel, volume);
    const bool has_old_name = leaves_old_name(event, node);
    if (!kernel->poll || kernel->replays_off || (silent && !has_old_name) ||
        !(kernel_knows(kernel, name) || kernel_knows(kernel, from)) ||
        (event == EVENT_WRITTEN && node->replaying))
        return;
    struct replay *replay = obtain(kernel, volume);
    if (replay->broken || replay->queued_bytes >= QUEUE_BYTES_LIMIT)
        return;
    struct job *job = MEM_NEW(struct job);
    *job = (struct job){.event = event,
                        .node = tree_hold(node),
                        .at = spot_of(kernel, name),
                        .from = spot_of(kernel, from),
                        .old_name_since = has_old_name ? volume_tick(volume) : 0,
                        .silent = silent};
    node->replaying = event == EVENT_WRITTEN;
    list_append(&replay->jobs, &job->link);
    replay->queued_bytes += size_of(job);
    condition_signal(&replay->queued);
}

static bool owes(const struct job *job, const struct node *node, uint64_t before)
{
    return job && job->old_name_since && job->old_name_since < before &&
           (!node || job->node == node);
}

/* The first job that is to take an old name from the kernel. A NULL `node` is any. */
static struct job *find_old_name(const struct replay *replay, const struct node *node,
                                 uint64_t before)
{
    if (!replay)
        return NULL;
    if (owes(replay->current, node, before))
        return replay->current;
    LIST_EACH (job, &replay->jobs, struct job, link)
        if (owes(job, node, before))
            return job;
    return NULL;
}

bool replay_has_old_names(const struct volume *volume, uint64_t before)
{
    return find_old_name(volume->replay, NULL, before) != NULL;
}

/* The kernel tries once more. An open through /proc/PID/fd then comes here again, and passes. */
int replay_check_open(const struct call *call)
{
    const struct volume *volume = call->volume;
    struct job *job = tree_is_removed(call->node)
                          ? find_old_name(volume->replay, call->node, volume->last_barrier)
                          : NULL;
    if (!job)
        return 0;
    job->refused = job->refused == call->demand.pid ? 0 : call->demand.pid;
    return job->refused ? -ESTALE : 0;
}

void replay_note_gone(struct volume *volume)
{
    if (volume->replay)
        condition_signal(&volume->replay->queued);
}

void replay_prepare(struct kernel *kernel, struct volume *volume)
{
    if (!kernel->replays_off && can_fire_events(kernel, volume))
        obtain(kernel, volume);
}

void replay_stop_all(struct task *task, struct kernel *kernel)
{
    kernel->replays_off = true;
    for (struct replay *replay; (replay = LIST_ITEM(kernel->replays.first, struct replay, link));) {
        task_group_close(task, replay->tasks);
        drop_jobs(replay);
        list_shift(&kernel->replays);
        replay->volume->replay = NULL;
        free(replay);
    }
}

struct replay *replay_of_process(const struct kernel *kernel, int32_t pid)
{
    LIST_EACH (replay, &kernel->replays, struct replay, link)
        if (replay->pid == pid && pid > 0)
            return replay;
    return NULL;
}

static bool is_spot(const struct spot *spot, const struct node *directory, const char *name)
{
    return directory && spot->directory == directory && text_equals(path_name(spot->path), name);
}

/* A name that the kernel has already learnt afresh must be left as it is. */
static bool is_retaken(const struct spot *spot)
{
    const struct node *node = occupant(spot);
    return node && node->lookups > 0;
}

static bool is_arrival(const struct job *job, const struct node *directory, const char *name)
{
    return job && !job->silent && (job->event == EVENT_CREATED || job->event == EVENT_MOVED) &&
           !job->made && is_spot(&job->at, directory, name) && occupant(&job->at) == job->node;
}

static bool is_departure(const struct job *job, const struct node *directory, const char *name)
{
    return job && !job->silent && is_spot(vacated_spot(job), directory, name) &&
           !is_retaken(vacated_spot(job));
}

bool replay_stages(const struct call *call)
{
    const struct job *job = call->replay->current;
    return is_arrival(job, call->node, call->name) || is_departure(job, call->node, call->name);
}

int replay_lookup(struct call *call)
{
    const struct job *job = call->replay->current;
    if (!is_departure(job, call->node, call->name))
        return -ENOENT;
    const struct fuse_entry_param entry = {.ino = call_node_id(call->kernel, job->node),
                                           .attr = view_stat(call->kernel, job->node)};
    job->node->told_stale = false;
    if (fuse_reply_entry(call->request, &entry) == 0)
        job->node->lookups++;
    return 0;
}

int replay_make(struct call *call)
{
    struct job *job = call->replay->current;
    if (!is_arrival(job, call->node, call->name))
        return -EEXIST;
    job->made = true;
    return view_reply_entry(call, job->node);
}

int replay_remove(struct call *call)
{
    return is_departure(call->replay->current, call->node, call->name) ? call_done(call) : -ENOENT;
}

int replay_rename(struct call *call)
{
    const struct job *job = call->replay->current;
    const bool as_planned = is_departure(job, call->node, call->name) &&
                            is_arrival(job, call->other_node, call->other_name);
    return as_planned ? call_done(call) : -ENOENT;
}
