/* One operation of a batch, while it runs. */
#pragma once

#include "core/files/operation.h"
#include "guest/files/look.h"
#include "guest/files/receipts.h"
#include "guest/service.h"

struct body;
struct openers;

struct step {
    struct guest *guest;
    int root;
    const struct file_operation *operation;
    const char *name;  /* of what it keeps, and part of the name of what it assembles */
    struct body *body; /* of a FILE_PUT or FILE_APPEND */
    struct receipts *receipts;
    struct receipt intent; /* of an earlier attempt */
    struct openers *openers;
    bool judges_symlinks;
    /* Set by step_run. The folder stays the same one if the sandbox renames it meanwhile. */
    struct place place;
    struct place temporary;   /* beside it, and this step's alone */
    struct file_entry before; /* what a rename, link, chmod or touch found */
    struct file_result result;
};

/* Does what core/files/operation.h says, and fills in the result. */
void step_run(struct task *task, struct step *step);
/* Opens the directory of `path`, making it if it is missing. A descriptor or a negative errno. */
int step_make_folder(int root, const char *path);
/* `ours`, with the bits that the sandbox has changed in a displaced regular file and we have not.
 */
uint32_t step_merge_mode(const struct step *step, const struct file_entry *theirs, uint32_t ours);
