#include "cli/context.h"
#include "cli/output.h"
#include "client/link/listeners.h"

#include <cjson/cJSON.h>

static void print_json(const struct ports *ports)
{
    cJSON *array = mem_require(cJSON_CreateArray());
    for (size_t i = 0; i < ports->count; i++) {
        cJSON *object = mem_require(cJSON_CreateObject());
        cJSON_AddNumberToObject(object, "port", ports->items[i].number);
        cJSON_AddStringToObject(object, "program", ports->items[i].program);
        cJSON_AddItemToArray(array, object);
    }
    output_json(array);
}

static void print_table(const struct ports *ports)
{
    struct strings cells = {0};
    strings_split(&cells, "PORT,PROGRAM", ',');
    const size_t columns = cells.count;
    for (size_t i = 0; i < ports->count; i++) {
        strings_adopt(&cells, mem_format("%u", ports->items[i].number));
        strings_add(&cells, ports->items[i].program);
    }
    output_table(&cells, columns);
    strings_free(&cells);
}

static int run(struct task *task, struct invocation *call, struct error *error)
{
    const struct access access = {ACCESS_WAKES, "easel ports"};
    struct sandbox *sandbox = NULL;
    struct channel *channel = NULL;
    struct ports ports = {0};
    int result = context_sandbox_for(task, call, CONTEXT_USING, invocation_operand(call, 0),
                                     &sandbox, error);
    if (result == 0)
        result = listeners_open(task, sandbox, &access, &channel, error);
    if (result == 0)
        result = listeners_next(task, channel, clock_ms() + sandbox_settings(sandbox)->timeout_ms,
                                &ports, error);
    if (result == 0 && invocation_has(call, "json"))
        print_json(&ports);
    else if (result == 0 && ports.count > 0)
        print_table(&ports);
    else if (result == 0)
        output_notice("nothing listens in %s", sandbox_title(sandbox));
    channel_close(channel);
    free(ports.items);
    return result;
}

const struct command command_ports = {
    .name = "ports",
    .operands = "NAME",
    .summary = "List the TCP ports that programs in a sandbox listen on",
    .options =
        (const struct command_option[]){
            {.name = "json", .help = "print [{\"port\", \"program\"}]"},
            {0},
        },
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};
