#include "fs/mount_point.h"

#include "core/base/file.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/task/process.h"

#include <dirent.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/statfs.h>
#include <sys/sysmacros.h>
#include <unistd.h>

enum { MOUNT_TABLE_LIMIT = 64 << 20, DETACH_MS = 10000, STACKED_LIMIT = 8 };

char *mount_point_resolve(const char *typed)
{
    char *resolved = realpath(typed, NULL);
    if (resolved)
        return resolved;
    char *trimmed = mem_string(typed);
    for (size_t end = strlen(trimmed); end > 1 && trimmed[end - 1] == '/'; end--)
        trimmed[end - 1] = '\0';
    char *parent = path_parent(trimmed);
    if (text_equals(trimmed, ".") || text_equals(trimmed, "/")) {
        resolved = mem_string(trimmed);
    } else {
        char *above = mount_point_resolve(*parent ? parent : ".");
        resolved = path_join(above, path_name(trimmed));
        free(above);
    }
    free(parent);
    free(trimmed);
    return resolved;
}

static char *escape_as_kernel(const char *point)
{
    struct buf escaped = {0};
    for (; *point; point++)
        buf_printf(&escaped, strchr(" \t\n\\", *point) ? "\\%03o" : "%c", *point);
    return buf_take(&escaped);
}

bool mount_point_is_ours(const char *point, dev_t *device)
{
    struct buf table = {0};
    file_read("/proc/self/mountinfo", MOUNT_TABLE_LIMIT, &table, NULL);
    char *wanted = escape_as_kernel(point), *rest = buf_text(&table);
    bool ours = false;
    for (char *line; (line = strsep(&rest, "\n"));) {
        const bool is_easel = strstr(line, " - fuse.easel ");
        char *fields[5] = {0};
        for (size_t i = 0; i < COUNT_OF(fields); i++)
            fields[i] = strsep(&line, " ");
        if (!fields[4] || !text_equals(fields[4], wanted))
            continue;
        ours = is_easel;
        char *minor = NULL;
        const unsigned long major = strtoul(fields[2], &minor, 10);
        if (device && *minor == ':')
            *device = makedev(major, strtoul(minor + 1, NULL, 10));
    }
    free(wanted);
    buf_free(&table);
    return ours;
}

/* The kernel never answers statfs from its caches. */
bool mount_point_is_dead(const char *point)
{
    struct statfs unused;
    return mount_point_is_ours(point, NULL) && statfs(point, &unused) < 0 &&
           (errno == ENOTCONN || errno == ECONNABORTED);
}

struct detachment {
    const char *point;
    int flags;
    int failure;
};

static void detach_directly(void *argument)
{
    struct detachment *detachment = argument;
    detachment->failure = umount2(detachment->point, detachment->flags) < 0 ? errno : 0;
}

static int fail_busy(const char *point, struct error *error)
{
    return error_set(error, EBUSY,
                     "%s is in use: leave it and close its files, or unmount it with --force",
                     point);
}

int mount_point_detach(struct task *task, const char *point, bool lazy, struct error *error)
{
    struct detachment direct = {point, UMOUNT_NOFOLLOW | (lazy ? MNT_DETACH : 0), EPERM};
    if (geteuid() == 0)
        task_offload(task, detach_directly, &direct);
    if (direct.failure == 0 || direct.failure == EBUSY)
        return direct.failure ? fail_busy(point, error) : 0;

    char *argv[] = {"fusermount3", lazy ? "-uz" : "-u", "--", (char *)point, NULL};
    struct process_output output;
    int result = process_run(task, argv, clock_ms() + DETACH_MS, &output, error);
    const char *complaint = text_trim(buf_text(&output.errors));
    if (result == 0 && output.status != 0)
        result = strstr(complaint, "busy")
                     ? fail_busy(point, error)
                     : error_set(error, EIO, "cannot unmount %s: %s", point, complaint);
    process_output_free(&output);
    return result;
}

static int check_empty(const char *point, struct error *error)
{
    DIR *directory = opendir(point);
    if (!directory)
        return error_errno(error, "cannot mount on %s", point);
    const struct dirent *entry = NULL;
    while ((entry = readdir(directory)) &&
           (text_equals(entry->d_name, ".") || text_equals(entry->d_name, "..")))
        continue;
    const bool empty = !entry;
    closedir(directory);
    if (empty)
        return 0;
    return error_set(
        error, ENOTEMPTY,
        "%s is not empty, and a mount would hide what is in it; name another directory", point);
}

int mount_point_prepare(struct task *task, const char *point, struct error *error)
{
    int result = 0;
    for (int i = 0; i < STACKED_LIMIT && result == 0 && mount_point_is_dead(point); i++)
        result = mount_point_detach(task, point, true, error);
    if (result == 0 && mount_point_is_ours(point, NULL))
        return error_set(error, EBUSY, "another easel has %s mounted; name another directory",
                         point);
    if (result == 0 && access(point, F_OK) < 0)
        result = file_make_directories(point, error);
    return result < 0 ? result : check_empty(point, error);
}
