#include "client/terminals/notice.h"

#include "core/base/file.h"
#include "core/base/map.h"
#include "core/base/path.h"
#include "core/task/lock.h"
#include "core/task/process.h"

#include <string.h>
#include <strings.h>
#include <sys/file.h>
#include <xxhash.h>

#define NOTIFIER "[ -n \"$DISPLAY$WAYLAND_DISPLAY\" ] && notify-send -a easel -- \"$1\""
#define SENT_FILE "notified-1" /* the format's version is in its name */
#define SCREENS_FILE "screens.lock"

enum { SENT_KEPT = 1024, LOGGED_MAX = 4096, LOCK_MS = 2000, RUN_MS = 30000 };

/* "needs an answer", "is done", "has failed", or after a mere bell "is waiting". */
static const char *phrase_of(const struct term_status *status)
{
    if (status->state == TERM_STATE_DONE)
        return "is done";
    if (status->state == TERM_STATE_ERROR)
        return "has failed";
    return status->source == TERM_SOURCE_BELL ? "is waiting" : "needs an answer";
}

char *notice_text(const struct sandbox *sandbox, const struct term_status *status)
{
    return mem_format("%s:%s %s%s%s", sandbox_title(sandbox), status->name, phrase_of(status),
                      *status->message ? ": " : "", status->message);
}

uint64_t notice_key(const struct sandbox *sandbox, const struct term_status *status)
{
    const char *id = sandbox_id(sandbox);
    const uint64_t event[] = {XXH3_64bits(id, strlen(id)), status->id, status->alerts};
    return XXH3_64bits(event, sizeof(event));
}

bool notice_log_has(const struct notice_log *log, uint64_t key)
{
    return log->keys && map_get(log->keys, &key, sizeof(key));
}

bool notice_log_add(struct notice_log *log, uint64_t key)
{
    if (notice_log_has(log, key))
        return false;
    if (log->keys && map_count(log->keys) >= LOGGED_MAX)
        notice_log_free(log);
    if (!log->keys)
        log->keys = map_new();
    map_put(log->keys, &key, sizeof(key), log);
    return true;
}

void notice_log_free(struct notice_log *log)
{
    if (log->keys)
        map_free(log->keys, NULL);
    log->keys = NULL;
}

/* NULL if its folder cannot be made. */
static char *shared_path(enum place place, const char *name)
{
    char *directory = NULL;
    char *path = places_directory(place, "screen", &directory, NULL) == 0
                     ? path_join(directory, name)
                     : NULL;
    free(directory);
    return path;
}

/* The file holds the latest keys, newest first. Without it a notice may repeat, but is not lost. */
bool notice_claim(struct task *task, uint64_t key)
{
    char *path = shared_path(PLACE_STATE, SENT_FILE);
    int fd = -1;
    struct buf keys = {0};
    buf_append(&keys, &key, sizeof(key));
    bool first = true;
    if (path && lock_acquire(task, path, clock_ms() + LOCK_MS, &fd, NULL) == 0) {
        file_read_fd(fd, (SENT_KEPT + 1) * sizeof(key), &keys, NULL);
        first = !memmem(keys.data + sizeof(key), keys.length - sizeof(key), &key, sizeof(key));
        if (first)
            file_write_at(fd, keys.data, SMALLER(keys.length, SENT_KEPT * sizeof(key)), 0, NULL);
    }
    file_close(&fd);
    buf_free(&keys);
    free(path);
    return first;
}

static const char *notify_command(const struct settings *settings)
{
    const char *command = NULL;
    for (size_t i = 0; i < settings->mux_count; i++) {
        if (strcasecmp(settings->mux[i].key, "notify_command") == 0)
            command = settings->mux[i].value;
    }
    return command && *command ? command : NULL;
}

int notice_send(struct task *task, const struct client *client, const char *text,
                struct error *error)
{
    const char *command = notify_command(client_settings(client));
    const char *line = command ? command : NOTIFIER;
    const bool places_it = strstr(line, "$1") || strstr(line, "$@") || strstr(line, "${1");
    char *script = mem_format("%s%s", line, places_it ? "" : " \"$1\"");
    /* It must not pass for an option. */
    char *argument = mem_format("%s%s", *text == '-' ? " " : "", text);
    char *const argv[] = {"sh", "-c", script, "easel", argument, NULL};
    struct process_output output;
    int result = process_run(task, argv, clock_ms() + RUN_MS, &output, error);
    if (result == 0 && output.status != 0)
        result =
            error_set(error, EIO, "status %d: %.200s", output.status, buf_text(&output.errors));
    process_output_free(&output);
    free(argument);
    free(script);
    if (result < 0)
        return error_prefix(error, command ? result : -ENOTSUP, "notify_command failed");
    return 0;
}

static int lock_screens_file(int how)
{
    char *path = shared_path(PLACE_RUNTIME, SCREENS_FILE);
    int fd = -1;
    if (path && file_open_private(path, 0, &fd, NULL) == 0 && flock(fd, how) < 0)
        file_close(&fd);
    free(path);
    return fd;
}

int notice_take_over(void)
{
    return lock_screens_file(LOCK_SH);
}

bool notice_is_taken_over(void)
{
    int fd = lock_screens_file(LOCK_EX | LOCK_NB);
    const bool is_taken = fd < 0;
    file_close(&fd);
    return is_taken;
}
