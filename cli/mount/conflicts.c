#include "cli/context.h"
#include "cli/mount/chosen.h"
#include "cli/mount/kept.h"
#include "cli/mount/reconcile.h"
#include "cli/output.h"
#include "client/base/json.h"
#include "client/sandbox/directory.h"
#include "core/base/file.h"
#include "fs/store/journal_folders.h"

#include <stdio.h>
#include <unistd.h>

enum { LISTING_MS = 5000, PIECE = 64 << 10, TERMINAL_LIMIT = 64 << 20 };

/* What dead mounts left counts too, even if no mount has run since. */
static void sweep_journals(struct task *task, struct client *client)
{
    struct provider *provider = NULL;
    for (size_t i = 0; (provider = client_provider(client, i)); i++) {
        struct error error = {0};
        bool waiting = false;
        int result = journal_folders_sweep(task, provider, false, &waiting, &error);
        if (result == 0 && waiting) {
            directory_refresh(client, 0);
            directory_await(task, client, clock_ms() + LISTING_MS);
            const bool listed = provider_is_listed(provider);
            result = journal_folders_sweep(task, provider, listed, &waiting, &error);
        }
        if (result < 0)
            output_notice("%s", error.text);
    }
}

static void print_json(const struct conflicts *found)
{
    cJSON *entries = mem_require(cJSON_CreateArray());
    for (size_t i = 0; i < found->count; i++) {
        cJSON *entry = mem_require(cJSON_CreateObject());
        cJSON_AddStringToObject(entry, "id", found->items[i].id);
        cJSON_AddStringToObject(entry, "sandbox", found->items[i].sandbox);
        cJSON_AddStringToObject(entry, "path", found->items[i].path);
        cJSON_AddStringToObject(entry, "kind", conflicts_kind_name(found->items[i].kind));
        cJSON_AddItemToArray(entries, entry);
    }
    output_json(entries);
}

static void print_table(const struct conflicts *found, const char *things)
{
    struct strings cells = {0};
    strings_split(&cells, "ID,WHEN,KIND,SANDBOX,PATH", ',');
    const size_t columns = cells.count;
    for (size_t i = 0; i < found->count; i++) {
        const struct conflict *conflict = &found->items[i];
        strings_add(&cells, conflict->id);
        strings_add(&cells, clock_local(conflict->time_ms, CLOCK_DATE_MINUTES).text);
        strings_add(&cells, conflicts_kind_name(conflict->kind));
        strings_add(&cells, conflict->sandbox);
        strings_add(&cells, conflict->path);
    }
    if (found->count > 0)
        output_table(&cells, columns);
    else
        output_notice("there are no %s", things);
    strings_free(&cells);
}

static int gather(struct task *task, struct invocation *call, struct conflicts *found,
                  struct error *error)
{
    const bool all = invocation_has(call, "all"), every_save = invocation_has(call, "saves");
    struct client *client = NULL;
    struct saves *saves = saves_new();
    int result = context_client(task, call, &client, error);
    if (result == 0 && (all || !every_save)) {
        sweep_journals(task, client);
        result = conflicts_read(found, error);
    }
    if (result == 0 && all)
        kept_list_all(task, client, every_save ? NULL : saves, found);
    if (result == 0 && every_save)
        result = saves_list(saves, SAVES_ALL, found, error);
    saves_free(saves);
    return result;
}

static int run_list(struct task *task, struct invocation *call, struct error *error)
{
    struct conflicts found = {0};
    const int result = gather(task, call, &found, error);
    if (result == 0 && invocation_has(call, "json"))
        print_json(&found);
    else if (result == 0)
        print_table(&found, invocation_has(call, "saves") ? "kept saves" : "conflicts");
    conflicts_free(&found);
    return result;
}

static int print_as_text(const char *path, struct error *error)
{
    struct buf content = {0};
    const int result = file_read(path, TERMINAL_LIMIT, &content, error);
    if (result == 0)
        chosen_print(&content);
    buf_free(&content);
    return result;
}

static int print_exactly(const char *path, struct error *error)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return error_errno(error, "cannot read %s", path);
    char *piece = mem_alloc(PIECE, 1);
    for (size_t length; (length = fread(piece, 1, PIECE, file)) > 0 && !ferror(stdout);)
        fwrite(piece, 1, length, stdout);
    const int result = ferror(file) ? error_errno(error, "cannot read %s", path) : 0;
    free(piece);
    fclose(file);
    return result;
}

static int run_show(struct task *task, struct invocation *call, struct error *error)
{
    struct chosen chosen;
    int result = chosen_find(task, call, &chosen, error);
    if (result == 0)
        result = chosen_fetch(task, &chosen, error);
    if (result == 0 && chosen.conflict->is_partial)
        result = chosen_join_parts(&chosen, error);
    if (result == 0)
        result = (isatty(STDOUT_FILENO) ? print_as_text : print_exactly)(chosen.body, error);
    chosen_free(&chosen);
    return result;
}

static int run_restore(struct task *task, struct invocation *call, struct error *error)
{
    struct chosen chosen;
    int result = chosen_find(task, call, &chosen, error);
    if (result == 0)
        result = chosen_fetch(task, &chosen, error);
    if (result == 0)
        result = kept_restore(task, chosen.client, chosen.conflict, chosen.body, error);
    if (result == 0)
        output_notice("restored %s; 'easel conflicts drop %s' forgets the copy",
                      chosen.conflict->path, chosen.conflict->id);
    chosen_free(&chosen);
    return result;
}

static int run_drop(struct task *task, struct invocation *call, struct error *error)
{
    struct chosen chosen;
    int result = chosen_find(task, call, &chosen, error);
    if (result == 0)
        result = chosen_drop(task, &chosen, error);
    chosen_free(&chosen);
    return result;
}

static const struct command show = {
    .name = "show",
    .operands = "ID|PATH",
    .summary = "Print the kept content",
    .least_operands = 1,
    .most_operands = 1,
    .run = run_show,
};

static const struct command restore = {
    .name = "restore",
    .operands = "ID|PATH",
    .summary = "Put the kept content back under its path",
    .details = "What it replaces is kept in turn, and listed by 'easel conflicts --all'.",
    .least_operands = 1,
    .most_operands = 1,
    .run = run_restore,
};

static const struct command drop = {
    .name = "drop",
    .operands = "ID|PATH",
    .summary = "Forget the kept content",
    .least_operands = 1,
    .most_operands = 1,
    .run = run_drop,
};

const struct command command_conflicts = {
    .name = "conflicts",
    .summary = "List the versions of files that would otherwise have been lost",
    .details = "displaced: the sandbox's version, which a local save or delete replaced unseen\n"
               "overwritten: one side's change, which the other undid with a stale copy\n"
               "unsent: a local save that cannot reach its sandbox\n"
               "unfinished: local data that a crash or a full disk kept from being saved\n"
               "partial: your writes to parts of a large file, without the rest of it\n"
               "kept: no conflict, but a version that was replaced, or a save of yours\n"
               "Any unique beginning of an ID will do.",
    .options =
        (const struct command_option[]){
            {.name = "all", .help = "also the replaced versions, of both sides"},
            {.name = "saves", .help = "your saves of the last 7 days instead"},
            {.name = "json", .help = "print them as JSON"},
            {0},
        },
    .subcommands = (const struct command *const[]){&show, &reconcile_diff, &reconcile_merge,
                                                   &restore, &drop, NULL},
    .run = run_list,
};
