#include "cli/output.h"
#include "cli/progress.h"
#include "cli/sandbox/sandbox.h"
#include "client/sandbox/allow.h"
#include "client/sandbox/decisions.h"
#include "core/base/text.h"

static void print_json(const struct decisions *decisions)
{
    cJSON *entries = cJSON_CreateArray();
    for (size_t i = 0; i < decisions->count; i++) {
        cJSON *entry = cJSON_CreateObject();
        cJSON_AddStringToObject(entry, "host", decisions->items[i].host);
        cJSON_AddBoolToObject(entry, "allowed", decisions->items[i].allowed);
        cJSON_AddItemToArray(entries, entry);
    }
    output_json(entries);
}

static void print_table(const struct decisions *decisions)
{
    struct strings cells = {0};
    strings_split(&cells, "HOST,DECISION,REQUESTS,LAST", ',');
    const size_t columns = cells.count;
    for (size_t i = 0; i < decisions->count; i++) {
        const struct decision *each = &decisions->items[i];
        strings_add(&cells, each->host);
        strings_add(&cells, each->allowed ? "allowed" : "refused");
        strings_adopt(&cells, mem_format("%u", each->count));
        strings_add(&cells, each->time > 0 ? clock_local(each->time, CLOCK_DATE_SECONDS).text : "");
    }
    output_table(&cells, columns);
    strings_free(&cells);
}

static int show(struct task *task, struct sandbox *sandbox, bool as_json, struct error *error)
{
    struct decisions decisions;
    int result = decisions_get(task, sandbox, &decisions, error);
    if (result == SANDBOX_IS_ASLEEP)
        output_notice("%s is asleep, and its decisions can be read only while it runs",
                      sandbox_title(sandbox));
    else if (result == 0 && decisions.count == 0 && !as_json)
        output_notice("%s has not tried to reach any host lately, or its network is not filtered",
                      sandbox_title(sandbox));
    result = result == SANDBOX_IS_ASLEEP ? 0 : result;
    if (result == 0 && as_json)
        print_json(&decisions);
    else if (result == 0 && decisions.count > 0)
        print_table(&decisions);
    decisions_free(&decisions);
    return result;
}

/* `host` is NULL for a reset. */
static int change(struct task *task, struct sandbox *sandbox, const char *host, struct error *error)
{
    bool was_open = false;
    struct progress *progress = progress_start(task_loop(task), "Changing the policy");
    const int result = host ? allow_host(task, sandbox, host, &was_open, error)
                            : allow_reset(task, sandbox, error);
    progress_stop(progress);
    if (result == 0 && host)
        output_line("%s may reach %s", sandbox_title(sandbox),
                    was_open ? "every host already" : host);
    else if (result == 0)
        output_line("%s has its declared egress", sandbox_title(sandbox));
    return result;
}

static int run(struct task *task, struct invocation *call, struct error *error)
{
    const char *verb = invocation_operand(call, 1);
    const char *host = invocation_operand(call, 2);
    if (verb && !text_equals(verb, host ? "allow" : "reset"))
        return invocation_misuse(call, error, "after NAME comes 'allow HOST', 'reset' or nothing");
    if (verb && invocation_has(call, "json"))
        return invocation_misuse(call, error, "--json is for the list of decisions");
    struct sandbox *sandbox = NULL;
    int result = host ? allow_check_host(host, error) : 0;
    call->wrong_usage = result < 0;
    if (result == 0)
        result = context_sandbox(task, call, call->operands.items[0], &sandbox, error);
    if (result < 0)
        return result;
    return verb ? change(task, sandbox, host, error)
                : show(task, sandbox, invocation_has(call, "json"), error);
}

const struct command command_egress = {
    .name = "egress",
    .operands = "NAME [allow HOST | reset]",
    .summary = "Show which hosts a sandbox reached and was refused, or allow one",
    .details =
        "Looking wakes nothing. 'allow' changes the declaration and the policy; 'reset' makes\n"
        "the policy the declared one again.",
    .options = (const struct command_option[]){{.name = "json", .help = "print JSON"}, {0}},
    .least_operands = 1,
    .most_operands = 3,
    .run = run,
};
