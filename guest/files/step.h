/* One operation of a batch, while it runs. */
#pragma once

#include "core/files/operation.h"
#include "guest/service.h"

struct body;

struct step {
    struct guest *guest;
    int root;
    const struct file_operation *operation;
    const char *name;         /* of what it keeps, and part of the name of what it assembles */
    struct body *body;        /* of a FILE_PUT */
    struct file_entry before; /* what a rename, link, chmod or touch found */
    struct file_result result;
};

/* Does what core/files/operation.h says, and fills in the result. */
void step_run(struct task *task, struct step *step);
/* A name beside the step's path that is this step's alone. */
char *step_temporary_path(const struct step *step);
/* Makes the missing directories above `path`; 0 or a negative errno. */
int step_make_parents(int root, const char *path);
