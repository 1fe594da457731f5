#include "client/sandbox/internal.h"

void shared_job_start(struct client *client, struct shared_job *job, task_function *function,
                      void *argument)
{
    if (!job->running)
        task_group_spawn(client->background, function, argument);
    job->running = true;
}

void shared_job_end(struct shared_job *job, int result, const struct error *error)
{
    job->failure = *error;
    job->failure.code = result;
    job->running = false;
    job->ended_at = clock_ms();
    condition_signal(&job->ended);
}

int shared_job_await(struct task *task, struct shared_job *job, struct error *error)
{
    if (job->running && condition_wait(task, &job->ended, CLOCK_NEVER) < 0)
        return error_set(error, ECANCELED, "interrupted");
    return job->failure.code < 0 ? error_from(error, &job->failure) : 0;
}
