/* Telling the recorder whose the changes are. Nothing here fails, or waits for it for long. */
#pragma once

#include "core/files/operation.h"
#include "guest/history/contact.h"
#include "guest/service.h"

/* For one batch of the user's operations. */
struct informant {
    struct contact contact;
    size_t unanswered;
    bool is_late; /* so it is not waited for again */
    bool has_claim;
};

void informant_open(struct task *task, const struct guest *guest, struct informant *informant);
/* What happens to the operation's paths between these two is the user's doing. */
void informant_claim(struct task *task, struct informant *informant,
                     const struct file_operation *operation);
void informant_release(struct task *task, struct informant *informant);
void informant_close(struct task *task, struct informant *informant);

/* The history gives way, if that helps a write of so many bytes. */
void informant_ask_for_room(struct task *task, const struct guest *guest, uint64_t bytes);

struct informant_turn;

/* `began` is by clock_ms. A task of `group` tells of the turn. */
NEVER_NULL struct informant_turn *informant_begin_turn(struct task_group *group, const char *root,
                                                       const char *terminal, int64_t began);
/* Frees it. */
void informant_end_turn(struct informant_turn *turn);
