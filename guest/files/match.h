/* Whether a file is the one that an operation expects. */
#pragma once

#include "core/files/operation.h"
#include "core/task/task.h"
#include "guest/files/look.h"

/* Of a regular file. `fd` is -1 if it cannot be read. */
bool match_file(struct task *task, const struct file_expectation *expected, int fd,
                const struct file_entry *entry);
/* False if no regular file is there. */
bool match_place(struct task *task, const struct file_expectation *expected, struct place place);
bool match_symlink(const struct file_expectation *expected, const char *target);
/* Whether two open files have the same bytes. Either may be -1. */
bool match_equal(struct task *task, int one, int other);
