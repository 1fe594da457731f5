/* The settings that have tmux's names. */
#pragma once

#include "core/base/error.h"
#include "core/base/strings.h"

enum option {
    OPTION_BASE_INDEX,
    OPTION_PANE_BASE_INDEX,
    OPTION_RENUMBER_WINDOWS,
    OPTION_DETACH_ON_DESTROY,
    OPTION_REMAIN_ON_EXIT,
    OPTION_ESCAPE_TIME,
    OPTION_REPEAT_TIME,
    OPTION_DISPLAY_TIME,
    OPTION_DISPLAY_PANES_TIME,
    OPTION_PREDICT,
    OPTION_DEFAULT_SHELL,
    OPTION_COPY_COMMAND,
    OPTION_MONITOR_ACTIVITY,
    OPTION_VISUAL_ACTIVITY,
    OPTION_VISUAL_BELL,
    OPTION_BELL_ACTION,
    OPTION_SET_TITLES,
    OPTION_SET_TITLES_STRING,
    OPTION_STATUS,
    OPTION_STATUS_POSITION,
    OPTION_STATUS_JUSTIFY,
    OPTION_STATUS_INTERVAL,
    OPTION_STATUS_LEFT,
    OPTION_STATUS_RIGHT,
    OPTION_STATUS_LEFT_LENGTH,
    OPTION_STATUS_RIGHT_LENGTH,
    OPTION_WINDOW_STATUS_FORMAT,
    OPTION_WINDOW_STATUS_CURRENT_FORMAT,
    OPTION_WINDOW_STATUS_SEPARATOR,
    OPTION_PANE_BORDER_STATUS,
    OPTION_PANE_BORDER_FORMAT,
    OPTION_STATUS_STYLE,
    OPTION_STATUS_LEFT_STYLE,
    OPTION_STATUS_RIGHT_STYLE,
    OPTION_WINDOW_STATUS_STYLE,
    OPTION_WINDOW_STATUS_CURRENT_STYLE,
    OPTION_WINDOW_STATUS_LAST_STYLE,
    OPTION_WINDOW_STATUS_ACTIVITY_STYLE,
    OPTION_WINDOW_STATUS_BELL_STYLE,
    OPTION_MESSAGE_STYLE,
    OPTION_MODE_STYLE,
    OPTION_PANE_BORDER_STYLE,
    OPTION_PANE_ACTIVE_BORDER_STYLE,
    OPTION_WINDOW_STYLE,
    OPTION_WINDOW_ACTIVE_STYLE,
    OPTION_COUNT,
};

/* The numbers of the choices. */
enum { PREDICT_AUTO, PREDICT_ON, PREDICT_OFF };
enum { VISUAL_OFF, VISUAL_ON, VISUAL_BOTH };
enum { BELL_ANY, BELL_NONE, BELL_CURRENT, BELL_OTHER };
enum { STATUS_BOTTOM, STATUS_TOP };
enum { JUSTIFY_LEFT, JUSTIFY_CENTRE, JUSTIFY_RIGHT, JUSTIFY_ABSOLUTE_CENTRE };
enum { BORDER_STATUS_OFF, BORDER_STATUS_TOP, BORDER_STATUS_BOTTOM };

/* A zeroed one has the defaults. */
struct options {
    char *texts[OPTION_COUNT]; /* NULL unless it is set */
    int numbers[OPTION_COUNT];
    struct strings own; /* the user's @NAME=VALUE */
};

void options_free(struct options *options);
/* Without a value it turns a switch over. ENOENT if there is no such option. */
int options_set(struct options *options, const char *name, const char *value, struct error *error);
/* Restores the default. False if there is no such option. */
bool options_unset(struct options *options, const char *name);

/* Of a number, a switch or a choice. */
int options_number(const struct options *options, enum option option);
/* Of a format, a style or other text. */
NEVER_NULL const char *options_text(const struct options *options, enum option option);
/* Any by its name, as it was set; or NULL. */
const char *options_find(const struct options *options, const char *name);
bool options_is_style(const char *name);
