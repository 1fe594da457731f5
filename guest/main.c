/* easel-guest: what easel runs inside a sandbox. */
#include "core/base/mem.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "guest/history/daemon.h"
#include "guest/install.h"
#include "guest/link/front.h"
#include "guest/opener.h"
#include "guest/terminals/daemon.h"

#include <errno.h>
#include <stdio.h>

#ifdef __SANITIZE_ADDRESS__
/* A sandbox passes on none of the tests' variables, and a daemon has no standard error. */
const char *__asan_default_options(void);
const char *__ubsan_default_options(void);

const char *__asan_default_options(void)
{
    return "log_path=/tmp/easel-sanitizer:handle_abort=1:quarantine_size_mb=16";
}

const char *__ubsan_default_options(void)
{
    return "log_path=/tmp/easel-sanitizer:halt_on_error=1:print_stacktrace=1";
}
#endif

/* libuv mentions getpwuid_r, which cannot work in a static program. The guest never calls it. */
int __wrap_getpwuid_r(void); /* NOLINT: the linker's name */

int __wrap_getpwuid_r(void) /* NOLINT: the linker's name */
{
    return ENOSYS;
}

static const struct {
    const char *name;
    int (*run)(int argc, char **argv); /* argv[0] is the name */
    const char *summary;
} commands[] = {
    {"link", front_main, "serve a link on the standard input and output"},
    {"terminals", terminals_main, "hold terminals, in the background"},
    {"history", history_main, "record what changes under the root, in the background"},
    {"install", install_main, "check this upload and give it its final name"},
};

int main(int argc, char **argv)
{
    if (argc > 0 && text_equals(path_name(argv[0]), OPENER_NAME))
        return opener_main(argc, argv);
    for (size_t i = 0; argc > 1 && i < COUNT_OF(commands); i++) {
        if (text_equals(argv[1], commands[i].name))
            return commands[i].run(argc - 1, argv + 1);
    }
    fputs("easel starts this program in a sandbox by itself. Its commands:\n", stderr);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(stderr, "  %-10s %s\n", commands[i].name, commands[i].summary);
    return 2;
}
