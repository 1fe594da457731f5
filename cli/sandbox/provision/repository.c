#include "cli/sandbox/provision/repository.h"

#include "cli/output.h"
#include "cli/sandbox/provision/clone_script.h"
#include "client/copy/exclusion.h"
#include "core/base/file.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/task/process.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { ASK_TIMEOUT_MS = 30000, SAID_LIMIT = 1 << 20, NAMES_SHOWN = 3 };

static void read_lines(int *fd, struct strings *lines)
{
    struct buf text = {0};
    lseek(*fd, 0, SEEK_SET);
    file_read_fd(*fd, SAID_LIMIT, &text, NULL);
    const char *trimmed = text_trim(buf_text(&text));
    if (*trimmed)
        strings_split(lines, trimmed, '\n');
    buf_free(&text);
    file_close(fd);
}

/* git follows its cause with advice. */
static const char *cause_in(const struct strings *complaints)
{
    for (size_t i = 0; i < complaints->count; i++)
        if (text_starts_with(complaints->items[i], "fatal: "))
            return complaints->items[i] + strlen("fatal: ");
    return complaints->count > 0 ? complaints->items[complaints->count - 1] : "git failed";
}

/* It stays in our session, so that git and ssh can ask for a password. */
int repository_clone(struct task *task, const struct clone_request *request, const char *target,
                     struct error *error)
{
    struct strings argv = {0};
    strings_add_all(
        &argv, (char *const *)(const char *[]){"bash", "-c", clone_script, "clone",
                                               request->is_bare ? "bare" : "whole", request->source,
                                               target, request->branch ? request->branch : "",
                                               request->has_small_packs ? "30m" : "", NULL});
    strings_add_all(&argv, request->exclusions->items);
    struct process_options options = {
        .argv = argv.items,
        .streams = {-1, memfd_create("out", MFD_CLOEXEC), memfd_create("errors", MFD_CLOEXEC)},
    };
    struct process *process = NULL;
    int status = 0;
    int result = process_start(task_loop(task), &options, &process, error);
    if (result == 0 && process_wait(task, process, CLOCK_NEVER, &status) < 0)
        result = error_set(error, ECANCELED, "interrupted");
    process_close(task, process);
    struct strings notices = {0};
    struct strings complaints = {0};
    read_lines(&options.streams[1], &notices);
    read_lines(&options.streams[2], &complaints);
    if (result == 0 && status != 0)
        result = error_set(error, EIO, "cannot clone: %s", cause_in(&complaints));
    strings_add_all(&notices, complaints.items);
    for (size_t i = 0; result == 0 && i < notices.count; i++)
        output_notice("%s", notices.items[i]);
    strings_free(&complaints);
    strings_free(&notices);
    strings_free(&argv);
    return result;
}

bool repository_is_linked(const char *directory)
{
    char *path = path_join(directory, ".git");
    struct stat status;
    const bool is_linked = lstat(path, &status) == 0 && S_ISREG(status.st_mode);
    free(path);
    return is_linked;
}

/*
 * Adds what git prints, in pieces that end with NUL. Where it fails there are none. The directory
 * may have come from a sandbox, so the program that its settings name as a monitor is not run.
 */
static void ask(struct task *task, const char *directory, const char *question,
                struct strings *answers)
{
    struct strings argv = {0};
    strings_add_all(
        &argv, (char *const[]){"git", "-c", "core.fsmonitor=false", "-C", (char *)directory, NULL});
    strings_split(&argv, question, ' ');
    struct process_output output;
    process_run(task, argv.items, clock_ms() + ASK_TIMEOUT_MS, &output, NULL);
    const char *text = buf_text(&output.out);
    for (size_t at = 0; at < output.out.length; at += strlen(text + at) + 1)
        strings_add(answers, text + at);
    process_output_free(&output);
    strings_free(&argv);
}

static bool is_copied(const struct strings *exclusions, const char *listed)
{
    bool is_covered = false;
    for (size_t end = 0; listed[end] && !is_covered; end += listed[end] == '/') {
        end += strcspn(listed + end, "/");
        char *path = mem_copy(listed, end);
        is_covered = exclusion_covers(exclusions, path, listed[end] == '/');
        free(path);
    }
    return !is_covered;
}

static char *ignored_files(struct task *task, const char *directory,
                           const struct strings *exclusions)
{
    struct strings listed = {0};
    ask(task, directory, "ls-files -z --others --ignored --exclude-standard --directory", &listed);
    struct buf names = {0};
    size_t count = 0;
    for (size_t i = 0; i < listed.count; i++)
        if (is_copied(exclusions, listed.items[i]) && count++ < NAMES_SHOWN)
            buf_printf(&names, "%s%.100s", count > 1 ? ", " : "", listed.items[i]);
    if (count > NAMES_SHOWN)
        buf_printf(&names, " and %zu more", count - NAMES_SHOWN);
    strings_free(&listed);
    return buf_take(&names);
}

static bool has_credential(struct task *task, const char *directory)
{
    struct strings found = {0};
    ask(task, directory, "config -z --file .git/config --get-regexp url$ ^https?://[^/]*@", &found);
    ask(task, directory, "config -z --file .git/config --get-regexp \\.extraheader$", &found);
    const bool has_one = found.count > 0;
    strings_free(&found);
    return has_one;
}

void repository_warn_of_copy(struct task *task, const char *directory,
                             const struct strings *exclusions)
{
    char *ignored = ignored_files(task, directory, exclusions);
    if (*ignored)
        output_notice("--copy takes what git ignores too (%s); --clone leaves that out", ignored);
    if (is_copied(exclusions, ".git/config") && has_credential(task, directory))
        output_notice(
            "--copy takes a credential for a remote, in .git/config; --clone leaves it out");
    free(ignored);
}

char *repository_identity(struct task *task, const char *directory)
{
    struct strings entries = {0};
    ask(task, directory, "config -z --get-regexp ^user\\.(name|email)$", &entries);
    struct buf section = {0};
    for (size_t i = 0; i < entries.count; i++) {
        char *value = entries.items[i] + strlen("user.");
        const char *key = strsep(&value, "\n");
        if (!value || !text_is_printable(value, strlen(value)))
            continue;
        buf_printf(&section, "%s\t%s = \"", section.length == 0 ? "[user]\n" : "", key);
        for (; *value; value++)
            buf_printf(&section, "%s%c", strchr("\"\\", *value) ? "\\" : "", *value);
        buf_append_text(&section, "\"\n");
    }
    strings_free(&entries);
    return section.length > 0 ? buf_take(&section) : NULL;
}
