/* Between the screen and the running mounts, which are other processes. */
#pragma once

#include "mux/mux.h"

struct mount_news {
    struct mux *mux;
    struct client *client;
    struct task_group *sampler;
    struct task_group *senders;
};

/* If `has_bar`, keeps its counts of pending writes and conflicts current, and tells of merges. */
void mount_news_start(struct task *task, struct mount_news *news, struct client *client,
                      struct mux *mux, bool has_bar);
/* For mux_options.sandboxes_changed. */
void mount_news_tell(void *news);
/* Before the mux is closed. */
void mount_news_stop(struct task *task, struct mount_news *news);
