/*
 * Catching a stale copy by its content: a version in which a recent change of the other side's
 * reads as it did before. The version that is lost by that becomes a conflict.
 */
#pragma once

#include "fs/model/history.h"

#define AUDIT_WINDOW (600 * FILE_SECOND)

/* Whether files at this path are merged and audited. */
bool audit_covers(const char *path);
/* The mount now shows what the sandbox has at this name, which may be nothing. */
void audit_notice(const struct dentry *name);
/*
 * For a latest version that is the sandbox's. `bytes` is NULL unless that is text. `displaced` is
 * NULL, or what the save that audit_lacks names displaced.
 */
void audit_theirs(struct model *model, struct history *history, const struct buf *bytes,
                  const struct buf *displaced);
/* A recent save over a version that was never on this computer; else NULL. */
const struct version *audit_lacks(struct model *model, const struct history *history);
/* For a save of these bytes by a program that has `base`, before it enters the history. */
void audit_ours(struct model *model, const struct history *history, const struct version *base,
                const struct buf *bytes);
/* Whether the sandbox's next version here would be audited. */
bool audit_is_due(struct model *model, const struct history *history);
/* easel itself is about to rewrite this path. */
void audit_excuse(struct model *model, const char *path);

/* Paths whose new version in the sandbox is to be looked at. */
void audit_queue(struct model *model, const char *path);
/* To free; NULL if there is none. */
char *audit_take_queued(struct model *model);
bool audit_any_queued(const struct model *model);
