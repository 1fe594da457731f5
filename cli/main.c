#include "build_config.h"
#include "cli/help.h"
#include "cli/invocation.h"
#include "cli/output.h"
#include "client/client.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static int report(const struct invocation *call, const struct error *error)
{
    if (call->wrong_usage) {
        output_notice("%s (see '%s --help')", error->text, call->title);
        return STATUS_USAGE;
    }
    output_notice("%s", error->text);
    return call->command->failure_status ? call->command->failure_status : STATUS_FAILED;
}

static int run(struct task *task, void *argument)
{
    struct invocation *call = argument;
    struct error error = {0};
    int result = call->command->run(task, call, &error);
    client_close(task, call->client);
    if (result >= 0 && (fflush(stdout) != 0 || ferror(stdout)) && errno != EPIPE)
        result = error_errno(&error, "cannot write the output");
    return result < 0 ? report(call, &error) : result;
}

/* Otherwise the next file opened would take a closed stream's place, and get its output. */
static void open_standard_streams(void)
{
    int fd = 0;
    while (fd >= 0 && fd <= STDERR_FILENO)
        fd = open("/dev/null", O_RDWR);
    close(fd);
}

int main(int argc, char **argv)
{
    open_standard_streams();
    struct invocation call;
    struct error error = {0};
    int status = 0;
    if (invocation_parse(&call, argv + (argc > 0), &error) < 0)
        status = report(&call, &error);
    else if (invocation_has(&call, "help"))
        help_print(call.title, call.command);
    else if (invocation_has(&call, "version"))
        puts("easel " EASEL_VERSION);
    else
        status = task_main(run, &call);
    invocation_free(&call);
    return status;
}
