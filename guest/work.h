/* The record of when the sandbox last did work, shared by all the guest's processes. */
#pragma once

#include <stdint.h>

struct work;

/* Never fails: where the folder is unusable the record is this process's alone. */
struct work *work_open(const char *runtime_dir);
void work_close(struct work *work);

/* Notes that work happened just now. One store to memory, so call it freely. */
void work_note(struct work *work);
/* The same for an earlier moment, by clock_wall_ms. */
void work_note_earlier(struct work *work, int64_t moment);

/* Counts the next `duration_ms` as work. */
void work_hold(struct work *work, int64_t duration_ms);

int64_t work_quiet_ms(const struct work *work);
