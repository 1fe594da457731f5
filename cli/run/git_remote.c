/* git's remote helper for easel::NAME[/DIR]. It joins git here to git's own server in the sandbox.
 */
#include "cli/context.h"
#include "client/link/link.h"
#include "client/run/run.h"
#include "core/base/path.h"
#include "core/base/text.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { LINE_SIZE = 64 };

static const char *const services[] = {"upload-pack", "receive-pack", "upload-archive"};

/* A push to the branch that is checked out updates its files, unless they have changes. */
static const char serve[] = "command -v git >/dev/null || { echo 'easel: the sandbox has no git: "
                            "install it' >&2; exit 1; }\n"
                            "exec git -c receive.denyCurrentBranch=updateInstead \"$1\" \"./$2\"\n";

/* Byte by byte, since what follows belongs to the service. */
static void read_line(char line[LINE_SIZE])
{
    size_t length = 0;
    while (length < LINE_SIZE - 1 && read(STDIN_FILENO, line + length, 1) == 1 &&
           line[length] != '\n')
        length++;
    line[length] = '\0';
}

/* The service that git asks for; NULL if it wants none. */
static int negotiate(const char **service, struct error *error)
{
    char line[LINE_SIZE];
    for (read_line(line); text_equals(line, "capabilities"); read_line(line)) {
        fputs("connect\n\n", stdout);
        fflush(stdout);
    }
    for (size_t i = 0; i < COUNT_OF(services) && text_starts_with(line, "connect git-"); i++)
        if (text_equals(line + strlen("connect git-"), services[i]))
            *service = services[i];
    return *service || !*line ? 0 : error_set(error, EPROTO, "git asked for '%s'", line);
}

static int find(struct task *task, struct invocation *call, const char *address,
                struct sandbox **sandbox, char **directory, struct error *error)
{
    address += text_starts_with(address, "easel://") ? strlen("easel://") : 0;
    char *name = mem_copy(address, strcspn(address, "/"));
    char *typed = mem_string(address + strlen(name) + (address[strlen(name)] == '/'));
    for (size_t end = strlen(typed); end > 0 && typed[end - 1] == '/'; end--)
        typed[end - 1] = '\0';
    int result = context_sandbox_for(task, call, CONTEXT_USING, name, sandbox, error);
    if (result == 0 && *typed)
        result = path_from_user(sandbox_settings(*sandbox)->root, typed, directory, error);
    if (result == 0)
        result = link_await(task, link_of(*sandbox), &(struct access){ACCESS_WAKES, "git"}, error);
    free(typed);
    free(name);
    return result == -ENOTSUP ? error_prefix(error, result, "git needs the guest") : result;
}

static int run_git_remote(struct task *task, struct invocation *call, struct error *error)
{
    const char *service = NULL;
    struct sandbox *sandbox = NULL;
    char *directory = NULL;
    int status = 0;
    int result = negotiate(&service, error);
    if (result == 0 && service)
        result = find(task, call, invocation_operand(call, 1), &sandbox, &directory, error);
    if (result == 0 && service) {
        putchar('\n');
        fflush(stdout);
        struct strings words = {0};
        strings_add_all(&words, (char *const[]){"/bin/sh", "-c", (char *)serve, "sh",
                                                (char *)service, directory ? directory : "", NULL});
        const struct run_request request = {
            .arguments = &words, .variables = &(struct strings){0}, .directory = ""};
        result = run_command(task, sandbox, &request, &status, error);
        strings_free(&words);
    }
    free(directory);
    return result < 0 ? result : status;
}

const struct command command_git_remote = {
    .name = "git-remote",
    .operands = "REMOTE NAME[/DIR]",
    .summary = "Serve git, which runs this for easel::NAME",
    .least_operands = 2,
    .most_operands = 2,
    .hidden = true,
    .run = run_git_remote,
};
