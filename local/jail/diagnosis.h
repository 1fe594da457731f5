/* Turns a helper program's failure into its cause and the mend. Each returns -ENOEXEC. */
#pragma once

#include "core/base/error.h"

/* `start_result` is what starting it gave, and `output` is a file with what it printed. */
int diagnosis_of_bwrap(int start_result, int output, struct error *error);
int diagnosis_of_slirp(int start_result, int output, struct error *error);
/* For any other, which has started. */
int diagnosis_of_program(const char *name, int output, struct error *error);
