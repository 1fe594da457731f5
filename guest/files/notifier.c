#include "guest/files/notifier.h"

#include "core/base/file.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/files/messages.h"
#include "core/task/io.h"
#include "guest/files/changes.h"
#include "guest/files/services.h"
#include "guest/files/watches.h"
#include "guest/work.h"

#include <fcntl.h>
#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>

enum {
    CHANGES_MAX = 20000, /* unsent; a greater storm is cheaper to report as a gap */
    READ_SIZE = 64 * 1024,
    READS_MAX = 128, /* at one go: more than the kernel's queue holds */
    GATHER_MS = 1,   /* a save is several events, and is told as one change */
    PAUSE_MS = 10,   /* between reports */
};

struct notifier {
    struct guest *guest;
    struct records records;
    struct watches *watches; /* NULL without inotify */
    struct changes changes;
    struct buf events;
    char *moving; /* the old name of the rename with `cookie` */
    uint32_t cookie;
    bool has_gap;
    uint64_t count;
    struct condition taken; /* events were read, by any task */
};

static bool is_temporary(const char *path)
{
    return text_starts_with(path_name(path), FILE_TEMPORARY_PREFIX);
}

static void take_move(struct notifier *notifier, const struct inotify_event *event,
                      struct change *change)
{
    if (!notifier->moving || notifier->cookie != event->cookie)
        return;
    change->is_own_save = is_temporary(notifier->moving);
    if (!change->is_own_save)
        changes_note_move(&notifier->changes, notifier->moving, change->path);
}

static void take_named(struct notifier *notifier, const struct inotify_event *event,
                       const char *path)
{
    const uint32_t mask = event->mask;
    if (mask & IN_MOVED_FROM) {
        free(notifier->moving);
        notifier->moving = mem_string(path);
        notifier->cookie = event->cookie;
    }
    if (is_temporary(path) || strlen(path) > PATH_LENGTH_LIMIT)
        return;
    struct change *change = changes_note(&notifier->changes, path);
    change->was_written |= (mask & IN_MODIFY) != 0;
    change->is_own_save &= !(mask & IN_MODIFY);
    change->moves_parent |= (mask & (IN_CREATE | IN_DELETE | IN_MOVE)) != 0;
    if (mask & (IN_CREATE | IN_DELETE | IN_MOVE)) {
        free(change->moved_from);
        change->moved_from = NULL;
    }
    if (mask & IN_MOVED_TO)
        take_move(notifier, event, change);
    if ((mask & IN_ISDIR) && (mask & (IN_DELETE | IN_MOVE))) {
        change->lost_watch |= watches_holds(notifier->watches, path);
        if (mask & IN_MOVED_FROM)
            watches_remove_tree(notifier->watches, path);
        else
            watches_remove(notifier->watches, path);
    }
}

/* A parent that is watched has told of a move already. Otherwise only the directory itself can. */
static void take_own(struct notifier *notifier, uint32_t mask, const char *path)
{
    const bool has_left = mask & (IN_MOVE_SELF | IN_IGNORED);
    if (has_left && path[0] == '\0') {
        notifier->has_gap = true;
        return;
    }
    struct change *change = changes_note(&notifier->changes, path);
    change->lost_watch |= has_left;
    if (mask & IN_MOVE_SELF)
        watches_remove_tree(notifier->watches, change->path);
    else if (has_left)
        watches_remove(notifier->watches, change->path);
}

static void take_event(struct notifier *notifier, const struct inotify_event *event)
{
    if ((event->mask & IN_Q_OVERFLOW) || notifier->changes.order.count > CHANGES_MAX)
        notifier->has_gap = true;
    const char *directory = watches_path(notifier->watches, event->wd);
    if (notifier->has_gap || !directory)
        return;
    if (event->len == 0) {
        take_own(notifier, event->mask, directory);
        return;
    }
    char *path = path_join(directory, event->name);
    take_named(notifier, event, path);
    free(path);
}

static void take_events(struct notifier *notifier)
{
    uint8_t *bytes = buf_reserve(&notifier->events, READ_SIZE);
    for (int reads = 0; notifier->watches && reads < READS_MAX; reads++) {
        const ssize_t got = read(watches_fd(notifier->watches), bytes, READ_SIZE);
        if (got <= 0)
            break;
        for (ssize_t at = 0; at < got;) {
            const struct inotify_event *event = (const void *)(bytes + at);
            take_event(notifier, event);
            at += (ssize_t)(sizeof *event + event->len);
        }
        work_note(notifier->guest->work);
        condition_signal(&notifier->taken);
    }
}

static bool has_news(const struct notifier *notifier)
{
    return notifier->has_gap || notifier->changes.order.count > 0;
}

static void post_gap(struct notifier *notifier)
{
    watches_remove_tree(notifier->watches, "");
    take_events(notifier);
    changes_clear(&notifier->changes);
    notifier->has_gap = false;
    pack_number(&notifier->records.draft, EVENT_GAP);
    records_post(&notifier->records);
    notifier->count++;
}

void notifier_catch_up(struct notifier *notifier)
{
    take_events(notifier);
    if (!has_news(notifier))
        return;
    int root = open(notifier->guest->root, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (notifier->has_gap || root < 0)
        post_gap(notifier);
    else
        notifier->count += changes_post(&notifier->changes, root, &notifier->records);
    records_post_rest(&notifier->records);
    file_close(&root);
}

uint64_t notifier_count(const struct notifier *notifier)
{
    return notifier->count;
}

/* Events are taken first, or a move that is still queued would end the new watch. */
bool notifier_watch(struct notifier *notifier, const char *path)
{
    take_events(notifier);
    return notifier->watches && watches_add(notifier->watches, path) == 0;
}

bool notifier_is_watching(const struct notifier *notifier, const char *path)
{
    return notifier->watches && watches_holds(notifier->watches, path);
}

void notifier_unwatch(struct notifier *notifier, const char *path)
{
    watches_remove(notifier->watches, path);
}

static void empty_queue(struct task *task, void *argument)
{
    struct notifier *notifier = argument;
    struct io *io =
        io_adopt(task_loop(task), fcntl(watches_fd(notifier->watches), F_DUPFD_CLOEXEC, 0));
    while (io_wait_readable(task, io, CLOCK_NEVER) == 0) {
        take_events(notifier);
        task_sleep(task, GATHER_MS);
    }
    io_close(io);
}

/* While the client is slow or away, changes pile up here, where repeats cost nothing. */
static void report(struct task *task, void *argument)
{
    struct notifier *notifier = argument;
    while (!task_is_cancelled(task)) {
        if (!has_news(notifier)) {
            condition_wait(task, &notifier->taken, CLOCK_NEVER);
            task_sleep(task, GATHER_MS);
            continue;
        }
        if (channel_has_room(notifier->records.channel))
            notifier_catch_up(notifier);
        task_sleep(task, PAUSE_MS);
    }
}

int files_serve_events(struct task *task, struct guest *guest, struct channel *channel,
                       const struct buf *opening, struct error *error)
{
    (void)opening;
    (void)error;
    struct notifier notifier = {
        .guest = guest,
        .records = {.channel = channel, .timeout_ms = CLOCK_NEVER},
        .watches = watches_open(guest->root),
    };
    guest->notifier = &notifier;
    struct task_group *tasks = task_group_new(task_loop(task));
    if (notifier.watches) {
        task_group_spawn(tasks, empty_queue, &notifier);
        task_group_spawn(tasks, report, &notifier);
    }
    channel_await_end(task, channel, CLOCK_NEVER);
    if (guest->notifier == &notifier)
        guest->notifier = NULL;
    task_group_close(task, tasks);
    watches_close(notifier.watches);
    changes_clear(&notifier.changes);
    records_free(&notifier.records);
    buf_free(&notifier.events);
    free(notifier.moving);
    return 0;
}
