#include "client/files/guest/old_guest.h"

#include "client/files/script/script.h"
#include "core/base/file.h"
#include "core/base/random.h"
#include "core/base/text.h"
#include "core/link/services.h"

#include <string.h>

enum {
    ARGUMENT_SIZE = 64 * 1024, /* Linux takes twice that in one */
    OUTPUT_MAX = 1 << 20,
    SCRIPT_EXTRA_MS = 30000,
};

/* $0 is the root, the other arguments joined are the script, and the input is the bodies. */
static const char preamble[] =
    "PATH=/usr/local/bin:/usr/bin:/bin:$PATH LC_ALL=C TZ=UTC0; export LC_ALL TZ; unset CDPATH\n"
    "root=$0; IFS=; script=\"$*\"; unset IFS; umask 077\n"
    "for store in \"$HOME/.local/state/easel\" /var/tmp/easel-$(id -u) /tmp/easel-$(id -u); do\n"
    "  case $store/ in \"$root\"/*) continue ;; esac\n"
    "  mkdir -p \"$store/transit\" 2>/dev/null && [ -O \"$store\" ] && [ ! -h \"$store\" ] && "
    "break\n"
    "done\n"
    "staged=$store/transit/$$\n"
    "cat >\"$staged\" || { rm -f \"$staged\"; unstored=28; cat >/dev/null; }\n"
    "eval \"$script\"\n";

struct running {
    struct guest_files *files;
    const struct access *access;
};

static int64_t timeout_of(const struct running *running)
{
    return sandbox_settings(running->files->sandbox)->timeout_ms;
}

static int start_shell(struct task *task, const struct running *running, const char *lines,
                       struct channel **channel, struct error *error)
{
    const size_t length = strlen(lines);
    const char *const leading[] = {"sh", "-c", preamble,
                                   sandbox_settings(running->files->sandbox)->root};
    struct buf opening = {0};
    pack_number(&opening, random_u64());
    pack_number(&opening, 0);
    pack_number(&opening, (uint64_t)timeout_of(running));
    pack_text(&opening, "/");
    pack_number(&opening, COUNT_OF(leading) + (length + ARGUMENT_SIZE - 1) / ARGUMENT_SIZE);
    for (size_t i = 0; i < COUNT_OF(leading); i++)
        pack_text(&opening, leading[i]);
    for (size_t at = 0; at < length; at += ARGUMENT_SIZE)
        pack_bytes(&opening, lines + at, SMALLER(length - at, (size_t)ARGUMENT_SIZE));
    pack_number(&opening, 0);
    const int result = link_open(task, running->files->link, running->access, SERVICE_EXEC,
                                 WIRE_BULK, &opening, channel, error);
    buf_free(&opening);
    return result;
}

/* A shell that has ended already has left a reason to be read. */
static int feed(struct task *task, const struct running *running, struct channel *channel,
                const struct body_source *bodies, struct error *error)
{
    uint8_t *piece = mem_resize(NULL, MESSAGE_PIECE_SIZE, 1);
    int result = 0;
    for (uint64_t at = 0; result == 0 && at < bodies->size && !channel_has_ended(channel);
         at += MESSAGE_PIECE_SIZE) {
        const size_t length = SMALLER(bodies->size - at, (uint64_t)MESSAGE_PIECE_SIZE);
        if (bodies->bytes)
            memcpy(piece, (const uint8_t *)bodies->bytes + at, length);
        else
            result = file_read_at(bodies->fd, piece, length, (int64_t)at, error);
        if (result == 0)
            result =
                channel_send(task, channel, piece, length, clock_ms() + timeout_of(running), error);
    }
    free(piece);
    if (result == 0)
        channel_finish(channel);
    return channel_has_ended(channel) ? 0 : result;
}

static int collect(struct task *task, const struct running *running, struct channel *channel,
                   struct buf *out, struct error *error)
{
    const int64_t deadline = clock_ms() + timeout_of(running) + SCRIPT_EXTRA_MS;
    struct buf message = {0};
    struct buf errors = {0};
    int result = 0;
    int kind = EXEC_STARTED;
    for (size_t total = 0; result == 0 && kind < EXEC_EXITED; total += message.length + 1) {
        result = total > OUTPUT_MAX ? error_set(error, EPROTO, "its shell says too much")
                                    : channel_receive(task, channel, &message, deadline, error);
        kind = result == 0 && message.length > 0 ? message.data[0] : EXEC_STARTED;
        if (kind == EXEC_STDOUT || kind == EXEC_STDERR)
            buf_append(kind == EXEC_STDOUT ? out : &errors, message.data + 1, message.length - 1);
    }
    if (result == 0 && (message.length != 2 || message.data[1] != 0))
        result = error_set(error, EIO, "%.200s", text_trim(buf_text(&errors)));
    buf_free(&errors);
    buf_free(&message);
    return result;
}

static int run(struct task *task, void *context, const struct body_source *bodies,
               const char *lines, struct buf *out, struct error *error)
{
    const struct running *running = context;
    struct channel *channel = NULL;
    int result = start_shell(task, running, lines, &channel, error);
    if (result < 0)
        return result;
    channel_set_outage_limit(channel, 0);
    result = feed(task, running, channel, bodies, error);
    if (result == 0)
        result = collect(task, running, channel, out, error);
    channel_close(channel);
    if (result < 0 && result != -ECANCELED && link_state(running->files->link) == LINK_UP)
        error_prefix(error, result, "update its easel-gateway, which needs sh to save files");
    return result < 0 ? exchange_explain(running->files, result, error) : 0;
}

int old_guest_apply(struct task *task, struct guest_files *files, const struct access *access,
                    struct files_batch *batch, struct error *error)
{
    const struct script_runner runner = {
        .run = run,
        .context = &(struct running){files, access},
        .title = sandbox_title(files->sandbox),
        .size_max = INT64_MAX,
    };
    return script_apply(task, &runner, batch, error);
}
