#include "cli/context.h"
#include "cli/mount/background.h"
#include "cli/mount/mounts.h"
#include "cli/output.h"
#include "cli/setup/checkup.h"
#include "client/sandbox/directory.h"
#include "core/base/file.h"
#include "core/base/text.h"
#include "mux/mux.h"

#include <stdio.h>
#include <unistd.h>

void checkup_note(struct checkup *checkup, const char *subject, int result,
                  const struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = mem_vformat(format, arguments);
    va_end(arguments);
    checkup->failures += result < 0;
    output_line("%-4s  %s: %s", result < 0 ? "FAIL" : "ok", subject,
                result < 0 ? error->text : text);
    fflush(stdout);
    free(text);
}

void checkup_warn(const char *subject, char *text)
{
    if (text)
        output_line("warn  %s: %s", subject, text);
    free(text);
}

static bool has_local(const struct client *client)
{
    const struct provider *provider = NULL;
    for (size_t i = 0; client && (provider = client_provider(client, i)); i++) {
        if (provider_has(provider, PROVIDER_IS_HERE))
            return true;
    }
    return !client;
}

static void name_logs(void)
{
    char *folder = places_path(PLACE_STATE, BACKGROUND_LOG_FOLDER);
    output_line("Background mounts keep their logs in %s", folder);
    struct strings names = {0};
    file_list(folder, &names, NULL);
    for (size_t i = 0; i < names.count; i++) {
        if (text_ends_with(names.items[i], ".log"))
            output_line("  %s/%s", folder, names.items[i]);
    }
    strings_free(&names);
    free(folder);
}

static void check_named(struct task *task, struct checkup *checkup, struct client *client,
                        const char *name)
{
    struct sandbox *sandbox = NULL;
    struct error error;
    const int result = directory_find(task, client, name, &sandbox, &error);
    if (result == 0)
        checkup_sandbox(task, checkup, sandbox);
    else
        checkup_note(checkup, name, result, &error, "found");
}

static void check_tmux_conf(struct task *task, struct checkup *checkup, const struct client *client)
{
    struct mux_conf_report report = {0};
    struct error error;
    const int result = mux_check_conf(task, client_settings(client), &report, &error);
    if (report.path)
        checkup_note(checkup, "tmux_conf", result, &error, "%zu of %zu lines of %s are understood",
                     report.lines - report.skipped.count, report.lines, report.path);
    for (size_t i = 0; i < report.skipped.count; i++)
        output_line("      skipped %s", report.skipped.items[i]);
    strings_free(&report.skipped);
    free(report.path);
}

/* Without a client, `error` says why the file could not be read. */
static void check_settings(struct task *task, struct checkup *checkup, const struct client *client,
                           struct error *error)
{
    const struct settings *settings = client ? client_settings(client) : NULL;
    int result = settings ? mux_check_settings(settings, error) : error->code;
    if (settings && settings->mount_fault.code)
        result = error_from(error, &settings->mount_fault);
    if (settings && settings->remark)
        result = error_set(error, EINVAL, "%s", settings->remark);
    char *path = places_path(PLACE_CONFIG, "config");
    checkup_note(checkup, "settings", result, error, "%s %s", path,
                 access(path, F_OK) == 0 ? "is in order" : "does not exist, so the defaults apply");
    free(path);
    if (!settings)
        return;
    checkup_warn("settings", mem_string(settings->hidden));
    check_tmux_conf(task, checkup, client);
}

static int run(struct task *task, struct invocation *call, struct error *error)
{
    struct checkup checkup = {0};
    struct client *client = NULL;
    const int result = context_client(task, call, &client, error);
    check_settings(task, &checkup, result == 0 ? client : NULL, error);
    checkup_machine(task, &checkup, has_local(client));
    if (result == 0)
        checkup_providers(task, &checkup, client);
    if (result == 0 && call->operands.count > 0)
        check_named(task, &checkup, client, call->operands.items[0]);
    mounts_name_outdated(task);
    name_logs();
    return checkup.failures > 0 ? STATUS_FAILED : 0;
}

const struct command command_doctor = {
    .name = "doctor",
    .operands = "[NAME]",
    .summary = "Check the set-up, and say how to mend what is wrong",
    .details = "With NAME it also starts the guest in that sandbox, if it is running. It wakes "
               "nothing.",
    .most_operands = 1,
    .run = run,
};
