/* Child processes. */
#pragma once

#include "core/base/buf.h"
#include "core/base/error.h"
#include "core/task/task.h"

struct process;

struct process_options {
    char *const *argv;        /* argv[0] is looked up on PATH */
    char *const *environment; /* NULL: ours */
    const char *directory;    /* NULL: ours */
    int streams[3];           /* its standard streams; -1 is /dev/null */
    bool own_session;         /* away from our terminal; signals then reach its whole group */
};

int process_start(uv_loop_t *loop, const struct process_options *options, struct process **process,
                  struct error *error);
/* `*status` is as a shell gives it: 128 + N after signal N. */
int process_wait(struct task *task, struct process *process, int64_t deadline, int *status);
pid_t process_id(const struct process *process);
void process_signal(struct process *process, int signal);
/* Kills it if it still runs, and frees it. NULL is allowed. */
void process_close(struct task *task, struct process *process);

struct process_output {
    int status;
    struct buf out;
    struct buf errors;
};

/*
 * Runs a program to its end in a session of its own, without input, keeping the first MiB of each
 * stream. A status other than 0 is no failure of this call. Free `output` either way.
 */
int process_run(struct task *task, char *const *argv, int64_t deadline,
                struct process_output *output, struct error *error);
void process_output_free(struct process_output *output);
