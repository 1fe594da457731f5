/* Noticing a program that reads many files, and fetching the next ones before it asks. */
#pragma once

#include "fs/driver/volume.h"

void prefetch_open(struct volume *volume);
void prefetch_close(struct volume *volume);
void prefetch_note_miss(struct node *node, const struct demand *demand);
void prefetch_note_readdir(const struct node *directory, const struct demand *demand);
void prefetch_note_hit(struct node *node);
