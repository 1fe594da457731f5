/* Taking down what the sandbox says. Of two reports on a name, the later in order counts. */
#pragma once

#include "core/files/report.h"
#include "fs/model/model.h"

/* About 600,000 names. Past it a directory cannot be listed, unless unused ones can be dropped. */
enum { REMOTE_WEIGHT_LIMIT = 256 << 20 };

/* A request for listings. Each is as new as the request, at least. */
struct query {
    struct list_link link;
    uint64_t asked;
};

void remote_ask(struct model *model, struct query *query);
void remote_end(struct model *model, struct query *query);
/* Whether the sandbox has this directory where the mount shows it. */
bool remote_can_list(const struct node *node);
/* The directory that the listing is of, or NULL if it is out of date. */
struct node *remote_listed_node(struct model *model, const struct query *query, const char *path);
/* Returns 0, or the positive errno with which the directory cannot be listed. */
int remote_take_listing(struct node *directory, const struct query *query,
                        const struct files_listing *listing);
/* One that an earlier mount has stored. */
void remote_take_stored(struct model *model, const struct files_listing *listing);
void remote_take_change(struct model *model, const struct files_change *change);
/* Changes may have been missed anywhere. */
void remote_take_gap(struct model *model);
/* What a result implies for a name whose change was sent at the order `sent`. */
void remote_infer(struct dentry *name, const struct file_entry *entry, uint64_t sent);
/* Frees what no listing under way could contradict. */
void remote_tidy(struct model *model);

/* A request for a file's bytes. */
struct read_query {
    struct node *node; /* held */
    char *path;
    uint64_t generation;
    uint64_t asked;
    bool awaited; /* by a program */
    bool accepted;
};

struct read_query remote_ask_read(struct node *node, bool awaited);
/* Whether the file is still the one at that path in the sandbox. */
bool remote_read_counts(const struct read_query *query);
/*
 * Whether bytes that came with this entry are the file's content, which it makes them if it can.
 * Without an entry (FILE_ABSENT), `size` is how many came. If they are awaited they stay the
 * content until remote_end_read, or a file that never rests could not be read.
 */
bool remote_take_read(struct read_query *query, const struct file_entry *entry, uint64_t size);
/* Lets the view follow the sandbox again, ahead of the end. */
void remote_release_read(struct read_query *query);
void remote_end_read(struct read_query *query);
