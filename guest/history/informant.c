#include "guest/history/informant.h"

#include "guest/folders.h"

enum { PATIENCE_MS = 1000, RETRY_MS = 50, RETRY_MAX_MS = 60000 };

/* Taking the answers that have come keeps the recorder from blocking on them. */
static void await_answers(struct task *task, struct informant *informant, int64_t deadline)
{
    struct unpack answer;
    while (informant->contact.io && informant->unanswered > 0 &&
           contact_receive(task, &informant->contact, informant->is_late ? 0 : deadline, &answer) ==
               0)
        informant->unanswered--;
    informant->is_late = informant->unanswered > 0;
}

static void tell(struct task *task, struct informant *informant)
{
    contact_put(&informant->contact);
    informant->unanswered++;
    if (contact_flush(task, &informant->contact, clock_ms() + PATIENCE_MS) < 0)
        contact_close(&informant->contact);
}

void informant_open(struct task *task, const struct guest *guest, struct informant *informant)
{
    *informant = (struct informant){0};
    contact_open(task_loop(task), guest->store, guest->root, CONTACT_REVIVE, &informant->contact);
}

void informant_claim(struct task *task, struct informant *informant,
                     const struct file_operation *operation)
{
    const enum file_operation_kind kind = operation->kind;
    if (!informant->contact.io || kind == FILE_TOUCH || kind == FILE_COMPARE ||
        kind == FILE_WITHDRAW)
        return;
    const int64_t deadline = clock_ms() + (informant->is_late ? -1 : PATIENCE_MS);
    struct buf *note = &informant->contact.draft;
    pack_number(note, CONTACT_CLAIM);
    pack_signed(note, deadline);
    pack_number(note, kind == FILE_RENAME);
    pack_text(note, operation->path);
    pack_text(note, kind == FILE_RENAME ? operation->other : "");
    tell(task, informant);
    informant->has_claim = true;
    await_answers(task, informant, deadline);
}

void informant_release(struct task *task, struct informant *informant)
{
    if (!informant->contact.io || !informant->has_claim)
        return;
    informant->has_claim = false;
    pack_number(&informant->contact.draft, CONTACT_RELEASE);
    tell(task, informant);
}

void informant_close(struct task *task, struct informant *informant)
{
    await_answers(task, informant, clock_ms() + PATIENCE_MS);
    contact_close(&informant->contact);
}

void informant_ask_for_room(struct task *task, const struct guest *guest, uint64_t bytes)
{
    struct informant informant;
    informant_open(task, guest, &informant);
    if (informant.contact.io) {
        pack_number(&informant.contact.draft, CONTACT_ROOM);
        pack_number(&informant.contact.draft, bytes);
        tell(task, &informant);
    }
    informant_close(task, &informant);
}

/* Whichever ends last frees it: the turn or its task. */
struct informant_turn {
    struct task *task; /* NULL once that has ended */
    bool is_over;
    char *root;
    char *terminal;
    int64_t began;
};

static void free_turn(struct informant_turn *turn)
{
    free(turn->root);
    free(turn->terminal);
    free(turn);
}

/* A turn can be over before this task has run, and is told all the same. */
static void hold_turn(struct task *task, void *argument)
{
    struct informant_turn *turn = argument;
    char *store = folders_store(turn->root);
    int result = 0;
    int64_t pause = RETRY_MS;
    do {
        struct contact contact;
        result = contact_open(task_loop(task), store, turn->root, CONTACT_REVIVE, &contact);
        if (result == 0) {
            pack_number(&contact.draft, CONTACT_TURN);
            pack_text(&contact.draft, turn->terminal);
            pack_signed(&contact.draft, turn->began);
            contact_put(&contact);
            task_shield(task);
            contact_flush(task, &contact, clock_ms() + PATIENCE_MS);
            task_unshield(task);
            contact_receive(task, &contact, CLOCK_NEVER, &(struct unpack){0});
        }
        contact_close(&contact);
        pause = SMALLER(2 * pause, RETRY_MAX_MS);
    } while (task_sleep_until(task, result == 0 ? clock_ms() + pause : CLOCK_NEVER) == 0);
    free(store);
    turn->task = NULL;
    if (turn->is_over)
        free_turn(turn);
}

struct informant_turn *informant_begin_turn(struct task_group *group, const char *root,
                                            const char *terminal, int64_t began)
{
    struct informant_turn *turn = MEM_NEW(struct informant_turn);
    *turn = (struct informant_turn){
        .root = mem_string(root), .terminal = mem_string(terminal), .began = began};
    turn->task = task_group_spawn(group, hold_turn, turn);
    return turn;
}

void informant_end_turn(struct informant_turn *turn)
{
    turn->is_over = true;
    if (turn->task)
        task_cancel(turn->task);
    else
        free_turn(turn);
}
