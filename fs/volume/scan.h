/* Noticing a program that goes through directories, and listing the next ones before it asks. */
#pragma once

#include "fs/volume/survey.h"

NEVER_NULL struct scan *scan_new(void);
void scan_free(struct scan *scan);

/* Adds what else is worth asking for to the survey of a directory that a request needs. */
void scan_widen(struct survey *survey, bool for_readdir);
void scan_note_answer(const struct survey *survey, bool succeeded);
/* A directory whose listing is at hand is being read. */
void scan_note_readdir(struct node *directory, const struct demand *demand);
/* Lists a directory that was looked up, so that a watch on it works even if nobody reads it. */
void scan_anticipate(const struct dentry *name);
