/* The conflict or kept version that a command's operand names, wherever it is stored. */
#pragma once

#include "cli/invocation.h"
#include "fs/store/saves.h"

struct chosen {
    struct client *client;
    struct saves *saves;
    struct conflicts all;
    const struct conflict *conflict;
    int copy;   /* -1, or a file without a name that holds its content */
    char *body; /* a path to its content, after chosen_fetch */
};

/* The operand is an id, a path, or the beginning of an id. Free `chosen` whatever the result. */
int chosen_find(struct task *task, struct invocation *call, struct chosen *chosen,
                struct error *error);
int chosen_fetch(struct task *task, struct chosen *chosen, struct error *error);
/* Makes `body` the bytes of a partial conflict, end to end, and says where each part belongs. */
int chosen_join_parts(struct chosen *chosen, struct error *error);
int chosen_drop(struct task *task, struct chosen *chosen, struct error *error);
void chosen_free(struct chosen *chosen);

/* A sandbox wrote it, so on a terminal its control characters are shown and not obeyed. */
void chosen_print(const struct buf *content);
