/*
 * Changes that the sandbox does not have yet, in a SQLite file, with their bodies in files beside
 * it. A sandbox has a numbered journal for each mount that it has at once, and a lock on each.
 */
#pragma once

#include "core/base/error.h"
#include "fs/store/record.h"

struct journal;

/* Takes a journal under `folder` that no mount has, by preference one that holds something. */
int journal_open(const char *folder, struct journal **journal, struct error *error);
/* Takes only one that holds something; `*journal` is NULL if there is none. */
int journal_open_abandoned(const char *folder, struct journal **journal, struct error *error);
/* Whether any journal under `folder` is taken, or holds something. */
bool journal_any_in_use(const char *folder);
void journal_close(struct journal *journal);
uint64_t journal_id(const struct journal *journal);
uint64_t journal_machine(const struct journal *journal);
int journal_set_machine(struct journal *journal, uint64_t machine, struct error *error);

/* What is done between these two happens together or not at all. */
void journal_begin(struct journal *journal);
/* Undoes it if `result` is a failure, which it passes on. */
int journal_end(struct journal *journal, int result, struct error *error);

/* Adds a record at the end, or rewrites it in its place if it has a row. */
int journal_write(struct journal *journal, struct journal_record *record, struct error *error);
int journal_remove(struct journal *journal, const struct journal_record *record,
                   struct error *error);
/* Reserves `count` operation numbers, from `*first`. */
int journal_take_numbers(struct journal *journal, size_t count, uint64_t *first,
                         struct error *error);

int journal_create_body(const struct journal *journal, uint64_t *body, int *fd);
NEVER_NULL char *journal_body_path(const struct journal *journal, uint64_t body);
void journal_remove_body(const struct journal *journal, uint64_t body);
/* A revision is a body that was flushed but is not published. A NULL path withdraws the note. */
int journal_note_revision(struct journal *journal, uint64_t body, const char *path,
                          struct error *error);

/* Hands over each record, in order. */
int journal_read(struct journal *journal,
                 void (*found)(void *context, struct journal_record *record), void *context,
                 struct error *error);
/*
 * For a journal that was just opened: passes each revision to `rescue`, which moves its body away
 * or fails, and then removes the bodies that nothing refers to.
 */
int journal_recover(struct journal *journal,
                    int (*rescue)(void *context, uint64_t body, const char *path, struct error *),
                    void *context, struct error *error);
