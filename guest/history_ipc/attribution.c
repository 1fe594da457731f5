#include "guest/history_ipc/attribution.h"

#include "core/files/messages.h"
#include "core/link/records.h"
#include "guest/folders.h"

enum { TIMEOUT_MS = 1000, RETRY_MS = 50, RETRY_MAX_MS = 60000 };

/* Taking the answers that have come keeps the recorder from blocking on them. */
static void await_answers(struct task *task, struct attribution *attribution, int64_t deadline)
{
    struct unpack answer;
    while (attribution->ipc.io && attribution->unanswered > 0 &&
           ipc_receive(task, &attribution->ipc, attribution->is_late ? 0 : deadline, &answer) == 0)
        attribution->unanswered--;
    attribution->is_late = attribution->unanswered > 0;
}

static void tell(struct task *task, struct attribution *attribution)
{
    ipc_put(&attribution->ipc);
    attribution->unanswered++;
    if (ipc_flush(task, &attribution->ipc, clock_ms() + TIMEOUT_MS) < 0)
        ipc_close(&attribution->ipc);
}

void attribution_open(struct task *task, const struct guest *guest, struct attribution *attribution)
{
    *attribution = (struct attribution){0};
    ipc_open(task_loop(task), guest->store, guest->root, IPC_REVIVE, &attribution->ipc);
}

static bool is_removal(const struct file_operation *operation)
{
    return operation->kind == FILE_UNLINK || operation->kind == FILE_RMDIR;
}

/* Returns how many it has added. */
static size_t add_next_removals(struct buf *note, struct unpack unread)
{
    size_t count = 0;
    struct unpack record;
    for (bool is_run = true;
         is_run && count < IPC_CLAIM_PATHS - 1 && records_take(&unread, &record); count += is_run) {
        struct file_operation next = message_unpack_operation(&record);
        is_run = unpack_done(&record) && is_removal(&next);
        if (is_run)
            pack_text(note, next.path);
        message_free_operation(&next);
    }
    return count;
}

void attribution_claim(struct task *task, struct attribution *attribution,
                       const struct file_operation *operation, struct unpack unread)
{
    const enum file_operation_kind kind = operation->kind;
    if (!attribution->ipc.io || attribution->claimed > 0 || kind == FILE_TOUCH ||
        kind == FILE_COMPARE || kind == FILE_WITHDRAW)
        return;
    const int64_t deadline = clock_ms() + (attribution->is_late ? -1 : TIMEOUT_MS);
    struct buf *note = &attribution->ipc.draft;
    pack_number(note, IPC_CLAIM);
    pack_signed(note, deadline);
    pack_number(note, is_removal(operation) ? IPC_CLAIM_REMOVAL
                      : kind == FILE_RENAME ? IPC_CLAIM_DEEP
                                            : IPC_CLAIM_CHANGE);
    pack_text(note, operation->path);
    if (kind == FILE_RENAME)
        pack_text(note, operation->other);
    attribution->claimed = 1 + (is_removal(operation) ? add_next_removals(note, unread) : 0);
    tell(task, attribution);
    await_answers(task, attribution, deadline);
}

void attribution_release(struct task *task, struct attribution *attribution)
{
    if (!attribution->ipc.io || attribution->claimed == 0 || --attribution->claimed > 0)
        return;
    pack_number(&attribution->ipc.draft, IPC_RELEASE);
    tell(task, attribution);
}

void attribution_close(struct task *task, struct attribution *attribution)
{
    attribution->claimed = SMALLER(attribution->claimed, (size_t)1);
    attribution_release(task, attribution);
    await_answers(task, attribution, clock_ms() + TIMEOUT_MS);
    ipc_close(&attribution->ipc);
}

void attribution_ask_for_space(struct task *task, const struct guest *guest, uint64_t bytes)
{
    struct attribution attribution;
    attribution_open(task, guest, &attribution);
    if (attribution.ipc.io) {
        pack_number(&attribution.ipc.draft, IPC_SPACE);
        pack_number(&attribution.ipc.draft, bytes);
        tell(task, &attribution);
    }
    attribution_close(task, &attribution);
}

/* Whichever ends last frees it: the turn or its task. */
struct attribution_turn {
    struct task *task; /* NULL once that has ended */
    bool is_over;
    char *root;
    char *terminal;
    int64_t began;
};

static void free_turn(struct attribution_turn *turn)
{
    free(turn->root);
    free(turn->terminal);
    free(turn);
}

/* A turn can be over before this task has run, and is told all the same. */
static void hold_turn(struct task *task, void *argument)
{
    struct attribution_turn *turn = argument;
    char *store = folders_store(turn->root);
    int result = 0;
    int64_t pause = RETRY_MS;
    do {
        struct ipc ipc;
        result = ipc_open(task_loop(task), store, turn->root, IPC_REVIVE, &ipc);
        if (result == 0) {
            pack_number(&ipc.draft, IPC_TURN);
            pack_text(&ipc.draft, turn->terminal);
            pack_signed(&ipc.draft, turn->began);
            ipc_put(&ipc);
            task_shield(task);
            ipc_flush(task, &ipc, clock_ms() + TIMEOUT_MS);
            task_unshield(task);
            ipc_receive(task, &ipc, CLOCK_NEVER, &(struct unpack){0});
        }
        ipc_close(&ipc);
        pause = SMALLER(2 * pause, RETRY_MAX_MS);
    } while (task_sleep_until(task, result == 0 ? clock_ms() + pause : CLOCK_NEVER) == 0);
    free(store);
    turn->task = NULL;
    if (turn->is_over)
        free_turn(turn);
}

struct attribution_turn *attribution_begin_turn(struct task_group *group, const char *root,
                                                const char *terminal, int64_t began)
{
    struct attribution_turn *turn = MEM_NEW(struct attribution_turn);
    *turn = (struct attribution_turn){
        .root = mem_string(root), .terminal = mem_string(terminal), .began = began};
    turn->task = task_group_spawn(group, hold_turn, turn);
    return turn;
}

void attribution_end_turn(struct attribution_turn *turn)
{
    turn->is_over = true;
    if (turn->task)
        task_cancel(turn->task);
    else
        free_turn(turn);
}
