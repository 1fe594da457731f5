/*
 * Changes that the sandbox does not have yet, and the history of the paths that were used, in a
 * SQLite file. A sandbox has a numbered journal for each mount that it has at once, and a lock on
 * each.
 */
#pragma once

#include "fs/model/record.h"
#include "fs/store/bodies.h"

enum { JOURNAL_LIMIT = 64 };

struct journal;

/* Takes a journal under `folder` that no mount has, by preference one that holds something. */
int journal_open(const char *folder, struct journal **journal, struct error *error);
/* Takes only one that holds something; `*journal` is NULL if there is none. */
int journal_open_abandoned(const char *folder, struct journal **journal, struct error *error);
/* Whether any journal under `folder` is taken, or holds something. */
bool journal_any_in_use(const char *folder);
void journal_close(struct journal *journal);
/* When it was opened. */
bool journal_had_changes(const struct journal *journal);
const struct bodies *journal_bodies(const struct journal *journal);
uint64_t journal_machine(const struct journal *journal);
int journal_set_machine(struct journal *journal, uint64_t machine, struct error *error);
/* Whether part of it could not be read and has been put aside. It says so until this is asked. */
bool journal_take_damage(struct journal *journal, struct error *report);
/* Adds the files and folders that have to be synced for its records to last. */
void journal_add_files(const struct journal *journal, struct strings *paths);
/* Empties its log, if that has grown long. It waits for the disk, so those files are best synced.
 */
void journal_compact(struct journal *journal);

/* What is done between these two, which nest, happens together or not at all. */
void journal_begin(struct journal *journal);
/* Undoes it if `result` is a failure, which it passes on. */
int journal_end(struct journal *journal, int result, struct error *error);

/* Adds a record at the end, or rewrites it in its place if it has a row. */
int journal_write(struct journal *journal, struct record *record, struct error *error);
/* Its bodies go once that is committed. */
int journal_remove(struct journal *journal, const struct record *record, struct error *error);
/* Hands over each record, in order. */
int journal_read(struct journal *journal, void (*found)(void *context, struct record *record),
                 void *context, struct error *error);

/* An empty one is deleted. */
int journal_write_history(struct journal *journal, const char *path, const struct buf *packed);
void journal_read_histories(struct journal *journal,
                            void (*found)(void *context, const char *path, struct unpack packed),
                            void *context);
