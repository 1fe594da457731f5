#include "client/terminals/inbox.h"

#include "cli/output.h"
#include "cli/term/roster_set.h"

#include <cjson/cJSON.h>

static void print_json(const struct inbox *inbox)
{
    cJSON *array = mem_require(cJSON_CreateArray());
    for (size_t i = 0; i < inbox->count; i++) {
        const struct term_status *status = inbox->entries[i].status;
        cJSON *object = mem_require(cJSON_CreateObject());
        cJSON_AddStringToObject(object, "sandbox", sandbox_title(inbox->entries[i].sandbox));
        cJSON_AddStringToObject(object, "name", status->name);
        cJSON_AddStringToObject(object, "status", term_state_name(status->state));
        cJSON_AddStringToObject(object, "message", status->message);
        const int64_t seconds = status->since / 1000;
        cJSON_AddNumberToObject(object, "since", (double)seconds);
        cJSON_AddItemToArray(array, object);
    }
    output_json(array);
}

static void print_table(const struct inbox *inbox)
{
    struct strings cells = {0};
    strings_split(&cells, "TERMINAL,STATUS,FOR,MESSAGE", ',');
    const size_t columns = cells.count;
    for (size_t i = 0; i < inbox->count; i++) {
        const struct sandbox *sandbox = inbox->entries[i].sandbox;
        const struct term_status *status = inbox->entries[i].status;
        strings_adopt(&cells, mem_format("%s:%s", sandbox_title(sandbox), status->name));
        strings_adopt(&cells,
                      mem_format("%s%s", term_state_name(status->state),
                                 sandbox_state(sandbox) == SANDBOX_RUNNING ? "" : " (sleeping)"));
        struct buf age = {0};
        inbox_append_age(status, &age);
        strings_adopt(&cells, buf_take(&age));
        strings_add(&cells, status->message);
    }
    output_table(&cells, columns);
    strings_free(&cells);
}

static void print(const struct roster_set *set, bool as_json)
{
    struct inbox inbox = {0};
    for (size_t i = 0; i < set->count; i++) {
        for (size_t k = 0; k < roster_count(set->rosters[i]); k++)
            inbox_consider(&inbox, set->sandboxes[i], roster_entry(set->rosters[i], k));
    }
    if (as_json)
        print_json(&inbox);
    else if (inbox.count > 0)
        print_table(&inbox);
    else
        output_notice("nobody is waiting");
    free(inbox.entries);
}

static int run(struct task *task, struct invocation *call, struct error *error)
{
    struct roster_set set = {0};
    const int result = roster_set_fetch(task, call, ROSTER_SET_SPARING, &set, error);
    if (result >= 0)
        print(&set, invocation_has(call, "json"));
    roster_set_close(task, &set);
    return result;
}

const struct command command_inbox = {
    .name = "inbox",
    .summary = "List the terminals that need you, the longest wait first",
    .details = "It wakes nothing. One that was working when last seen, and whose sandbox now\n"
               "sleeps, has the status 'unknown'.",
    .options =
        (const struct command_option[]){
            {.name = "json",
             .help = "print [{\"sandbox\", \"name\", \"status\", \"message\", \"since\"}]"},
            {0},
        },
    .run = run,
};
