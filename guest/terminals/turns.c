#include "guest/terminals/turns.h"

#include "core/term/detector.h"
#include "guest/history_ipc/attribution.h"

/* A program may have changed a file by the time that its word has been read here. */
enum { LAG_MS = 100 };

static void end_turn(struct turns *turns)
{
    if (!turns->present)
        return;
    attribution_end_turn(turns->present);
    turns->present = NULL;
    turns->not_before = clock_ms();
}

void turns_follow(struct turns *turns, struct task_group *group, const struct term_status *status)
{
    const bool is_in_turn = status->activity != TERM_EXITED && term_status_in_turn(status);
    /* A quick turn arrives in one piece of output, and shows only as its end. */
    const bool has_finished = status->alerts != turns->alerts && status->source >= TERM_SOURCE_RULE;
    /* Where rules know a program's questions alone, each would make a turn of a sliver of work. */
    const bool only_asks =
        status->source == TERM_SOURCE_RULE && status->state == TERM_STATE_BLOCKED;
    turns->alerts = status->alerts;
    if (!turns->present && !only_asks && (is_in_turn || has_finished)) {
        const int64_t lag = LAG_MS + (status->source == TERM_SOURCE_RULE ? DETECTOR_SCREEN_MS : 0);
        turns->present = attribution_begin_turn(group, turns->root, status->name,
                                                LARGER(turns->not_before, clock_ms() - lag));
    }
    if (!is_in_turn)
        end_turn(turns);
}

void turns_note_prompt(struct turns *turns)
{
    turns->not_before = clock_ms();
}

void turns_free(struct turns *turns)
{
    end_turn(turns);
    free(turns->root);
}
