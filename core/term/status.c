#include "core/term/status.h"

#include "core/base/text.h"

#include <string.h>
#include <strings.h>

struct term_status *term_list_find(const struct term_list *list, uint64_t id)
{
    for (size_t i = 0; i < list->count; i++) {
        if (list->items[i].id == id)
            return &list->items[i];
    }
    return NULL;
}

const char *term_activity_name(enum term_activity activity)
{
    static const char *const names[] = {
        [TERM_IDLE] = "idle",
        [TERM_WORKING] = "working",
        [TERM_WAITING] = "waiting",
        [TERM_EXITED] = "exited",
    };
    return names[activity];
}

const char *term_state_name(enum term_state state)
{
    static const char *const names[] = {
        [TERM_STATE_IDLE] = "idle",       [TERM_STATE_WORKING] = "working",
        [TERM_STATE_BLOCKED] = "blocked", [TERM_STATE_DONE] = "done",
        [TERM_STATE_ERROR] = "error",     [TERM_STATE_UNKNOWN] = "unknown",
    };
    return names[state];
}

const char *term_status_word(const struct term_status *status)
{
    const bool says_more = status->state == TERM_STATE_UNKNOWN ||
                           (status->activity == TERM_WAITING && status->source != TERM_SOURCE_BELL);
    return says_more ? term_state_name(status->state) : term_activity_name(status->activity);
}

bool term_state_parse(const char *name, enum term_state *state)
{
    for (enum term_state each = TERM_STATE_IDLE; each < TERM_STATE_UNKNOWN; each++) {
        if (strcasecmp(name, term_state_name(each)) == 0) {
            *state = each;
            return true;
        }
    }
    return false;
}

bool term_status_in_turn(const struct term_status *status)
{
    return status->source >= TERM_SOURCE_RULE &&
           (status->state == TERM_STATE_WORKING || status->state == TERM_STATE_BLOCKED);
}

void term_status_freeze(struct term_status *status)
{
    if (status->state != TERM_STATE_WORKING)
        return;
    /* A shell that has just printed its prompt is not at anything. */
    status->state =
        status->at_prompt && !term_status_in_turn(status) ? TERM_STATE_IDLE : TERM_STATE_UNKNOWN;
    status->activity = TERM_IDLE;
}

bool term_name_is_valid(const char *name)
{
    size_t length = strlen(name);
    return length > 0 && length <= TERM_NAME_MAX && text_is_printable(name, length) &&
           !strpbrk(name, ":/ ");
}
