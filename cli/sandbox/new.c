#include "cli/output.h"
#include "cli/progress.h"
#include "cli/sandbox/provision/defaults.h"
#include "cli/sandbox/provision/provision.h"
#include "cli/sandbox/sandbox.h"
#include "cli/term/term.h"
#include "client/egress/presets.h"
#include "client/sandbox/trust.h"
#include "core/base/units.h"
#include "core/task/interrupt.h"
#include "fs/control/control.h"

#include <string.h>

static int read_cpu(const char *text, int64_t *thousandths, struct error *error)
{
    char *end = NULL;
    const double amount = strtod(text, &end) * (strchr(text, 'm') ? 1 : 1000);
    if (end == text || (*end && strcmp(end, "m") != 0) || !(amount >= 1 && amount <= 1e6))
        return error_set(error, EINVAL, "--cpu: '%s' is not a number of cores such as 2 or 0.5",
                         text);
    *thousandths = (int64_t)(amount + 0.5);
    return 0;
}

static int read_memory(const char *text, int64_t *bytes, struct error *error)
{
    if (units_parse_size(text, bytes, error) < 0)
        return error_prefix(error, -EINVAL, "--memory");
    if (*bytes < 1 << 20)
        return error_set(error, EINVAL, "--memory: '%s' is under 1 MiB: write 512M or 4G", text);
    return 0;
}

static int read_idle(const char *text, struct sandbox_plan *plan, struct error *error)
{
    int64_t milliseconds = 0;
    if (strcmp(text, "off") != 0 && units_parse_duration(text, &milliseconds, error) < 0)
        return error_prefix(error, -EINVAL, "--idle");
    plan->sets_idle = true;
    plan->idle_seconds = (milliseconds + 999) / 1000;
    return 0;
}

/* K alone takes its value from here, which keeps that value off the command line. */
static int read_environment(const struct invocation *call, struct strings *environment,
                            struct error *error)
{
    invocation_values(call, "env", environment);
    for (size_t i = 0; i < environment->count; i++) {
        char *name = environment->items[i];
        if (strchr(name, '='))
            continue;
        const char *value = getenv(name);
        if (!value)
            return error_set(error, EINVAL, "--env: %.40s is not set here: export it, or write K=V",
                             name);
        environment->items[i] = mem_format("%s=%s", name, value);
        free(name);
    }
    return 0;
}

static int read_plan(struct invocation *call, const struct provider *provider,
                     struct sandbox_plan *plan, struct error *error)
{
    plan->image = invocation_value(call, "image");
    plan->egress = invocation_value(call, "egress");
    plan->trusted = invocation_has(call, "trust");
    plan->keeps_identity = invocation_has(call, "identity");
    invocation_values(call, "inject", &plan->injections);
    int result = read_environment(call, &plan->environment, error);
    if (result == 0 && invocation_has(call, "cpu"))
        result = read_cpu(invocation_value(call, "cpu"), &plan->cpu_thousandths, error);
    if (result == 0 && invocation_has(call, "memory"))
        result = read_memory(invocation_value(call, "memory"), &plan->memory_bytes, error);
    if (result == 0 && invocation_has(call, "idle"))
        result = read_idle(invocation_value(call, "idle"), plan, error);
    if (result == 0)
        result = provision_check(call, error);
    if (result == 0 && call->program.count > 0 && !provider_settings(provider)->guest)
        result =
            error_set(error, EINVAL, "CMD needs the guest, but the provider has 'guest = off'");
    if (result == 0)
        result = lifecycle_check(provider, plan, error);
    call->wrong_usage = result < 0;
    return result;
}

static void show_stage(void *progress, const char *doing)
{
    progress_say(progress, doing);
}

int new_create(struct task *task, struct provider *provider, const struct sandbox_plan *plan,
               struct sandbox **sandbox, struct error *error)
{
    struct progress *progress = progress_start(task_loop(task), "Making %s", plan->name);
    struct sandbox_plan watched = *plan;
    watched.progressed = show_stage;
    watched.context = progress;
    const int result = lifecycle_create(task, provider, &watched, sandbox, error);
    progress_stop(progress);
    return result;
}

static int make_provisioned(struct task *task, const struct invocation *call,
                            struct provider *provider, const struct sandbox_plan *plan,
                            struct sandbox **sandbox, struct error *error)
{
    struct provisioning *provisioning = NULL;
    int result = provision_prepare(task, call, provider_settings(provider), &provisioning, error);
    if (result == 0)
        result = new_create(task, provider, plan, sandbox, error);
    if (result == 0 && (result = provision_apply(task, provisioning, *sandbox, error)) < 0)
        result = lifecycle_undo(task, *sandbox, result, error);
    /* git's own refusal advises `safe.directory`, which is the wrong mend. */
    if (result == 0 && provision_has_repository(provisioning) && !trust_holds(*sandbox))
        output_notice("git does not work in its mount until you run `easel trust %s`",
                      sandbox_title(*sandbox));
    provision_free(provisioning);
    return result;
}

static int make(struct task *task, struct invocation *call, struct provider *provider,
                const struct sandbox_plan *plan, struct error *error)
{
    struct sandbox *sandbox = NULL;
    struct task_group *interrupt = interrupt_cancels(task);
    int result = make_provisioned(task, call, provider, plan, &sandbox, error);
    const bool is_made = result == 0;
    if (is_made && call->program.count > 0 &&
        (result = term_start_program(task, sandbox, call->program.items, error)) < 0)
        result = error_prefix(error, result, "%s is made and stays, but its program did not start",
                              sandbox_title(sandbox));
    task_group_close(task, interrupt);
    if (is_made)
        control_refresh(task, provider);
    if (result < 0)
        return result;
    if (invocation_has(call, "json"))
        output_json(ls_entry(sandbox));
    else
        output_line("%s is running", sandbox_title(sandbox));
    return 0;
}

static int run(struct task *task, struct invocation *call, struct error *error)
{
    struct client *client = NULL;
    struct provider *provider = NULL;
    char *name = NULL;
    int result = context_client(task, call, &client, error);
    if (result == 0)
        result = defaults_apply(call, client_settings(client), error);
    if (result == 0)
        result = client_provider_for(client, call->operands.items[0], PROVIDER_CREATE, &provider,
                                     &name, error);
    struct sandbox_plan plan = {.name = name};
    if (result == 0)
        result = read_plan(call, provider, &plan, error);
    if (result == 0)
        result = make(task, call, provider, &plan, error);
    strings_free(&plan.environment);
    strings_free(&plan.injections);
    free(name);
    return result;
}

static const struct command_option options[] = {
    {.name = "image",
     .value = "I",
     .help = "an image's name, id or registry reference (default: ubuntu)"},
    {.name = "cpu", .value = "N", .help = "cores (default: 1)"},
    {.name = "memory", .value = "SIZE", .help = "such as 4G (default: 2G a core)"},
    {.name = "env", .value = "K[=V]", .help = "a variable; K alone takes yours; may be repeated"},
    {.name = "idle",
     .value = "DURATION",
     .help = "suspend after this much quiet, or off (default: 5m)"},
    {.name = "clone",
     .value = "DIR|URL",
     .help = "a repository, without ignored files or credentials"},
    {.name = "branch", .value = "B", .help = "what --clone checks out"},
    {.name = "copy", .value = "DIR", .help = "copy what is in DIR into the sandbox's root"},
    {.name = "exclude",
     .value = "GLOB",
     .help = "leave that out of --clone or --copy; may be repeated"},
    {.name = "setup", .value = "LINE", .help = "a shell line to run in the root, before CMD"},
    {.name = "egress", .value = "WHAT", .help = "allow, deny or HOST,HOST"},
    {.name = "inject", .value = "SPEC", .help = "SECRET:HOST:HEADER[:FORMAT], " PRESETS_NAMES},
    {.name = "identity", .help = "let it use its Azure group's managed identity"},
    {.name = "trust", .help = "as 'easel trust'"},
    {.name = "json", .help = "print its entry of 'easel ls --json'"},
    {0},
};

const struct command command_new = {
    .name = "new",
    .operands = "NAME[@PROVIDER] [-- CMD...]",
    .summary = "Make a sandbox",
    .details = "CMD is started in a terminal of its own. The default provider is the first in the "
               "settings.\nTheir section [new] holds defaults for these options.",
    .options = options,
    .least_operands = 1,
    .most_operands = 1,
    .takes_program = true,
    .run = run,
};
