#include "local/jail/scratch_jail.h"

#include "core/base/file.h"
#include "core/base/path.h"
#include "local/jail/bubblewrap.h"
#include "local/jail/diagnosis.h"
#include "local/jail/layout.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { OUTPUT_LIMIT = 4096 };

struct removal {
    const char *folder;
    int result;
};

/* `source`, if given, is seen as /source. */
static int run(struct task *task, const char *folder, const char *source, const char *line,
               struct buf *out, struct error *error)
{
    struct strings arguments = {0};
    layout_add_scratch_jail(&arguments);
    if (source)
        LAYOUT_ADD(&arguments, "--ro-bind", source, "/source");
    LAYOUT_ADD(&arguments, "--bind", folder, SCRATCH_JAIL_FOLDER, "--chdir", SCRATCH_JAIL_FOLDER,
               "--tmpfs", "/tmp", "--setenv", "PATH", "/usr/local/bin:/usr/bin:/bin", "/bin/sh",
               "-c", line);
    int streams[] = {-1, memfd_create("out", MFD_CLOEXEC), memfd_create("errors", MFD_CLOEXEC)};
    struct bubblewrap bubblewrap;
    int result = bubblewrap_start(task_loop(task), &arguments, streams, true, &bubblewrap);
    bubblewrap_map_ids(task, &bubblewrap);
    int status = 0;
    if (result < 0) {
        result = diagnosis_of_bwrap(result, streams[2], error);
    } else if (process_wait(task, bubblewrap.process, CLOCK_NEVER, &status) < 0) {
        result = error_set(error, ECANCELED, "interrupted");
    } else if (status != 0) {
        char *name = mem_copy(line, strcspn(line, " "));
        result = diagnosis_of_program(name, streams[2], error);
        free(name);
    } else if (out && lseek(streams[1], 0, SEEK_SET) == 0) {
        result = file_read_fd(streams[1], OUTPUT_LIMIT, out, error);
    }
    process_close(task, bubblewrap.process);
    file_close(&streams[1]);
    file_close(&streams[2]);
    strings_free(&arguments);
    return result;
}

int scratch_jail_run(struct task *task, const char *folder, const char *line, struct buf *out,
                     struct error *error)
{
    return run(task, folder, NULL, line, out, error);
}

int scratch_jail_copy(struct task *task, const char *from, const char *folder, struct error *error)
{
    return run(task, folder, from, "cp --archive --reflink=auto -T /source root", NULL, error);
}

static void remove_own_files(void *argument)
{
    struct removal *removal = argument;
    removal->result = file_remove_tree(removal->folder, NULL);
}

int scratch_jail_remove(struct task *task, const char *folder, struct error *error)
{
    struct removal removal = {.folder = folder};
    task_offload(task, remove_own_files, &removal);
    if (removal.result == 0)
        return 0;
    task_shield(task);
    scratch_jail_run(task, folder, "find . -mindepth 1 -delete", NULL, NULL);
    task_unshield(task);
    return rmdir(folder) == 0 ? 0
                              : error_set(error, EIO, "files are left in %s: remove them", folder);
}

int scratch_jail_discard(struct task *task, const char *folder, const char *discarded,
                         struct error *error)
{
    char *trash = path_parent(discarded);
    /* On a full disk there is no room for the trash folder, and deleting must still work. */
    const bool has_moved =
        file_make_directories(trash, NULL) == 0 && rename(folder, discarded) == 0;
    free(trash);
    return scratch_jail_remove(task, has_moved ? discarded : folder, error);
}
