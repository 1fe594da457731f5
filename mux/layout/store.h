/* Keeping a screen in step with its session's file, and through that with the session's screens. */
#pragma once

#include "mux/layout/record.h"

struct store {
    char *session;  /* NULL for a bare screen */
    char *previous; /* the one before the last switch; or NULL */
    cJSON *base;    /* this screen's record when it last met the file; NULL while none is saved */
    cJSON *seen;    /* the file's at that time; or NULL */
    bool changed;
    bool has_news;
    int presence; /* a lock that tells other screens of this one; open while there is a `saver` */
    uv_fs_event_t *watch;
    struct task_group *saver;
    struct condition stirred;
};

void store_free(struct store *store);
NEVER_NULL const char *store_session(const struct store *store);

/* Opens a session's windows, and keeps in step from then on. */
void store_restore(struct task *task, struct layout *layout, const char *session,
                   const struct record_wish *wish);
void store_note_change(struct store *store);
/* Saves at once, and for the last time. */
void store_finish(struct task *task, struct layout *layout);

/* Leaves this session for another, which may have no windows yet. Its programs run on. */
void store_switch(struct layout *layout, const char *session);
/* The session's other screens follow. */
int store_rename(struct layout *layout, const char *name, struct error *error);
