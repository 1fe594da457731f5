/* Taking a name away from whatever has it, after keeping a version that the user has not seen. */
#pragma once

#include "guest/files/step.h"

#include <sys/stat.h>

struct displacement {
    int successor; /* the regular file that takes its place, or -1 */
    /*
     * Makes the change, in one system call if it can; 0 or a negative errno. `old` is NULL if the
     * name was free, and then EEXIST means that it no longer is.
     */
    int (*commit)(const struct step *step, const struct stat *old, void *context);
    void *context;
};

/* Both set `step->result.kept`, and return 0 or a negative errno. */
int displace_run(struct task *task, struct step *step, const struct displacement *displacement);
/* FILE_COMPARE. */
int displace_compare(struct task *task, struct step *step);
