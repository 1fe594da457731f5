#include "mux/display/desktop.h"

#include "core/base/file.h"
#include "core/base/path.h"
#include "core/base/places.h"
#include "core/task/lock.h"
#include "core/task/process.h"
#include "mux/display/display.h"

#define NOTIFIER "[ -n \"$DISPLAY$WAYLAND_DISPLAY\" ] && notify-send -a easel -- \"$1\""
/* In the background, since the opener may become the browser. */
#define OPENER                                                                                     \
    "set -f; b=${BROWSER%%:*}; b=${b%\\%s}; set -- ${b:-xdg-open} \"$1\"; "                        \
    "command -v \"$1\" || exit 127; \"$@\" >/dev/null 2>&1 &"
#define SENT_FILE "notified-1" /* the format's version is in its name */

enum { SENT_KEPT = 1024, LOCK_MS = 2000, RUN_MS = 30000 };

struct errand {
    struct display *display;
    uint64_t key;
    char *text;
};

/* Returns the exit status, or a failure. */
static int run_script(struct task *task, const char *script, char *text, struct error *error)
{
    char *const argv[] = {"sh", "-c", (char *)script, "easel", text, NULL};
    struct process_output output;
    int result = process_run(task, argv, clock_ms() + RUN_MS, &output, error);
    if (result == 0 && output.status != 0)
        result =
            error_set(error, EIO, "status %d: %.200s", output.status, buf_text(&output.errors));
    process_output_free(&output);
    return result;
}

/* The file holds the latest keys, newest first. Without it a notice may repeat, but is not lost. */
static bool claim(struct task *task, uint64_t key)
{
    char *directory = NULL;
    if (places_directory(PLACE_STATE, "screen", &directory, NULL) < 0)
        return true;
    char *path = path_join(directory, SENT_FILE);
    int fd = -1;
    struct buf keys = {0};
    buf_append(&keys, &key, sizeof(key));
    bool first = true;
    if (lock_acquire(task, path, clock_ms() + LOCK_MS, &fd, NULL) == 0) {
        file_read_fd(fd, (SENT_KEPT + 1) * sizeof(key), &keys, NULL);
        first = !memmem(keys.data + sizeof(key), keys.length - sizeof(key), &key, sizeof(key));
        if (first)
            file_write_at(fd, keys.data, SMALLER(keys.length, SENT_KEPT * sizeof(key)), 0, NULL);
    }
    file_close(&fd);
    buf_free(&keys);
    free(path);
    free(directory);
    return first;
}

static void send_notice(struct task *task, struct display *display, char *text)
{
    const char *command = display->config.notify_command;
    if (!command) {
        if (run_script(task, NOTIFIER, text, NULL) < 0 && display->tty.entered) {
            tty_notify(&display->tty, text);
            display_ring(display);
            display_redraw(display);
        }
        return;
    }
    bool places_it = strstr(command, "$1") || strstr(command, "$@") || strstr(command, "${1");
    char *script = mem_format("%s%s", command, places_it ? "" : " \"$1\"");
    struct error error;
    if (run_script(task, script, text, &error) < 0 && !task_is_cancelled(task))
        messages_show(display, "notify_command failed: %s", error.text);
    free(script);
}

static void notify(struct task *task, void *argument)
{
    struct errand *errand = argument;
    if (claim(task, errand->key))
        send_notice(task, errand->display, errand->text);
    free(errand->text);
    free(errand);
}

static void open_url(struct task *task, void *argument)
{
    struct errand *errand = argument;
    if (run_script(task, OPENER, errand->text, NULL) < 0)
        messages_show(errand->display,
                      "found no browser: install xdg-open, set BROWSER, or copy it");
    free(errand->text);
    free(errand);
}

void desktop_notify(struct display *display, uint64_t key, const char *text)
{
    struct errand *errand = MEM_NEW(struct errand);
    /* It must not pass for an option. */
    *errand = (struct errand){display, key, mem_format("%s%s", *text == '-' ? " " : "", text)};
    task_group_spawn(display->errands, notify, errand);
}

void desktop_open(struct display *display, const char *url)
{
    struct errand *errand = MEM_NEW(struct errand);
    *errand = (struct errand){.display = display, .text = mem_string(url)};
    task_group_spawn(display->errands, open_url, errand);
}
