/*
 * A new file that has no name until it is whole, where the file system allows that, so that an
 * interruption leaves nothing behind. Paths are relative to `folder`. Results are 0 or a negative
 * errno.
 */
#pragma once

struct draft {
    int folder; /* borrowed */
    int fd;
    char *path; /* its temporary name, if it has one */
};

/* Makes it in `directory`, which may be "". Call draft_close whatever the result. */
int draft_create(struct draft *draft, int folder, const char *directory);
/* Gives it a name, which must be free and is then the caller's to remove. */
int draft_name(struct draft *draft, int folder, const char *path);
/* Puts it in the place of `name` in the folder itself. A symlink there is replaced, not followed.
 */
int draft_publish(struct draft *draft, const char *name);
void draft_close(struct draft *draft);

/* A temporary name that no other has. */
char *draft_temporary_path(const char *directory);
