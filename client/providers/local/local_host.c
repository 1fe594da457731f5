#include "client/providers/local/local_host.h"

#include "client/base/json.h"
#include "client/sandbox/sandbox.h"
#include "core/base/file.h"
#include "core/base/text.h"
#include "core/net/host_file.h"
#include "core/task/lock.h"
#include "core/task/process.h"

#include <dirent.h>
#include <inttypes.h>
#include <signal.h>

enum { START_MS = 20000 };

bool local_host_has_sandboxes(void)
{
    char *path = places_path(PLACE_DATA, "local/sandboxes");
    DIR *directory = opendir(path);
    free(path);
    if (!directory)
        return errno != ENOENT;
    const struct dirent *entry = readdir(directory);
    while (entry && entry->d_name[0] == '.')
        entry = readdir(directory);
    closedir(directory);
    return entry != NULL;
}

/* Only a live host's file counts: a dead one's port may be another program's by now. */
static int load_host_file(cJSON **host, struct error *error)
{
    char *lock = places_path(PLACE_RUNTIME, "local/host.lock");
    char *path = places_path(PLACE_RUNTIME, "local/host.json");
    const int result =
        lock_is_held(lock) ? json_load(path, HOST_FILE_VERSION, host, error) : -ENOENT;
    free(path);
    free(lock);
    return result;
}

static int read_host_file(char **endpoint, char **token, struct error *error)
{
    cJSON *host = NULL;
    int result = load_host_file(&host, error);
    const int64_t pid = json_integer(host, "pid", 0);
    if (result == 0 && pid > 0 && kill((pid_t)pid, 0) == 0 && json_text(host, "token")) {
        *endpoint = mem_format("http://127.0.0.1:%" PRId64, json_integer(host, "port", 0));
        *token = mem_string(json_text(host, "token"));
    } else if (result != -EPROTONOSUPPORT) {
        result = error_set(error, SANDBOX_UNREACHABLE, "easel-local is not running");
    }
    cJSON_Delete(host);
    return result;
}

static int start_host(struct task *task, struct error *error)
{
    char *argv[] = {NULL, "start", NULL};
    struct process_output output = {0};
    int result = places_program("easel-local", &argv[0], error);
    if (result == 0)
        result = process_run(task, argv, clock_ms() + START_MS, &output, error);
    if (result == 0 && output.status != 0)
        result = error_set(error, EIO, "%s", text_trim(buf_text(&output.errors)));
    process_output_free(&output);
    free(argv[0]);
    return result == 0 || result == -ECANCELED ? result : -EIO;
}

int local_host_find(struct task *task, char **endpoint, char **token, struct error *error)
{
    int result = read_host_file(endpoint, token, error);
    if (result == SANDBOX_UNREACHABLE && (result = start_host(task, error)) == 0)
        result = read_host_file(endpoint, token, error);
    return result;
}

int64_t local_host_outdated(void)
{
    cJSON *host = NULL;
    load_host_file(&host, NULL);
    const int64_t pid =
        json_integer(host, "revision", 0) < HOST_REVISION ? json_integer(host, "pid", 0) : 0;
    cJSON_Delete(host);
    return pid;
}

char *local_host_notice(const char *id)
{
    char *name = mem_format("local/sandboxes/%s/notice", id);
    char *path = places_path(PLACE_DATA, name);
    struct buf text = {0};
    char *notice = file_read(path, ERROR_TEXT_SIZE, &text, NULL) == 0 && text.length > 0
                       ? mem_string(text_trim(buf_text(&text)))
                       : NULL;
    buf_free(&text);
    free(path);
    free(name);
    return notice;
}
