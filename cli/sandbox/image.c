#include "cli/output.h"
#include "cli/sandbox/sandbox.h"
#include "client/sandbox/images.h"

#include <inttypes.h>

static const char *const headings[] = {"IMAGE", "ID", "SIZE", "USED BY"};

static int locate(struct task *task, struct invocation *call, struct provider **provider,
                  struct error *error)
{
    struct client *client = NULL;
    char *name = NULL;
    int result = context_client(task, call, &client, error);
    if (result == 0)
        result = client_provider_for(client, "", PROVIDER_IMAGES, provider, &name, error);
    free(name);
    return result;
}

static void print_table(const cJSON *images)
{
    struct strings cells = {0};
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        strings_add(&cells, headings[i]);
    for (const cJSON *image = images->child; image; image = image->next) {
        strings_add(&cells, json_text(image, "image"));
        strings_add(&cells, json_text(image, "id"));
        strings_adopt(&cells, mem_format("%" PRId64 " MiB", json_integer(image, "mebibytes", 0)));
        struct strings users = {0};
        const cJSON *user = NULL;
        cJSON_ArrayForEach (user, json_get(image, "sandboxes"))
            strings_add(&users, cJSON_IsString(user) ? user->valuestring : "?");
        strings_adopt(&cells, users.count > 0 ? strings_join(&users, ", ") : mem_string("-"));
        strings_free(&users);
    }
    output_table(&cells, COUNT_OF(headings));
    strings_free(&cells);
}

static int run_ls(struct task *task, struct invocation *call, struct error *error)
{
    struct provider *provider = NULL;
    cJSON *images = mem_require(cJSON_CreateArray());
    int result = locate(task, call, &provider, error);
    if (result == 0)
        result = images_list(task, provider, images, error);
    if (result == 0 && invocation_has(call, "json"))
        output_json(cJSON_Duplicate(images, true));
    else if (result == 0)
        print_table(images);
    cJSON_Delete(images);
    return result;
}

static int run_rm(struct task *task, struct invocation *call, struct error *error)
{
    if (invocation_has(call, "unused") == (call->operands.count > 0))
        return invocation_misuse(call, error, "name an image, or give --unused");
    struct provider *provider = NULL;
    const int result = locate(task, call, &provider, error);
    return result < 0 ? result : images_remove(task, provider, invocation_operand(call, 0), error);
}

static const struct command list = {
    .name = "ls",
    .summary = "List the images that are unpacked on this machine",
    .options = (const struct command_option[]){{.name = "json", .help = "print JSON"}, {0}},
    .run = run_ls,
};

static const struct command remove_image = {
    .name = "rm",
    .operands = "[IMAGE]",
    .summary = "Remove an image that no sandbox uses, by its reference or id",
    .options = (const struct command_option[]){{.name = "unused", .help = "remove all such"}, {0}},
    .most_operands = 1,
    .run = run_rm,
};

const struct command command_image = {
    .name = "image",
    .summary = "List and remove the images of local sandboxes",
    .subcommands = (const struct command *const[]){&list, &remove_image, NULL},
};
