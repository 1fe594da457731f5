#include "cli/history/question.h"
#include "cli/output.h"
#include "client/base/json.h"
#include "client/history/wording.h"

#include <cjson/cJSON.h>
#include <inttypes.h>

enum { PATHS_ASKED = 100, PATHS_SHOWN = 3 };

/* Takes over `text`. NULL is null. */
static void add_text(cJSON *object, const char *name, char *text)
{
    json_add_text(object, name, text);
    free(text);
}

static void add_list(cJSON *object, const char *name, const struct strings *list)
{
    cJSON *array = mem_require(cJSON_AddArrayToObject(object, name));
    for (size_t i = 0; i < list->count; i++)
        cJSON_AddItemToArray(array, cJSON_CreateString(list->items[i]));
}

static cJSON *describe(const struct logged_step *step)
{
    const struct timeline_step *about = &step->about;
    const int64_t seconds = about->time / 1000;
    cJSON *object = mem_require(cJSON_CreateObject());
    add_text(object, "id", mem_format("%" PRIu64, about->id));
    cJSON_AddNumberToObject(object, "time", (double)seconds);
    cJSON_AddStringToObject(object, "by", timeline_author_name(about->author));
    add_text(object, "terminal",
             about->terminals.count ? strings_join(&about->terminals, ", ") : NULL);
    add_list(object, "files", &step->paths);
    add_list(object, "terminals", &about->terminals);
    cJSON_AddBoolToObject(object, "running", about->is_open);
    cJSON_AddBoolToObject(object, "undone", about->is_undone);
    add_text(object, "undoes", about->undoes ? mem_format("%" PRIu64, about->undoes) : NULL);
    cJSON *array = mem_require(cJSON_AddArrayToObject(object, "left_out"));
    for (size_t i = 0; i < step->omissions.count; i++) {
        cJSON *item = mem_require(cJSON_CreateObject());
        cJSON_AddStringToObject(item, "path", step->omissions.items[i].path);
        cJSON_AddStringToObject(item, "why", wording_omission(step->omissions.items[i].omission));
        cJSON_AddItemToArray(array, item);
    }
    return object;
}

static void print_json(const struct reply *reply)
{
    cJSON *array = mem_require(cJSON_CreateArray());
    for (size_t i = 0; i < reply->step_count; i++)
        cJSON_AddItemToArray(array, describe(&reply->steps[i]));
    output_json(array);
}

static void add_row(struct strings *cells, const struct logged_step *step)
{
    char *author = wording_author(&step->about);
    char *paths = wording_paths(&step->paths, step->about.path_count, PATHS_SHOWN);
    char *omissions = wording_omissions(&step->omissions, PATHS_SHOWN);
    const char *state = wording_state(&step->about);
    strings_adopt(cells, mem_format("%" PRIu64, step->about.id));
    strings_adopt(cells, wording_time(&step->about));
    strings_adopt(cells, mem_format("%s%s%s", author, *state ? ", " : "", state));
    strings_adopt(cells, mem_format("%s%s%s%s", paths, *paths && *omissions ? "; " : "",
                                    *omissions ? "left out: " : "", omissions));
    free(omissions);
    free(paths);
    free(author);
}

static void print_table(const struct reply *reply)
{
    struct strings cells = {0};
    strings_split(&cells, "STEP,TIME,BY,FILES", ',');
    const size_t columns = cells.count;
    for (size_t i = 0; i < reply->step_count; i++)
        add_row(&cells, &reply->steps[i]);
    output_table(&cells, columns);
    strings_free(&cells);
}

static int run(struct task *task, struct invocation *call, struct error *error)
{
    const bool is_json = invocation_has(call, "json");
    struct inquiry inquiry = {
        .request = {.question = TIMELINE_LOG, .path_limit = is_json ? UINT64_MAX : PATHS_ASKED}};
    struct reply reply = {0};
    int result = question_prepare(task, call, call->operands.items + 1, &inquiry, error);
    if (result == 0)
        result = inquiry_run(task, &inquiry, &reply, error);
    if (result == 0 && is_json)
        print_json(&reply);
    else if (result == 0 && reply.step_count > 0)
        print_table(&reply);
    else if (result == 0)
        output_notice("no step has changed %s", call->operands.count > 1 ? "that" : "anything yet");
    reply_free(&reply);
    strings_free(&inquiry.request.paths);
    return result;
}

const struct command command_log = {
    .name = "log",
    .operands = "NAME [PATH]",
    .summary = "List who changed which files in a sandbox, newest first",
    .details = "A step is an agent's turn, a burst of your saves, a burst of other changes in the\n"
               "sandbox, or an undo.",
    .options =
        (const struct command_option[]){
            {.name = "json", .help = "print [{\"id\", \"time\", \"by\", \"terminal\", \"files\"}]"},
            {0},
        },
    .least_operands = 1,
    .most_operands = 2,
    .run = run,
};
