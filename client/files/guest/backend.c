/* A sandbox's files through the guest. */
#include "client/files/guest/events.h"
#include "client/files/guest/guest.h"

_Static_assert((int)FILES_DIRECTORY_MAX == (int)MESSAGE_DIRECTORY_MAX &&
                   (int)FILES_SMALL_MAX == (int)MESSAGE_SMALL_MAX &&
                   (int)FILES_BLOCK_SIZE == (int)MESSAGE_BLOCK_SIZE &&
                   (int)FILES_HASHES_MAX == (int)MESSAGE_HASHES_MAX &&
                   (int)FILES_KEPT_MAX == (int)MESSAGE_KEPT_MAX,
               "the guest keeps to the limits that callers are promised");

static void *open_backend(struct sandbox *sandbox, const struct files_observer *observer)
{
    struct guest_files *files = MEM_NEW(struct guest_files);
    files->sandbox = sandbox;
    files->link = link_of(sandbox);
    files->events = observer ? guest_events_open(sandbox, observer) : NULL;
    return files;
}

static void close_backend(struct task *task, void *self)
{
    struct guest_files *files = self;
    guest_events_close(task, files->events);
    free(files);
}

static int connect_backend(struct task *task, void *self, const struct access *access,
                           struct files_traits *traits, struct error *error)
{
    struct guest_files *files = self;
    if (files->events)
        guest_events_start(files->events);
    const int result = link_await(task, files->link, access, error);
    if (result == 0 && files->events)
        guest_events_subscribe(task, files->events);
    *traits = (struct files_traits){
        .guest = true,
        .writable = true,
        .size_max = INT64_MAX,
        .machine = link_machine(files->link),
    };
    return result;
}

static void note_use(void *self)
{
    const struct guest_files *files = self;
    link_note_use(files->link);
}

const struct files_backend files_guest_backend = {
    .open = open_backend,
    .close = close_backend,
    .connect = connect_backend,
    .note_use = note_use,
    .list = guest_list,
    .fetch = guest_fetch,
    .read = guest_read,
    .apply = guest_apply,
    .lock = guest_lock,
    .kept_list = guest_kept_list,
    .kept_read = guest_kept_read,
    .kept_drop = guest_kept_drop,
};
