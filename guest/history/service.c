#include "guest/history/service.h"

#include "core/base/file.h"
#include "core/base/path.h"
#include "core/files/operation.h"
#include "core/link/records.h"
#include "guest/history/ledger.h"
#include "guest/history_ipc/ipc.h"
#include "guest/work.h"

#include <sys/stat.h>

enum { SIGN_OF_LIFE_MS = 1000, START_ATTEMPTS = 20, RETRY_MS = 50 };

/* With no recorder to let its steps expire, a history goes when the newest would have. */
static void expire_unused(void *argument)
{
    const struct guest *guest = argument;
    char *folder = ipc_folder(guest->store, guest->root);
    char *ledger = path_join(folder, LEDGER_NAME);
    struct stat status;
    if (stat(ledger, &status) == 0 &&
        clock_wall_ms() / 1000 - status.st_mtime > FILE_KEPT_DAYS * INT64_C(86400))
        file_remove_tree(folder, NULL);
    free(ledger);
    free(folder);
}

int history_serve_switch(struct task *task, struct guest *guest, struct channel *channel,
                         const struct buf *opening, struct error *error)
{
    (void)channel;
    struct unpack in = unpack_start(opening->data, opening->length);
    const bool is_on = unpack_at_most(&in, 1);
    if (!unpack_done(&in))
        return error_set(error, EINVAL, "a request for the history is malformed");
    struct ipc ipc;
    if (ipc_open(task_loop(task), guest->store, guest->root, is_on ? IPC_START : IPC_IF_RUNNING,
                 &ipc) == 0 &&
        !is_on) {
        pack_number(&ipc.draft, IPC_STOP);
        ipc_put(&ipc);
        ipc_flush(task, &ipc, CLOCK_NEVER);
    } else if (!is_on && guest->store) {
        task_offload(task, expire_unused, guest);
    }
    ipc_close(&ipc);
    return 0;
}

/* Another link may be starting it, or the last one may be leaving: hence the retries. */
static int reach(struct task *task, const struct guest *guest, struct ipc *ipc, struct error *error)
{
    for (int attempt = 0; guest->store && attempt < START_ATTEMPTS; attempt++) {
        if (ipc_open(task_loop(task), guest->store, guest->root, IPC_START, ipc) == 0)
            return 0;
        task_sleep(task, RETRY_MS);
    }
    return error_set(error, EIO,
                     "the history cannot be kept: it needs room for a folder outside the root, in "
                     "the home, /var/tmp or /tmp");
}

static int pass_request(struct task *task, struct records *records, struct ipc *ipc,
                        struct error *error)
{
    pack_number(&ipc->draft, IPC_ASK);
    ipc_put(ipc);
    struct unpack record;
    int result = 0;
    while ((result = records_next(task, records, &record, error)) == 0) {
        buf_append(&ipc->draft, record.at, record.left);
        ipc_put(ipc);
        if (!records_has_more(records) && ipc_flush(task, ipc, CLOCK_NEVER) < 0)
            return 0;
    }
    return result == -EPIPE ? 0 : result;
}

static int pass_reply(struct task *task, struct guest *guest, struct records *records,
                      struct ipc *ipc, struct error *error)
{
    int result = 0;
    for (uint64_t tag = TIMELINE_WAIT; result == 0 && tag > TIMELINE_FAILURE;) {
        struct unpack record = {0};
        result = ipc_receive(task, ipc, clock_ms() + SIGN_OF_LIFE_MS, &record);
        work_note(guest->work);
        if (result == -ETIMEDOUT)
            pack_number(&records->draft, TIMELINE_WAIT);
        else if (result < 0)
            return error_set(error, ENOTCONN, "the recorder was ended meanwhile");
        else
            buf_append(&records->draft, record.at, record.left);
        tag = result == 0 ? unpack_number(&record) : TIMELINE_WAIT;
        result = records_put(task, records, error);
        if (result == 0 && tag <= TIMELINE_WAIT)
            result = records_flush(task, records, error);
    }
    return result;
}

int history_serve(struct task *task, struct guest *guest, struct channel *channel,
                  const struct buf *opening, struct error *error)
{
    (void)opening;
    struct records records = {.channel = channel, .timeout_ms = CLOCK_NEVER};
    struct ipc ipc = {0};
    int result = reach(task, guest, &ipc, error);
    if (result == 0)
        result = pass_request(task, &records, &ipc, error);
    if (result == 0)
        result = pass_reply(task, guest, &records, &ipc, error);
    ipc_close(&ipc);
    /* The next one finishes an undo that it has left half done. */
    if (result == -ENOTCONN && task_sleep(task, RETRY_MS) == 0)
        reach(task, guest, &ipc, NULL);
    ipc_close(&ipc);
    records_free(&records);
    return result;
}
