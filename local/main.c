/* easel-local: a sandbox host for one user on one machine. */
#include "core/base/text.h"
#include "local/host/check.h"
#include "local/host/daemon.h"
#include "local/inside/init.h"

#include <stdio.h>

enum { EXIT_USAGE = 2 };

static const char usage[] =
    "Usage: easel-local start|check\n"
    "\n"
    "The host of easel's local sandboxes. easel starts it when it is needed.\n"
    "\n"
    "  start   start the host in the background, unless it runs already\n"
    "  check   say what keeps sandboxes from working here, and how to mend it\n";

static int conclude(int result, const struct error *error)
{
    if (result < 0)
        fprintf(stderr, "%s\n", error->text);
    return result < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    const char *command = argc == 2 ? argv[1] : "";
    if (argc == 3 && text_equals(argv[1], "init"))
        init_run(control_view_named(argv[2]));
    struct error error = {0};
    if (text_equals(command, "start"))
        return conclude(daemon_start(&error), &error);
    if (text_equals(command, "check"))
        return conclude(check_machine(&error), &error);
    const bool wants_help = text_equals(command, "--help");
    fputs(usage, wants_help ? stdout : stderr);
    return wants_help ? EXIT_SUCCESS : EXIT_USAGE;
}
