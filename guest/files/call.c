#include "guest/files/call.h"

#include "core/base/file.h"
#include "core/base/path.h"

#include <fcntl.h>

static int open_root(const struct guest *guest)
{
    return open(guest->root, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

int call_run(struct task *task, struct guest *guest, struct channel *channel, call_fn *serve,
             struct error *error)
{
    struct call call = {
        .guest = guest,
        .records = {.channel = channel, .timeout_ms = CLOCK_NEVER},
        .root = open_root(guest),
    };
    if (call.root < 0) {
        const int made = file_make_open_directories(guest->root);
        call.root = open_root(guest);
        if (made < 0)
            errno = -made;
    }
    int result = call.root < 0 ? error_errno(error, "cannot open or make %s", guest->root)
                               : serve(task, &call, error);
    if (result == 0)
        result = records_flush(task, &call.records, error);
    records_free(&call.records);
    file_close(&call.root);
    return result;
}

int call_check(const struct unpack *record, struct error *error)
{
    return unpack_done(record) ? 0 : error_set(error, EINVAL, "a request for files is malformed");
}

const char *call_at(const char *path)
{
    return path[0] == '\0' ? "." : path;
}

const char *call_store(const struct guest *guest)
{
    return guest->store ? guest->store : guest->runtime_dir;
}

char *call_store_folder(const struct guest *guest, const char *name)
{
    char *path = path_join(call_store(guest), name);
    file_make_directories(path, NULL);
    return path;
}
