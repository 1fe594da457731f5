/*
 * Desktops trash a file by describing it in TOP/.Trash-UID/info and renaming it into
 * TOP/.Trash-UID/files, where TOP is the mount point. That folder belongs to no sandbox, so here it
 * holds nothing: it always looks empty, and what is renamed into it goes to TRASH_FOLDER in the
 * root of its own sandbox. Its parts have node ids but no nodes.
 */
#pragma once

#include "fs/kernel/call.h"

#define TRASH_FOLDER ".easel-trash"

bool trash_owns(fuse_ino_t id);
/* Each of these answers the request, and returns true, if it is about that folder. */
bool trash_lookup(fuse_req_t request, fuse_ino_t parent, const char *name);
bool trash_getattr(fuse_req_t request, fuse_ino_t id);
bool trash_readlink(fuse_req_t request, fuse_ino_t id);

/* Whether a rename into this directory trashes. */
bool trash_takes(fuse_ino_t id);
/* Finds a free name like the call's in TRASH_FOLDER, which it makes if need be. It may wait. */
int trash_need_place(struct call *call, struct dentry **place);
/* After the rename. */
void trash_note_taken(struct call *call);
