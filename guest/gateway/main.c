/* easel-gateway: joins WebSockets to the guest, where no service starts it. */
#include "build_config.h"
#include "core/base/text.h"
#include "core/task/interrupt.h"
#include "guest/gateway/dial_out.h"
#include "guest/gateway/serve.h"

#include <getopt.h>
#include <stdio.h>
#include <unistd.h>

static const char usage[] =
    "Usage: easel-gateway serve [HOST:PORT]\n"
    "       easel-gateway dial URL [--pair] [--ca-file FILE]\n"
    "\n"
    "serve  In a session pool's container; 0.0.0.0:8080 by default. It authenticates nobody,\n"
    "       so only the platform's ingress may be able to reach it.\n"
    "dial   Connect out to 'easel listen' at wss://HOST:PORT. The first time, --pair reads\n"
    "       the pairing code from standard input.\n";

struct arguments {
    const char *target;
    const char *ca_file;
    bool dials;
    bool pairs;
    char code[128];
};

static int run(struct task *task, void *argument)
{
    const struct arguments *given = argument;
    struct error error = {0};
    struct task_group *interrupt = interrupt_cancels(task);
    const int result = given->dials ? dial_out_run(task, given->target, given->ca_file,
                                                   given->pairs ? given->code : NULL, &error)
                                    : serve_run(task, given->target, &error);
    task_group_close(task, interrupt);
    if (result == 0 || result == -ECANCELED)
        return 0;
    fprintf(stderr, "easel-gateway: %s\n", error.text);
    return 1;
}

/* Returns the exit status, or -1 to go on. */
static int parse(int argc, char **argv, struct arguments *given)
{
    static const struct option options[] = {
        {"pair", no_argument, NULL, 'p'},
        {"ca-file", required_argument, NULL, 'c'},
        {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'V'},
        {0},
    };
    for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        if (option == 'h' || option == 'V')
            return fputs(option == 'h' ? usage : "easel-gateway " EASEL_VERSION "\n", stdout) < 0;
        if (option == '?')
            return 2;
        given->pairs |= option == 'p';
        given->ca_file = option == 'c' ? optarg : given->ca_file;
    }
    const int operands = argc - optind;
    given->dials = operands == 2 && text_equals(argv[optind], "dial");
    given->target = operands == 2 ? argv[optind + 1] : "0.0.0.0:8080";
    if (given->dials ||
        (operands <= 2 && text_equals(argv[optind], "serve") && !given->pairs && !given->ca_file))
        return -1;
    fputs(usage, stderr);
    return 2;
}

int main(int argc, char **argv)
{
    struct arguments given = {0};
    const int status = parse(argc, argv, &given);
    if (status >= 0)
        return status;
    if (given.pairs && isatty(STDIN_FILENO))
        fputs("Pairing code: ", stderr);
    if (given.pairs && !fgets(given.code, sizeof(given.code), stdin))
        given.code[0] = '\0';
    return task_main(run, &given);
}
