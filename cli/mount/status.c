#include "cli/invocation.h"
#include "cli/mount/mounts.h"
#include "cli/output.h"
#include "fs/control/control.h"

#include <inttypes.h>

static void add_cell(struct strings *cells, const cJSON *entry, const char *key)
{
    const char *text = json_text(entry, key);
    strings_add(cells, text ? text : "-");
}

static void explain_guards(const cJSON *entries)
{
    bool is_any_guarded = false;
    const cJSON *entry = NULL;
    cJSON_ArrayForEach (entry, entries) {
        const char *name = json_text(entry, "sandbox"), *path = json_text(entry, "guarded");
        is_any_guarded |= cJSON_IsFalse(json_get(entry, "trusted"));
        if (name && path)
            output_line("%s: the symlink guard gave \"Permission denied\" for %s, which leads out "
                        "of the sandbox; run the program there with 'easel exec %s', or lift the "
                        "guard with 'easel trust %s'",
                        name, path, name, name);
    }
    if (is_any_guarded)
        output_line("Until 'easel trust NAME', guards keep git from working in a sandbox's "
                    "folder, and symlinks from leading out of it.");
}

static void print_table(const cJSON *entries)
{
    struct strings cells = {0};
    strings_split(&cells, "MOUNT,SANDBOX,STATE,LINK,PENDING,WOKEN BY", ',');
    const size_t columns = cells.count;
    const cJSON *entry = NULL;
    cJSON_ArrayForEach (entry, entries) {
        add_cell(&cells, entry, "mount");
        add_cell(&cells, entry, "sandbox");
        add_cell(&cells, entry, "state");
        add_cell(&cells, entry, "link");
        strings_adopt(&cells, mem_format("%" PRId64, json_integer(entry, "pending", 0)));
        add_cell(&cells, entry, "woken_by");
    }
    output_table(&cells, columns);
    strings_free(&cells);
    cJSON_ArrayForEach (entry, entries) {
        const cJSON *pins = json_get(entry, "pinned"), *path = NULL;
        cJSON_ArrayForEach (path, pins)
            output_line("%s: pinned %s", json_text(entry, "sandbox"), path->valuestring);
        if (json_text(entry, "error"))
            output_line("%s", json_text(entry, "error"));
    }
    explain_guards(entries);
}

static int run(struct task *task, struct invocation *call, struct error *error)
{
    cJSON *entries = control_status_afresh(task, error);
    if (!error->code)
        mounts_name_outdated_among(entries);
    if (invocation_has(call, "json")) {
        cJSON *entry = NULL;
        cJSON_ArrayForEach (entry, entries) {
            /* These are for the bar. */
            json_set(entry, "merges", NULL);
            json_set(entry, "merged", NULL);
        }
        output_json(entries);
    } else {
        if (cJSON_GetArraySize(entries) > 0)
            print_table(entries);
        else if (!error->code)
            output_notice("no sandbox is mounted; 'easel mount' mounts them");
        cJSON_Delete(entries);
    }
    return error->code == -ETIMEDOUT ? error->code : 0;
}

const struct command command_status = {
    .name = "status",
    .summary = "Show each mounted sandbox's state, link and pending writes",
    .details = "It wakes nothing.",
    .options = (const struct command_option[]){{.name = "json", .help = "print them as JSON"}, {0}},
    .run = run,
};
