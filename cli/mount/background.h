/* Running a mount as a process of its own, which tells its starter how the start went. */
#pragma once

#include "client/client.h"
#include "core/base/strings.h"

/* The hidden command that such a process runs. It takes the arguments of `easel mount`. */
#define BACKGROUND_COMMAND "mount-in-background"

#define BACKGROUND_LOG_FOLDER "logs" /* in PLACE_STATE */

/* Returns once the mount is usable, having passed its notices on. */
int background_start(struct task *task, const struct strings *arguments, struct error *error);

struct background;

/* In that process. Notices go to the starter at first, and then to a log of bounded size. */
NEVER_NULL struct background *background_enter(const char *point);
client_speaker background_notice;
void background_ready(struct background *background);
/* `error` is NULL unless the mount failed. */
void background_leave(struct background *background, const struct error *error);
