/* The [mux] section of the settings. */
#pragma once

#include "client/settings/settings.h"
#include "mux/input/bindings.h"

struct config {
    struct vt_key prefix;
    struct bindings bindings;
    bool mouse;
    bool clipboard; /* panes may set it */
    bool vi_keys;   /* where copy mode's vi and emacs keys clash */
    int history;
    char *notify_command; /* NULL: the desktop's or the terminal's own way */
};

/* Free it whatever the result. */
int config_load(const struct settings *settings, struct config *config, struct error *error);
void config_free(struct config *config);
/* Any key but a binding. */
int config_set(struct config *config, const char *key, const char *value, struct error *error);
