#include "client/link/install.h"

#include "client/link/dial.h"
#include "client/link/stream_pipe.h"
#include "client/sandbox/endpoints.h"
#include "client/sandbox/shell.h"
#include "core/base/file.h"
#include "core/base/path.h"
#include "core/base/random.h"
#include "core/base/text.h"
#include "core/link/guest_name.h"

#include <string.h>

enum { ANSWER_MAX = 64 * 1024 };

void install_folders(const struct sandbox *sandbox, const struct facts *facts,
                     struct strings *folders)
{
    const char *const bases[] = {"/tmp", "/var/tmp", facts->home, "/dev/shm"};
    const char *root = sandbox_settings(sandbox)->root;
    for (int inside_root = 0; inside_root <= 1 && folders->count == 0; inside_root++) {
        for (size_t i = 0; i < COUNT_OF(bases); i++) {
            if (bases[i][0] != '\0' && inside_root == !!path_below(root, bases[i]))
                strings_adopt(folders, path_join(bases[i], ".easel-guest"));
        }
    }
}

/* The exit status proves nothing: a program that could not start may be reported as 0. */
static int await_installed(struct task *task, struct sandbox *sandbox, struct byte_pipe *pipe,
                           struct error *error)
{
    const int64_t deadline = clock_ms() + sandbox_settings(sandbox)->timeout_ms;
    struct buf answer = {0};
    int result = 0;
    while (result == 0 && !strstr(buf_text(&answer), GUEST_INSTALLED)) {
        result = answer.length < ANSWER_MAX ? pipe->read(task, pipe, &answer, deadline, error)
                                            : -ENODATA;
    }
    if (result == -ENODATA && answer.length > 0)
        error_format(error, result, "%.300s", dial_last_line(&answer));
    buf_free(&answer);
    return result;
}

static int install_on_stream(struct task *task, struct sandbox *sandbox,
                             const struct access *access, char *upload, char *name,
                             struct error *error)
{
    char *const argv[] = {upload, "install", name, NULL};
    const struct exec_start start = {.argv = argv, .as_root = true};
    struct byte_pipe *pipe = NULL;
    int result = stream_pipe_open(task, sandbox, access, &start, &pipe, error);
    if (result < 0)
        return result;
    result = await_installed(task, sandbox, pipe, error);
    pipe->close(task, pipe);
    return result;
}

/* The endpoint may have ignored the upload's mode. A second run finds the upload renamed. */
static int install_in_shell(struct task *task, struct sandbox *sandbox, const struct access *access,
                            const char *upload, const char *name, struct error *error)
{
    struct buf script = {0};
    buf_append_text(&script, "upload=");
    text_append_shell_word(&script, upload);
    buf_printf(&script,
               "; [ ! -e \"$upload\" ] && [ -x \"${upload%%/*}/%s\" ] && echo '" GUEST_INSTALLED
               "' || { chmod 755 \"$upload\"; \"$upload\" install %s; } 2>&1",
               name, name);
    const struct shell_call call = {
        .script = buf_text(&script), .as_root = true, .repeatable = true};
    struct shell_result answer;
    int result = shell_run(task, sandbox, access, &call, &answer, error);
    if (result == 0 && !strstr(buf_text(&answer.out), GUEST_INSTALLED))
        result = error_set(error, ENODATA, "%.300s", dial_last_line(&answer.out));
    shell_result_free(&answer);
    buf_free(&script);
    return result;
}

static int run_installer(struct task *task, struct sandbox *sandbox, const struct access *access,
                         char *upload, char *name, struct error *error)
{
    const int result = install_in_shell(task, sandbox, access, upload, name, error);
    return result == -ENOTSUP ? install_on_stream(task, sandbox, access, upload, name, error)
                              : result;
}

int install_guest(struct task *task, struct sandbox *sandbox, const struct access *access,
                  const struct guest_binary *binary, const char *folder, struct error *error)
{
    char unique[17];
    random_hex(unique, sizeof unique);
    char *upload = mem_format("%s/" GUEST_UPLOAD_PREFIX "%s", folder, unique);
    const struct body_source body = {.bytes = binary->content.data, .size = binary->content.length};
    int result = endpoints_write(task, sandbox, access, upload, &body, 0755, error);
    if (result == 0)
        result = run_installer(task, sandbox, access, upload, binary->name, error);
    if (result < 0 && result != SANDBOX_UNREACHABLE) {
        const struct access quiet = {.intent = ACCESS_QUIET};
        endpoints_delete(task, sandbox, &quiet, upload, NULL);
    }
    free(upload);
    return result;
}

bool install_is_present(struct task *task, struct sandbox *sandbox)
{
    struct strings folders = {0};
    struct endpoints_entry entry = {0};
    install_folders(sandbox, &(struct facts){0}, &folders);
    const struct access quiet = {.intent = ACCESS_QUIET};
    const int result = endpoints_stat(task, sandbox, &quiet, folders.items[0], &entry, NULL);
    endpoints_entry_free(&entry);
    strings_free(&folders);
    return result == 0;
}

static char *record_path(const struct sandbox *sandbox)
{
    char *folder = NULL;
    if (sandbox_directory(sandbox, PLACE_STATE, &folder, NULL) < 0)
        return NULL;
    char *path = path_join(folder, "guest-1");
    free(folder);
    return path;
}

char *install_recall(const struct sandbox *sandbox, const struct guest_binary *binary)
{
    char *record = record_path(sandbox);
    struct buf path = {0};
    const bool is_known = record && file_read(record, PATH_LENGTH_LIMIT, &path, NULL) == 0 &&
                          text_equals(path_name(buf_text(&path)), binary->name);
    free(record);
    if (is_known)
        return buf_take(&path);
    buf_free(&path);
    return NULL;
}

void install_remember(const struct sandbox *sandbox, const char *path)
{
    char *record = record_path(sandbox);
    if (record)
        file_replace(record, path, strlen(path), NULL);
    free(record);
}
