#include "cli/context.h"
#include "cli/mount/kept.h"
#include "cli/mount/mounts.h"
#include "cli/output.h"
#include "client/sandbox/directory.h"
#include "core/base/file.h"
#include "core/base/text.h"
#include "fs/control/control.h"
#include "fs/store/shelf.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { LISTING_MS = 5000, PIECE = 64 << 10, TERMINAL_LIMIT = 64 << 20 };

/* What dead mounts left counts too, even if no mount has run since. */
static void sweep_journals(struct task *task, struct client *client)
{
    struct provider *provider = NULL;
    for (size_t i = 0; (provider = client_provider(client, i)); i++) {
        struct error error = {0};
        bool waiting = false;
        int result = shelf_sweep(provider, false, &waiting, &error);
        if (result == 0 && waiting) {
            directory_refresh(client, 0);
            directory_await(task, client, clock_ms() + LISTING_MS);
            const bool listed = !provider_is_refreshing(provider) && !provider_problem(provider);
            result = shelf_sweep(provider, listed, &waiting, &error);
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
        cJSON_AddItemToArray(entries, entry);
    }
    output_json(entries);
}

static void print_table(const struct conflicts *found)
{
    struct strings cells = {0};
    strings_split(&cells, "ID,WHEN,KIND,SANDBOX,PATH", ',');
    const size_t columns = cells.count;
    for (size_t i = 0; i < found->count; i++) {
        const struct conflict *conflict = &found->items[i];
        char when[32];
        struct tm parts = {0};
        localtime_r(&(time_t){conflict->time_ms / 1000}, &parts);
        strftime(when, sizeof when, "%Y-%m-%d %H:%M", &parts);
        strings_add(&cells, conflict->id);
        strings_add(&cells, when);
        strings_add(&cells, conflicts_kind_name(conflict->kind));
        strings_add(&cells, conflict->sandbox);
        strings_add(&cells, conflict->path);
    }
    if (found->count > 0)
        output_table(&cells, columns);
    else
        output_notice("there are no conflicts");
    strings_free(&cells);
}

static int run_list(struct task *task, struct invocation *call, struct error *error)
{
    struct client *client = NULL;
    struct conflicts found = {0};
    int result = context_client(task, call, &client, error);
    if (result == 0) {
        sweep_journals(task, client);
        result = conflicts_read(&found, error);
    }
    if (result == 0 && invocation_has(call, "all"))
        kept_list_all(task, client, &found);
    if (result == 0 && invocation_has(call, "json"))
        print_json(&found);
    else if (result == 0)
        print_table(&found);
    conflicts_free(&found);
    return result;
}

struct chosen {
    struct client *client;
    struct conflicts all;
    const struct conflict *conflict;
    int fd;     /* -1, or a copy of a version that is kept in its sandbox */
    char *body; /* a path to its content */
};

static int choose(struct task *task, struct invocation *call, struct chosen *chosen,
                  struct error *error)
{
    const char *id = invocation_operand(call, 0);
    *chosen = (struct chosen){.fd = -1};
    int result = context_client(task, call, &chosen->client, error);
    if (result == 0)
        result = conflicts_read(&chosen->all, error);
    if (result == 0 && !conflicts_find(&chosen->all, id))
        kept_list_all(task, chosen->client, &chosen->all);
    if (result == 0 && !(chosen->conflict = conflicts_find(&chosen->all, id)))
        result = error_set(error, ENOENT,
                           "there is no conflict '%s'; 'easel conflicts --all' lists them", id);
    return result;
}

static int fetch_body(struct task *task, struct chosen *chosen, struct error *error)
{
    if (chosen->conflict->kind != CONFLICT_KEPT) {
        chosen->body = conflicts_body_path(chosen->conflict->id);
        return 0;
    }
    char *folder = NULL;
    int result = places_directory(PLACE_CACHE, "", &folder, error);
    if (result == 0) {
        chosen->body = mem_format("%s/kept-XXXXXX", folder);
        if ((chosen->fd = mkostemp(chosen->body, O_CLOEXEC)) < 0)
            result = error_errno(error, "cannot write in %s", folder);
    }
    free(folder);
    return result < 0 ? result
                      : kept_read(task, chosen->client, chosen->conflict, chosen->fd, error);
}

static void free_chosen(struct chosen *chosen)
{
    if (chosen->fd >= 0)
        unlink(chosen->body);
    file_close(&chosen->fd);
    free(chosen->body);
    conflicts_free(&chosen->all);
}

/* A sandbox wrote it, so on a terminal its control characters are shown and not obeyed. */
static int print_as_text(const char *path, struct error *error)
{
    struct buf content = {0}, shown = {0};
    const int result = file_read(path, TERMINAL_LIMIT, &content, error);
    const char *text = buf_text(&content);
    for (size_t start = 0, at = 0; result == 0 && at <= content.length; at++) {
        if (at < content.length && text[at] != '\n' && text[at] != '\t')
            continue;
        text_append_printable(&shown, text + start, at - start);
        buf_append(&shown, text + at, at < content.length);
        start = at + 1;
    }
    fputs(buf_text(&shown), stdout);
    buf_free(&content);
    buf_free(&shown);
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
    int result = choose(task, call, &chosen, error);
    if (result == 0)
        result = fetch_body(task, &chosen, error);
    if (result == 0)
        result = (isatty(STDOUT_FILENO) ? print_as_text : print_exactly)(chosen.body, error);
    free_chosen(&chosen);
    return result;
}

static int run_restore(struct task *task, struct invocation *call, struct error *error)
{
    struct chosen chosen;
    int result = choose(task, call, &chosen, error);
    if (result == 0)
        result = fetch_body(task, &chosen, error);
    if (result == 0) {
        /* Otherwise a save that is on its way would land on top of it. */
        mounts_sync(task, NULL, false, NULL);
        result = kept_restore(task, chosen.client, chosen.conflict, chosen.body, error);
    }
    if (result == 0) {
        mounts_sync(task, NULL, false, NULL);
        output_notice("restored %s; 'easel conflicts drop %s' forgets the copy",
                      chosen.conflict->path, chosen.conflict->id);
    }
    free_chosen(&chosen);
    return result;
}

static int run_drop(struct task *task, struct invocation *call, struct error *error)
{
    struct chosen chosen;
    int result = choose(task, call, &chosen, error);
    if (result == 0 && chosen.conflict->kind == CONFLICT_KEPT)
        result = kept_drop(task, chosen.client, chosen.conflict, error);
    else if (result == 0)
        result = conflicts_drop(chosen.conflict->id, error);
    free_chosen(&chosen);
    return result;
}

static const struct command show = {
    .name = "show",
    .operands = "ID",
    .summary = "Print the kept content",
    .least_operands = 1,
    .most_operands = 1,
    .run = run_show,
};

static const struct command restore = {
    .name = "restore",
    .operands = "ID",
    .summary = "Put the kept content back under its path",
    .details = "What it replaces is kept in turn, and listed by 'easel conflicts --all'.",
    .least_operands = 1,
    .most_operands = 1,
    .run = run_restore,
};

static const struct command drop = {
    .name = "drop",
    .operands = "ID",
    .summary = "Forget the kept content",
    .least_operands = 1,
    .most_operands = 1,
    .run = run_drop,
};

const struct command command_conflicts = {
    .name = "conflicts",
    .summary = "List the versions of files that would otherwise have been lost",
    .details = "displaced: the sandbox's version, which a local save or delete replaced unseen\n"
               "unsent: a local save that cannot reach its sandbox\n"
               "unfinished: local data that a crash or a full disk kept from being saved",
    .options =
        (const struct command_option[]){
            {.name = "all", .help = "also the replaced versions that running sandboxes keep"},
            {.name = "json", .help = "print them as JSON"},
            {0},
        },
    .subcommands = (const struct command *const[]){&show, &restore, &drop, NULL},
    .run = run_list,
};
