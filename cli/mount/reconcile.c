#include "cli/mount/reconcile.h"

#include "cli/mount/chosen.h"
#include "cli/mount/kept.h"
#include "cli/output.h"
#include "core/base/file.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/task/process.h"
#include "core/task/signals.h"
#include "fs/content/merge.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { EXTENSION_MAX = 16, TOOL_RESULT_MAX = 64 << 20 };

/* Named as git names them to a merge tool. */
enum role { BASE, LOCAL, REMOTE, MERGED, ROLE_COUNT };

static const char *const role_names[ROLE_COUNT] = {"BASE", "LOCAL", "REMOTE", "MERGED"};

struct sides {
    struct chosen chosen;
    struct buf versions[ROLE_COUNT]; /* LOCAL is the file as it is now, REMOTE the kept version */
    bool exists;                     /* the file */
    char *folder;                    /* NULL, or that of a tool's files */
    char *files[ROLE_COUNT];
};

static int refuse_size(const struct conflict *conflict, struct error *error)
{
    return error_set(error, EFBIG,
                     "%s is larger than %d MiB; 'easel conflicts show %s' prints the kept content",
                     conflict->path, MERGE_SIZE_MAX >> 20, conflict->id);
}

static int read_file_now(struct task *task, struct sides *sides, struct buf *content,
                         struct error *error)
{
    const struct chosen *chosen = &sides->chosen;
    const int result = kept_read_current(task, chosen->client, chosen->conflict, MERGE_SIZE_MAX,
                                         content, &sides->exists, error);
    return result == -EFBIG ? refuse_size(chosen->conflict, error) : result;
}

static int read_sides(struct task *task, struct invocation *call, struct sides *sides,
                      struct error *error)
{
    struct chosen *chosen = &sides->chosen;
    int result = chosen_find(task, call, chosen, error);
    if (result == 0 && chosen->conflict->is_partial)
        return error_set(error, EINVAL,
                         "%s holds only the parts of %s that you wrote; 'easel conflicts "
                         "show' prints them, and 'restore' writes them into the file",
                         chosen->conflict->id, chosen->conflict->path);
    if (result == 0)
        result = chosen_fetch(task, chosen, error);
    if (result == 0)
        result = file_read(chosen->body, MERGE_SIZE_MAX, &sides->versions[REMOTE], error);
    if (result < 0)
        return result == -EFBIG ? refuse_size(chosen->conflict, error) : result;

    /* Without a base, all that differs overlaps. */
    char *base = conflicts_base_path(chosen->conflict->id);
    if (file_read(base, MERGE_SIZE_MAX, &sides->versions[BASE], NULL) < 0 ||
        !merge_is_text(&sides->versions[BASE]))
        buf_free(&sides->versions[BASE]);
    free(base);
    return read_file_now(task, sides, &sides->versions[LOCAL], error);
}

static void free_sides(struct sides *sides)
{
    for (size_t i = 0; i < ROLE_COUNT; i++) {
        buf_free(&sides->versions[i]);
        free(sides->files[i]);
    }
    free(sides->folder);
    chosen_free(&sides->chosen);
}

static void print_difference(const struct sides *sides)
{
    const struct conflict *conflict = sides->chosen.conflict;
    const struct buf *kept = &sides->versions[REMOTE], *now = &sides->versions[LOCAL];
    struct buf path = {0}, patch = {0};
    text_append_printable(&path, conflict->path, strlen(conflict->path));
    buf_printf(&patch, "--- a/%s\t%s %s\n+++ b/%s\t%s\n", buf_text(&path),
               conflicts_kind_name(conflict->kind), conflict->id, buf_text(&path),
               sides->exists ? "now" : "removed");
    if (merge_are_same(kept, now))
        output_notice(sides->exists ? "%s is the same as the kept version"
                                    : "%s does not exist, and the kept version is empty",
                      conflict->path);
    else if (merge_print_diff(kept, now, &patch))
        chosen_print(&patch);
    else
        output_line("Binary files a/%s and b/%s differ", conflict->path, conflict->path);
    buf_free(&path);
    buf_free(&patch);
}

static int run_diff(struct task *task, struct invocation *call, struct error *error)
{
    struct sides sides = {0};
    const int result = read_sides(task, call, &sides, error);
    if (result == 0)
        print_difference(&sides);
    free_sides(&sides);
    return result;
}

/* A file that was removed comes back as the kept version. */
static enum merge_outcome merge_sides(struct sides *sides)
{
    const struct conflict *conflict = sides->chosen.conflict;
    struct buf *versions = sides->versions;
    if (!sides->exists) {
        buf_append(&versions[MERGED], versions[REMOTE].data, versions[REMOTE].length);
        return MERGE_CLEAN;
    }
    char *label = mem_format("%s %s", conflicts_kind_name(conflict->kind), conflict->id);
    const enum merge_outcome outcome = merge_with_markers(
        &versions[BASE], &versions[LOCAL], &versions[REMOTE], "now", label, &versions[MERGED]);
    if (outcome == MERGE_IMPOSSIBLE)
        buf_append(&versions[MERGED], versions[LOCAL].data, versions[LOCAL].length);
    free(label);
    return outcome;
}

/* Of the sandbox's name for the file only a plain extension is used, for the tool's colours. */
static int write_tool_files(struct sides *sides, struct error *error)
{
    const char *dot = strrchr(path_name(sides->chosen.conflict->path), '.');
    const char *extension = dot && text_is_word(dot + 1, "", EXTENSION_MAX) ? dot : "";
    char *top = NULL;
    int result = places_directory(PLACE_STATE, "merges", &top, error);
    if (result < 0)
        return result;
    sides->folder = path_join(top, "XXXXXX");
    if (!mkdtemp(sides->folder))
        result = error_errno(error, "cannot write in %s", top);
    for (size_t i = 0; i < ROLE_COUNT && result == 0; i++) {
        sides->files[i] = mem_format("%s/%s%s", sides->folder, role_names[i], extension);
        result = file_replace(sides->files[i], sides->versions[i].data, sides->versions[i].length,
                              error);
    }
    free(top);
    return result;
}

static int run_tool(struct task *task, const struct sides *sides, const char *tool,
                    struct error *error)
{
    struct strings environment = {0};
    strings_add_all(&environment, environ);
    bool names_files = false;
    for (size_t i = 0; i < ROLE_COUNT; i++) {
        strings_set_variable(&environment, mem_format("%s=%s", role_names[i], sides->files[i]));
        names_files |= strchr(tool, '$') && strstr(tool, role_names[i]);
    }
    char *line = mem_format("%s%s", tool, names_files ? "" : " \"$LOCAL\" \"$MERGED\" \"$REMOTE\"");
    const struct process_options options = {
        .argv = (char *[]){"sh", "-c", line, NULL},
        .environment = environment.items,
        .streams = {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO},
    };
    /* The keyboard's signals are the tool's. */
    struct signals *ignored = signals_open(task_loop(task), (int[]){SIGINT, SIGQUIT, 0});
    struct process *process = NULL;
    int status = 0;
    int result = process_start(task_loop(task), &options, &process, error);
    if (result == 0)
        result = process_wait(task, process, CLOCK_NEVER, &status);
    if (result == 0 && status != 0)
        result = error_set(error, ECANCELED, "the tool exited with %d, so %s is unchanged", status,
                           sides->chosen.conflict->path);
    process_close(task, process);
    signals_close(ignored);
    free(line);
    strings_free(&environment);
    return result;
}

/* The file may have changed again while the tool was open. */
static int catch_up(struct task *task, struct sides *sides, struct error *error)
{
    struct buf *versions = sides->versions;
    struct buf now = {0}, merged = {0};
    int result = read_file_now(task, sides, &now, error);
    if (result == 0 && !merge_are_same(&now, &versions[LOCAL])) {
        if (merge_cleanly(&versions[LOCAL], &versions[MERGED], &now, &merged)) {
            buf_free(&versions[MERGED]);
            versions[MERGED] = merged;
            merged = (struct buf){0};
        } else {
            result = error_set(error, ESTALE, "%s changed meanwhile, and was left alone",
                               sides->chosen.conflict->path);
        }
    }
    buf_free(&versions[LOCAL]);
    versions[LOCAL] = now;
    buf_free(&merged);
    return result;
}

static int save_merged(struct task *task, const struct sides *sides, struct error *error)
{
    return kept_replace(task, sides->chosen.client, sides->chosen.conflict,
                        sides->exists ? &sides->versions[LOCAL] : NULL, &sides->versions[MERGED],
                        error);
}

static int merge_by_tool(struct task *task, struct sides *sides, const char *tool,
                         struct error *error)
{
    struct buf edited = {0};
    int result = write_tool_files(sides, error);
    if (result == 0)
        result = run_tool(task, sides, tool, error);
    const int reading = sides->files[MERGED] ? file_read(sides->files[MERGED], TOOL_RESULT_MAX,
                                                         &edited, result == 0 ? error : NULL)
                                             : -ENOENT;
    const bool holds_work =
        reading != -ENOENT && !merge_are_same(&edited, &sides->versions[MERGED]);
    buf_free(&sides->versions[MERGED]);
    sides->versions[MERGED] = edited;
    if (result == 0)
        result = reading;
    if (result == 0)
        result = catch_up(task, sides, error);
    if (result == 0)
        result = save_merged(task, sides, error);
    if (result < 0 && holds_work)
        output_notice("the tool's result is in %s", sides->files[MERGED]);
    else if (sides->folder)
        file_remove_tree(sides->folder, NULL);
    return result;
}

static int merge(struct task *task, struct sides *sides, const char *tool, struct error *error)
{
    const struct conflict *conflict = sides->chosen.conflict;
    const enum merge_outcome outcome = merge_sides(sides);
    if (!tool && outcome == MERGE_IMPOSSIBLE)
        return error_set(error, EINVAL,
                         "%s is not text; give a --tool, or 'easel conflicts restore %s'",
                         conflict->path, conflict->id);
    const int result =
        tool ? merge_by_tool(task, sides, tool, error) : save_merged(task, sides, error);
    if (result == 0)
        output_notice("merged %s%s; 'easel conflicts drop %s' forgets the copy", conflict->path,
                      !tool && outcome == MERGE_MARKED ? ", with markers where the changes overlap"
                                                       : "",
                      conflict->id);
    return result;
}

static int run_merge(struct task *task, struct invocation *call, struct error *error)
{
    const char *tool = invocation_value(call, "tool");
    if (tool && !*tool)
        return invocation_misuse(call, error, "--tool needs a command, such as vimdiff");
    struct sides sides = {0};
    int result = read_sides(task, call, &sides, error);
    if (result == 0)
        result = merge(task, &sides, tool, error);
    free_sides(&sides);
    return result;
}

const struct command reconcile_diff = {
    .name = "diff",
    .operands = "ID|PATH",
    .summary = "Show how the file now differs from the kept content",
    .least_operands = 1,
    .most_operands = 1,
    .run = run_diff,
};

const struct command reconcile_merge = {
    .name = "merge",
    .operands = "ID|PATH",
    .summary = "Merge the kept content into the file, with markers where changes overlap",
    .details = "CMD is a shell line. $LOCAL is the file as it is now, $REMOTE the kept content,\n"
               "$BASE what both came from, and $MERGED is saved if CMD exits with 0. A CMD that\n"
               "names none of them gets $LOCAL, $MERGED and $REMOTE as its arguments.",
    .options =
        (const struct command_option[]){
            {.name = "tool", .value = "CMD", .help = "finish the merge in this program"}, {0}},
    .least_operands = 1,
    .most_operands = 1,
    .run = run_merge,
};
