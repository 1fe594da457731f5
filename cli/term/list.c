#include "cli/output.h"
#include "cli/term/roster_set.h"
#include "cli/term/term.h"

#include <cjson/cJSON.h>

static void add_object(cJSON *array, const struct sandbox *sandbox,
                       const struct term_status *status)
{
    cJSON *object = mem_require(cJSON_CreateObject());
    cJSON_AddStringToObject(object, "sandbox", sandbox_title(sandbox));
    cJSON_AddStringToObject(object, "name", status->name);
    cJSON_AddStringToObject(object, "activity", term_activity_name(status->activity));
    cJSON_AddStringToObject(object, "status", term_state_name(status->state));
    cJSON_AddStringToObject(object, "message", status->message);
    cJSON_AddStringToObject(object, "program", status->program);
    cJSON_AddStringToObject(object, "title", status->title);
    cJSON_AddStringToObject(object, "cwd", status->cwd);
    cJSON_AddItemToArray(array, object);
}

static void add_row(struct strings *cells, const struct sandbox *sandbox,
                    const struct term_status *status)
{
    const char *activity = term_activity_name(status->activity);
    strings_adopt(cells, mem_format("%s:%s", sandbox_title(sandbox), status->name));
    if (status->activity == TERM_EXITED)
        strings_adopt(cells, mem_format("%s (%d)", activity, status->exit_status));
    else if (sandbox_state(sandbox) != SANDBOX_RUNNING)
        strings_adopt(cells, mem_format("%s (sleeping)", activity));
    else
        strings_add(cells, activity);
    strings_add(cells, status->program);
    strings_add(cells, term_state_name(status->state));
    strings_add(cells, status->message);
}

static void print(const struct roster_set *set, bool json)
{
    cJSON *array = json ? mem_require(cJSON_CreateArray()) : NULL;
    struct strings cells = {0};
    strings_split(&cells, "TERMINAL,ACTIVITY,PROGRAM,STATUS,MESSAGE", ',');
    size_t columns = cells.count;
    for (size_t i = 0; i < set->count; i++) {
        for (size_t k = 0; k < roster_count(set->rosters[i]); k++) {
            const struct term_status *status = roster_entry(set->rosters[i], k);
            if (json)
                add_object(array, set->sandboxes[i], status);
            else
                add_row(&cells, set->sandboxes[i], status);
        }
    }
    if (json)
        output_json(array);
    else if (cells.count > columns)
        output_table(&cells, columns);
    strings_free(&cells);
}

static int run(struct task *task, struct invocation *call, struct error *error)
{
    struct roster_set set = {0};
    const int result = roster_set_fetch(task, call, ROSTER_SET_THOROUGH, &set, error);
    if (result >= 0)
        print(&set, invocation_has(call, "json"));
    roster_set_close(task, &set);
    return result;
}

const struct command command_term_list = {
    .name = "ls",
    .operands = "[NAME]",
    .summary = "List the terminals of your sandboxes, or of one, and what each is doing",
    .details = "It wakes nothing: a suspended sandbox's terminals are listed as last seen.\n"
               "Without NAME, it skips cloud sandboxes that easel has not been used with.",
    .options =
        (const struct command_option[]){
            {.name = "json", .help = "print JSON, with each one's title and directory too"},
            {0},
        },
    .most_operands = 1,
    .run = run,
};
