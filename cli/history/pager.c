#include "cli/history/pager.h"

#include "core/task/io.h"
#include "core/task/process.h"
#include "core/task/signals.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#define PAGER_LINE                                                                                 \
    "export LESS=\"${LESS-FX} -R\"; [ \"${PAGER+set}\" ] || PAGER=$(command -v less); "            \
    "eval \"${PAGER:-cat}\""

struct pager {
    struct io *out;
    struct process *process;
    struct signals *ignored; /* the keyboard's signals are the pager's */
};

struct pager *pager_new(void)
{
    return MEM_NEW(struct pager);
}

static int start(struct task *task, struct pager *pager, struct error *error)
{
    uv_loop_t *loop = task_loop(task);
    if (!isatty(STDOUT_FILENO)) {
        pager->out = io_borrow(loop, STDOUT_FILENO);
        return 0;
    }
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return error_errno(error, "cannot start the pager");
    const struct process_options options = {
        .argv = (char *[]){"sh", "-c", PAGER_LINE, NULL},
        .streams = {ends[0], STDOUT_FILENO, STDERR_FILENO},
    };
    pager->out = io_adopt(loop, ends[1]);
    pager->ignored = signals_open(loop, (int[]){SIGINT, SIGQUIT, 0});
    const int result = process_start(loop, &options, &pager->process, error);
    close(ends[0]);
    return result;
}

int pager_write(struct task *task, struct pager *pager, const struct buf *text, struct error *error)
{
    if (text->length == 0)
        return 0;
    const int result = pager->out ? 0 : start(task, pager, error);
    return result < 0 ? result
                      : io_write(task, pager->out, text->data, text->length, CLOCK_NEVER, error);
}

void pager_close(struct task *task, struct pager *pager)
{
    io_close(pager->out);
    if (pager->process)
        process_wait(task, pager->process, CLOCK_NEVER, &(int){0});
    process_close(task, pager->process);
    if (pager->ignored)
        signals_close(pager->ignored);
    free(pager);
}
