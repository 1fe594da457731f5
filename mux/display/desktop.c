#include "mux/display/desktop.h"

#include "client/terminals/notice.h"
#include "core/task/process.h"
#include "mux/display/display.h"

/* In the background, since the opener may become the browser. */
#define OPENER                                                                                     \
    "set -f; b=${BROWSER%%:*}; b=${b%\\%s}; set -- ${b:-xdg-open} \"$1\"; "                        \
    "command -v \"$1\" || exit 127; \"$@\" >/dev/null 2>&1 &"

enum { RUN_MS = 30000 };

struct launch {
    struct display *display;
    const struct client *client;
    uint64_t key;
    char *text;
};

static void notify(struct task *task, void *argument)
{
    struct launch *launch = argument;
    struct display *display = launch->display;
    struct error error;
    const bool sends = notice_claim(task, launch->key) && launch->text;
    const int result = sends ? notice_send(task, launch->client, launch->text, &error) : 0;
    if (result == -ENOTSUP && display->tty.entered) {
        tty_notify(&display->tty, launch->text);
        display_ring(display);
        display_redraw(display);
    } else if (result < 0 && result != -ENOTSUP && !task_is_cancelled(task)) {
        messages_show(display, "%s", error.text);
    }
    free(launch->text);
    free(launch);
}

static void open_url(struct task *task, void *argument)
{
    struct launch *launch = argument;
    char *const script = OPENER;
    char *const argv[] = {"sh", "-c", script, "easel", launch->text, NULL};
    struct process_output output;
    if (process_run(task, argv, clock_ms() + RUN_MS, &output, NULL) < 0 || output.status != 0)
        messages_show(launch->display,
                      "found no browser: install xdg-open, set BROWSER, or copy it");
    process_output_free(&output);
    free(launch->text);
    free(launch);
}

void desktop_notify(struct display *display, const struct client *client, uint64_t key,
                    const char *text)
{
    struct launch *launch = MEM_NEW(struct launch);
    *launch = (struct launch){display, client, key, mem_string(text)};
    task_group_spawn(display->launches, notify, launch);
}

void desktop_open(struct display *display, const char *url)
{
    struct launch *launch = MEM_NEW(struct launch);
    *launch = (struct launch){.display = display, .text = mem_string(url)};
    task_group_spawn(display->launches, open_url, launch);
}
