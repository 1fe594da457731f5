#include "mux/display/shell_line.h"

#include "core/base/file.h"
#include "core/base/places.h"
#include "core/base/text.h"
#include "core/task/io.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define SHELL_SYNTAX " \t\n;&|()`'\"<>{}#"

enum { OUTPUT_MAX = 64 * 1024, LOOK_MS = 100 };

void shell_line_free(struct shell_line *line)
{
    free(line->text);
    strings_free(&line->variables);
}

int shell_line_check(const char *text, struct error *error)
{
    int result = 0;
    while (result == 0 && *(text += strspn(text, SHELL_SYNTAX))) {
        char *word = mem_copy(text, strcspn(text, SHELL_SYNTAX));
        if (strstr(word, "/plugins/") || text_ends_with(word, ".tmux") ||
            text_ends_with(word, "/tpm"))
            result = error_set(error, ENOTSUP, "it needs a plug-in");
        else if (text_equals(word, "tmux") || text_ends_with(word, "bin/tmux"))
            result = error_set(error, ENOTSUP, "it calls tmux itself");
        text += strlen(word);
        free(word);
    }
    return result;
}

int shell_line_start(uv_loop_t *loop, const struct shell_line *line, int input, int output,
                     struct process **process, struct error *error)
{
    struct strings environment = {0};
    strings_add_all(&environment, environ);
    for (size_t i = 0; i < line->variables.count; i++)
        strings_set_variable(&environment, mem_string(line->variables.items[i]));
    strings_set_variable(&environment, mem_format("PWD=%s", places_home()));
    /* A script that calls tmux after all must not reach the user's real one. */
    strings_set_variable(&environment, mem_string("TMUX=/dev/null,0,0"));
    const struct process_options options = {
        .argv = (char *[]){"/bin/sh", "-c", line->text, NULL},
        .environment = environment.items,
        .directory = places_home(),
        .streams = {input, output, -1},
        .own_session = true,
    };
    const int result = process_start(loop, &options, process, error);
    strings_free(&environment);
    return result;
}

/* A program that it leaves behind may hold the pipe open for good. */
static int await_exit(struct task *task, struct process *process, struct io *pipe, int64_t deadline,
                      struct buf *output)
{
    int status = 0;
    int result = 0;
    while (result == 0 && clock_ms() < deadline) {
        result = io_read(task, pipe, output, OUTPUT_MAX, clock_ms() + LOOK_MS, NULL);
        buf_truncate(output, SMALLER(output->length, OUTPUT_MAX));
        if (result == -ETIMEDOUT && process_wait(task, process, 0, &status) == -ETIMEDOUT)
            result = 0;
    }
    result = process_wait(task, process, deadline, &status);
    return result < 0 ? result : status;
}

int shell_line_run(struct task *task, const struct shell_line *line, const struct buf *input,
                   int64_t deadline, struct buf *output, struct error *error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return error_errno(error, "cannot run a shell");
    struct io *pipe = io_adopt(task_loop(task), ends[0]);
    struct process *process = NULL;
    struct buf unwanted = {0};
    int source = input ? memfd_create("input", MFD_CLOEXEC) : -1;
    int result = input ? file_write_at(source, input->data, input->length, 0, error) : 0;
    if (result == 0)
        result = shell_line_start(task_loop(task), line, source, ends[1], &process, error);
    file_close(&source);
    file_close(&ends[1]);
    if (result == 0 &&
        (result = await_exit(task, process, pipe, deadline, output ? output : &unwanted)) < 0)
        result = error_set(error, -result, "'%.100s' did not end in time", line->text);
    process_close(task, process);
    io_close(pipe);
    buf_free(&unwanted);
    return result;
}
