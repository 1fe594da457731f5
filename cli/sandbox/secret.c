#include "cli/output.h"
#include "cli/sandbox/sandbox.h"
#include "client/egress/egress.h"
#include "client/sandbox/secrets.h"
#include "core/base/file.h"
#include "core/base/text.h"

#include <string.h>
#include <unistd.h>

/* Splits NAME[@PROVIDER]. Without a provider it is the first that keeps secrets. */
static int locate(struct task *task, struct invocation *call, struct provider **provider,
                  char **name, struct error *error)
{
    const char *typed = call->operands.count > 0 ? call->operands.items[0] : "";
    struct client *client = NULL;
    const int result = context_client(task, call, &client, error);
    return result < 0 ? result
                      : client_provider_for(client, typed, PROVIDER_SECRETS, provider, name, error);
}

static int read_value(struct buf *value, struct error *error)
{
    if (isatty(STDIN_FILENO)) {
        char *typed = getpass("Value (not shown): ");
        buf_append_text(value, typed ? typed : "");
        return 0;
    }
    const int result = file_read_fd(STDIN_FILENO, SECRETS_VALUE_LIMIT, value, error);
    if (result < 0)
        return error_prefix(error, result, "the value on standard input");
    if (strlen(buf_text(value)) != value->length)
        return error_set(error, EINVAL, "the value holds a NUL: give one line of text");
    return 0;
}

static int run_set(struct task *task, struct invocation *call, struct error *error)
{
    struct provider *provider = NULL;
    char *name = NULL;
    struct buf value = {0};
    int result = locate(task, call, &provider, &name, error);
    if (result == 0) {
        result = egress_check_secret_name(name, error);
        call->wrong_usage = result < 0;
    }
    if (result == 0)
        result = read_value(&value, error);
    if (result == 0)
        result = secrets_set(task, provider, name, text_trim(buf_text(&value)), error);
    const struct client *client = result == 0 ? provider_client(provider) : NULL;
    if (client && provider != client_provider(client, 0) && !strchr(call->operands.items[0], '@'))
        client_notice(provider_client(provider),
                      "%s is stored with provider %s: %s@PROVIDER picks another", name,
                      provider_name(provider), name);
    buf_free(&value);
    free(name);
    return result;
}

static int run_ls(struct task *task, struct invocation *call, struct error *error)
{
    struct provider *provider = NULL;
    char *only = NULL;
    struct strings names = {0};
    int result = locate(task, call, &provider, &only, error);
    if (result == 0)
        result = secrets_list(task, provider, &names, error);
    for (size_t i = 0; result == 0 && i < names.count; i++) {
        if (!*only || text_equals(only, names.items[i]))
            output_line("%s", names.items[i]);
    }
    strings_free(&names);
    free(only);
    return result;
}

static int run_rm(struct task *task, struct invocation *call, struct error *error)
{
    struct provider *provider = NULL;
    char *name = NULL;
    int result = locate(task, call, &provider, &name, error);
    if (result == 0)
        result = secrets_remove(task, provider, name, error);
    free(name);
    return result;
}

static const struct command set = {
    .name = "set",
    .operands = "NAME[@PROVIDER]",
    .summary = "Store a secret, read from standard input",
    .least_operands = 1,
    .most_operands = 1,
    .run = run_set,
};

static const struct command list = {
    .name = "ls",
    .operands = "[NAME][@PROVIDER]",
    .summary = "List the names of secrets",
    .most_operands = 1,
    .run = run_ls,
};

static const struct command remove_secret = {
    .name = "rm",
    .operands = "NAME[@PROVIDER]",
    .summary = "Delete a secret that no sandbox uses",
    .least_operands = 1,
    .most_operands = 1,
    .run = run_rm,
};

const struct command command_secret = {
    .name = "secret",
    .summary = "Keep keys that 'new --inject' adds to a sandbox's requests",
    .subcommands = (const struct command *const[]){&set, &list, &remove_secret, NULL},
};
