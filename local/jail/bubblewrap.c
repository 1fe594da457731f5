#include "local/jail/bubblewrap.h"

#include "core/base/file.h"
#include "local/common/json.h"

#include <fcntl.h>
#include <pwd.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { TIMEOUT_MS = 10000, INFO_SIZE = 4096, FURTHER_IDS = 65535 };

int bubblewrap_start(uv_loop_t *loop, const struct strings *arguments, const int streams[3],
                     bool wants_users, struct bubblewrap *bubblewrap)
{
    *bubblewrap = (struct bubblewrap){0};
    struct strings argv = {0};
    int inherited[] = {-1, -1};
    int ends[2];
    if (wants_users && socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return -errno;
    strings_add(&argv, "bwrap");
    if (wants_users) {
        bubblewrap->pause = io_adopt(loop, ends[0]);
        /* Copies made by dup are inherited. */
        for (size_t i = 0; i < COUNT_OF(inherited); i++) {
            strings_add(&argv, i == 0 ? "--info-fd" : "--userns-block-fd");
            strings_adopt(&argv, mem_format("%d", inherited[i] = dup(ends[1])));
        }
        close(ends[1]);
    }
    strings_add_all(&argv, arguments->items);
    const struct process_options options = {.argv = argv.items,
                                            .streams = {streams[0], streams[1], streams[2]}};
    const int result = process_start(loop, &options, &bubblewrap->process, NULL);
    for (size_t i = 0; i < COUNT_OF(inherited); i++)
        file_close(&inherited[i]);
    strings_free(&argv);
    return result;
}

/* The process whose ids are to be mapped, or 0. */
static pid_t read_child(struct task *task, struct io *pause)
{
    const int64_t deadline = clock_ms() + TIMEOUT_MS;
    struct buf info = {0};
    while (!strchr(buf_text(&info), '}') &&
           io_read(task, pause, &info, INFO_SIZE, deadline, NULL) == 0)
        continue;
    cJSON *parsed = cJSON_Parse(buf_text(&info));
    const pid_t child = json_integer(parsed, "child-pid", 0);
    cJSON_Delete(parsed);
    buf_free(&info);
    return child;
}

/* Takes over `text`. */
static bool write_map(pid_t child, const char *name, char *text)
{
    char *path = mem_format("/proc/%d/%s", child, name);
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    const bool is_written = fd >= 0 && file_write_all(fd, text, strlen(text), NULL) == 0;
    file_close(&fd);
    free(path);
    free(text);
    return is_written;
}

/* Runs the words of `line`, which it takes over. The words of its output are added to `said`. */
static bool run(struct task *task, char *line, struct strings *said)
{
    struct strings argv = {0};
    strings_split(&argv, line, ' ');
    struct process_output output;
    const bool has_worked =
        process_run(task, argv.items, clock_ms() + TIMEOUT_MS, &output, NULL) == 0 &&
        output.status == 0;
    strings_split(said, buf_text(&output.out), ' ');
    process_output_free(&output);
    strings_free(&argv);
    free(line);
    return has_worked;
}

/* getsubids prints "0: USER START COUNT". */
static bool map_subordinates(struct task *task, pid_t child, bool are_groups)
{
    const struct passwd *user = getpwuid(getuid());
    struct strings said = {0};
    const bool is_mapped =
        user &&
        run(task, mem_format("getsubids %s%s", are_groups ? "-g " : "", user->pw_name), &said) &&
        said.count >= 4 &&
        run(task,
            mem_format("%s %d 0 %u 1 1 %s %lu", are_groups ? "newgidmap" : "newuidmap", child,
                       are_groups ? getgid() : getuid(), said.items[2],
                       SMALLER(strtoul(said.items[3], NULL, 10), FURTHER_IDS)),
            &said);
    strings_free(&said);
    return is_mapped;
}

/* The real root needs no grant. Returns whether there are further ids. */
static bool map(struct task *task, pid_t child, bool are_groups)
{
    const char *name = are_groups ? "gid_map" : "uid_map";
    if (getuid() == 0 ? write_map(child, name, mem_format("0 0 %d\n", 1 + FURTHER_IDS))
                      : map_subordinates(task, child, are_groups))
        return true;
    if (are_groups)
        write_map(child, "setgroups", mem_string("deny"));
    write_map(child, name, mem_format("0 %u 1\n", are_groups ? getgid() : getuid()));
    return false;
}

void bubblewrap_map_ids(struct task *task, struct bubblewrap *bubblewrap)
{
    if (!bubblewrap->pause)
        return;
    task_shield(task);
    const pid_t child = read_child(task, bubblewrap->pause);
    if (child > 0) {
        const bool has_users = map(task, child, false);
        bubblewrap->has_users = map(task, child, true) && has_users;
    }
    task_unshield(task);
    io_close(bubblewrap->pause);
    bubblewrap->pause = NULL;
}
