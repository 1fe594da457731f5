/* The [mux] section of the settings. */
#pragma once

#include "client/settings/settings.h"
#include "mux/config/bindings.h"
#include "mux/config/options.h"

struct config {
    struct vt_key prefix;
    struct vt_key second_prefix; /* zeroed if there is none */
    struct bindings bindings;
    bool mouse;
    bool clipboard; /* panes may set it */
    bool vi_keys;   /* where copy mode's vi and emacs keys clash */
    int history;
    char *tmux_conf; /* absolute; or NULL */
    struct options options;
    struct strings environment; /* NAME=VALUE, added for shell lines on the laptop */
};

/* Finds what is wrong with a line of commands. */
typedef int config_checker(const char *line, struct error *error);

/* Free it whatever the result. */
int config_load(const struct settings *settings, config_checker *check, struct config *config,
                struct error *error);
/* Sets what the file says once more, which thereby wins over a .tmux.conf. */
int config_reapply(const struct settings *settings, config_checker *check, struct config *config,
                   struct error *error);
void config_free(struct config *config);
/* Any key but a binding, also by tmux's name. Without a value it turns a switch over. */
int config_set(struct config *config, const char *key, const char *value, struct error *error);

/* A path on the laptop. One that is not absolute starts at the user's home. */
NEVER_NULL char *config_path(const char *typed);

static inline int config_number(const struct config *config, enum option option)
{
    return options_number(&config->options, option);
}

/* Appends what to press, such as "C-b x". */
void config_append_keys(const struct config *config, const struct binding *binding,
                        struct buf *out);
/* The same for exactly this command. False if no key runs it. */
bool config_append_keys_for(const struct config *config, const char *command, struct buf *out);
