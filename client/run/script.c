#include "client/run/script.h"

#include "client/run/run.h"
#include "core/base/file.h"
#include "core/base/text.h"
#include "core/task/io.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { LINE_LIMIT = 4096, QUOTE_SIZE = 400 };

struct listener {
    struct io *output;
    client_speaker *speaker;
    char last_line[QUOTE_SIZE];
};

static void take_line(struct listener *listener, struct buf *pending, size_t length)
{
    char *line = mem_copy(pending->data, length);
    buf_consume(pending, length);
    const char *words = text_trim(line);
    if (*words)
        text_shorten(listener->last_line, sizeof listener->last_line, words);
    if (*words && listener->speaker)
        listener->speaker(NULL, line);
    free(line);
}

static void listen_to(struct task *task, void *argument)
{
    struct listener *listener = argument;
    struct buf pending = {0};
    while (io_read(task, listener->output, &pending, LINE_LIMIT, CLOCK_NEVER, NULL) == 0) {
        for (size_t length; (length = strcspn(buf_text(&pending), "\r\n")) < pending.length;)
            take_line(listener, &pending, length + 1);
        if (pending.length >= LINE_LIMIT)
            take_line(listener, &pending, pending.length);
    }
    if (pending.length > 0)
        take_line(listener, &pending, pending.length);
    buf_free(&pending);
}

static int run(struct task *task, struct sandbox *sandbox, const char *script,
               const char *const *arguments, client_speaker *speaker, struct error *error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return error_errno(error, "cannot make a pipe");
    struct listener listener = {.output = io_adopt(task_loop(task), ends[0]), .speaker = speaker};
    struct task_group *listening = task_group_new(task_loop(task));
    task_group_spawn(listening, listen_to, &listener);
    struct strings words = {0};
    strings_add_all(&words, (char *const[]){"/bin/sh", "-c", (char *)script, "sh", NULL});
    strings_add_all(&words, (char *const *)arguments);
    int streams[] = {open("/dev/null", O_RDONLY | O_CLOEXEC), ends[1], ends[1]};
    const struct run_request request = {.arguments = &words,
                                        .variables = &(struct strings){0},
                                        .directory = "",
                                        .streams = streams};
    int status = 0;
    int result = run_command(task, sandbox, &request, &status, error);
    file_close(&streams[0]);
    close(ends[1]);
    task_group_wait(task, listening, 0, CLOCK_NEVER);
    task_group_close(task, listening);
    io_close(listener.output);
    strings_free(&words);
    if (task_is_cancelled(task))
        return error_set(error, ECANCELED, "interrupted");
    if (result == 0 && status != 0)
        result = *listener.last_line && !speaker
                     ? error_set(error, EIO, "%s", listener.last_line)
                     : error_set(error, EIO, "it ended with status %d", status);
    return result;
}

int script_run(struct task *task, struct sandbox *sandbox, const char *script,
               const char *const *arguments, struct error *error)
{
    return run(task, sandbox, script, arguments, NULL, error);
}

int script_run_aloud(struct task *task, struct sandbox *sandbox, const char *script,
                     client_speaker *speaker, struct error *error)
{
    return run(task, sandbox, script, NULL, speaker, error);
}
