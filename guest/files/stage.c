#include "guest/files/stage.h"

#include "core/base/file.h"
#include "core/base/path.h"
#include "guest/files/call.h"
#include "guest/files/services.h"

#include <unistd.h>

char *stage_make(const struct guest *guest)
{
    char *parent = call_store_folder(guest, "stage-1");
    file_remove_abandoned(parent);
    char *folder = mem_format("%s/%d-XXXXXX", parent, (int)getpid());
    free(parent);
    if (mkdtemp(folder))
        return folder;
    free(folder);
    return NULL;
}

void stage_remove(char *folder)
{
    if (folder)
        file_remove_tree(folder, NULL);
    free(folder);
}

static int lend(struct task *task, struct call *call, struct error *error)
{
    char *folder = stage_make(call->guest);
    if (!folder)
        return error_set(error, ENOSPC, "cannot make a folder for uploads");
    pack_text(&call->records.draft, folder);
    records_post(&call->records);
    records_post_rest(&call->records);
    channel_await_end(task, call->records.channel, CLOCK_NEVER);
    stage_remove(folder);
    return 0;
}

int files_serve_stage(struct task *task, struct guest *guest, struct channel *channel,
                      const struct buf *opening, struct error *error)
{
    (void)opening;
    return call_run(task, guest, channel, lend, error);
}
