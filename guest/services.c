#include "core/link/services.h"
#include "core/base/text.h"
#include "core/files/messages.h"
#include "core/history/timeline.h"
#include "core/link/session.h"
#include "guest/exec/exec.h"
#include "guest/files/services.h"
#include "guest/forward.h"
#include "guest/history/service.h"
#include "guest/listeners.h"
#include "guest/service.h"
#include "guest/terminals/service.h"
#include "guest/uploads.h"
#include "guest/watch/watch.h"

static const struct {
    const char *name;
    service_fn *serve;
} services[] = {
    {SERVICE_EXEC, exec_serve},
    {SERVICE_SIGNAL, exec_serve_signal},
    {SERVICE_FORWARD, forward_serve},
    {SERVICE_PORTS, listeners_serve},
    {SERVICE_UPLOAD, uploads_serve},
    {SERVICE_TERMINALS, terminals_serve},
    {SERVICE_WATCH, watch_serve},
    {SERVICE_HOLD, watch_serve_hold},
    {SERVICE_HISTORY, history_serve},
    {SERVICE_HISTORY_SWITCH, history_serve_switch},
    {SERVICE_FILES_LIST, files_serve_list},
    {SERVICE_FILES_FETCH, files_serve_fetch},
    {SERVICE_FILES_READ, files_serve_read},
    {SERVICE_FILES_HASHES, files_serve_hashes},
    {SERVICE_FILES_STAGE, files_serve_stage},
    {SERVICE_FILES_APPLY, files_serve_apply},
    {SERVICE_FILES_APPLY_FIRST, files_serve_apply},
    {SERVICE_FILES_LOCK, files_serve_lock},
    {SERVICE_FILES_KEPT, files_serve_kept},
    {SERVICE_FILES_DROP, files_serve_drop},
    {SERVICE_FILES_EVENTS, files_serve_events},
};

static int dispatch(struct task *task, struct guest *guest, struct channel *channel,
                    const struct buf *opening, struct error *error)
{
    const char *name = session_channel_service(channel);
    for (size_t i = 0; i < COUNT_OF(services); i++) {
        if (text_equals(name, services[i].name))
            return services[i].serve(task, guest, channel, opening, error);
    }
    return error_set(error, ENOSYS, "the guest has no service '%s'; it may be an older one", name);
}

void services_serve(struct task *task, struct guest *guest, struct channel *channel)
{
    struct buf opening = {0};
    struct error error = {0};
    int result = channel_receive(task, channel, &opening, CLOCK_NEVER, &error);
    if (result == 0)
        result = dispatch(task, guest, channel, &opening, &error);
    channel_fail(channel, result, result < 0 ? error.text : "");
    buf_free(&opening);
}
