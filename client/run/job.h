/* What the two ways of running a command share. Not for use outside this folder. */
#pragma once

#include "client/run/filter.h"
#include "client/run/run.h"
#include "core/task/io.h"
#include "core/task/signals.h"

enum { JOB_SIGNALLED = 128 }; /* plus the signal's number is a status */

struct job_stream {
    struct io *io;
    bool is_terminal;
    struct filter filter;
};

struct job {
    struct sandbox *sandbox;
    const struct access *access;
    const struct run_request *request;
    int input;
    struct job_stream *output;
    struct job_stream *errors;
    int status;
};

/* Passing this process's signals on to the command. */
struct job_signals {
    struct signals *caught;
    bool (*send)(struct task *task, void *context, int number);
    void *context;
    struct task_group *receiving; /* cancelled when one cannot be sent, so Ctrl-C always works */
    int unsent;                   /* that signal, or 0 */
};

NEVER_NULL struct signals *job_catch_signals(uv_loop_t *loop);
/* Its argument is a struct job_signals. */
task_function job_pass_signals;
/* When the command's time is up, if it starts now. */
int64_t job_deadline(const struct job *job);
/* Writes to one of our streams. With nobody reading that it sets the status, and gives EPIPE. */
int job_write(struct task *task, struct job *job, struct job_stream *stream, const void *bytes,
              size_t length, int64_t deadline, struct error *error);

/* Each returns EPIPE, with the status set, where it ended without the command's own. */

/* ENOTSUP, with nothing run, where there is no guest. */
int job_run_on_link(struct task *task, struct job *job, struct error *error);
int job_run_on_stream(struct task *task, struct job *job, struct error *error);
