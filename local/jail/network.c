#include "local/jail/network.h"

#include "core/base/file.h"
#include "core/base/strings.h"
#include "core/task/io.h"
#include "core/task/process.h"
#include "local/jail/diagnosis.h"

#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

enum { START_TIMEOUT_MS = 15000 };

struct network {
    struct process *process;
    struct io *lifeline; /* slirp4netns reports on it, and exits when it closes */
};

static int spawn(uv_loop_t *loop, struct network *network, pid_t member, int lifeline, int output)
{
    /* Copies made by dup are inherited. */
    int inherited[] = {dup(lifeline), dup(lifeline)};
    struct strings argv = {0};
    strings_split(&argv,
                  "slirp4netns --configure --mtu=65520 --disable-host-loopback --enable-sandbox "
                  "--enable-seccomp",
                  ' ');
    strings_adopt(&argv, mem_format("--ready-fd=%d", inherited[0]));
    strings_adopt(&argv, mem_format("--exit-fd=%d", inherited[1]));
    /* Given the namespaces by path, it cannot confine itself unless it runs as root. */
    strings_adopt(&argv, mem_format("%d", member));
    strings_add(&argv, "tap0");
    const struct process_options options = {.argv = argv.items, .streams = {-1, -1, output}};
    const int result = process_start(loop, &options, &network->process, NULL);
    strings_free(&argv);
    for (size_t i = 0; i < COUNT_OF(inherited); i++)
        file_close(&inherited[i]);
    return result;
}

int network_start(struct task *task, pid_t member, struct network **network, struct error *error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return error_errno(error, "no socket can be made");
    struct network *started = MEM_NEW(struct network);
    started->lifeline = io_adopt(task_loop(task), ends[0]);
    int output = memfd_create("slirp4netns", MFD_CLOEXEC);
    int result = spawn(task_loop(task), started, member, ends[1], output);
    close(ends[1]);
    struct buf ready = {0};
    if (result < 0 ||
        io_read(task, started->lifeline, &ready, 1, clock_ms() + START_TIMEOUT_MS, NULL) < 0) {
        result = diagnosis_of_slirp(result, output, error);
        network_close(task, started);
    } else {
        *network = started;
    }
    buf_free(&ready);
    file_close(&output);
    return result;
}

void network_close(struct task *task, struct network *network)
{
    if (!network)
        return;
    process_close(task, network->process);
    io_close(network->lifeline);
    free(network);
}
