/*
 * The user's delivered saves, kept on this computer in case the sandbox writes over them. Several
 * mounts and commands use the store at once. Keeping is cheap and does not wait for the disk.
 */
#pragma once

#include "fs/store/conflicts.h"

enum { SAVES_DAYS = 7, SAVES_BYTES = 1 << 30, SAVES_FILE_MAX = 256 << 20 };

struct saves;

/* Touches the disk only when first used. */
NEVER_NULL struct saves *saves_new(void);
/* Flushes. Accepts NULL. */
void saves_free(struct saves *saves);

/*
 * Keeps the first `size` bytes of `file` by a hard link, so the caller may append to it but never
 * change those bytes. `hash` is opaque. Passes over large and empty files, and all under .git/.
 */
void saves_keep(struct saves *saves, struct conflict_owner owner, const char *path,
                const char *file, uint64_t size, uint64_t hash);
/* The same for the log of a ranged save, which saves_open never gives. */
void saves_keep_partial(struct saves *saves, struct conflict_owner owner, const char *path,
                        const char *file, uint64_t size, uint64_t hash);
/* After each batch: shows what was kept to other processes, and now and then drops the oldest. */
void saves_flush(struct saves *saves);
/* A descriptor, or a negative errno. The file may be longer, and a power cut may have harmed it. */
int saves_open(struct saves *saves, uint64_t size, uint64_t hash);
/* The sandbox has replaced or removed the save with that hash at `path`. */
void saves_note_replaced(struct saves *saves, struct conflict_owner owner, const char *path,
                         uint64_t hash);
/* For a full disk: drops the oldest. False if nothing was left to drop. */
bool saves_make_space(struct saves *saves);

enum saves_choice { SAVES_REPLACED, SAVES_ALL };

/* Adds them as CONFLICT_SAVE, oldest first. */
int saves_list(struct saves *saves, enum saves_choice choice, struct conflicts *found,
               struct error *error);
/* Writes the content of one that was listed to `fd`. */
int saves_read(struct saves *saves, const struct conflict *save, int fd, struct error *error);
int saves_drop(struct saves *saves, const struct conflict *save, struct error *error);
