/* The web address that a sandbox's `xdg-open` was given, until the user opens or dismisses it. */
#pragma once

#include "mux/display/address.h"
#include "mux/layout/source.h"
#include "mux/tty/line.h"

/* The one that the bar shows. A zeroed one is none. */
struct offer {
    struct source *source;
    char *url;
    struct address address;
    int64_t shown_at; /* 0 until the user can have seen it */
};

/* Before each frame. */
void offer_tend(struct layout *layout);
/* Adds it, if there is one, to a line that is about to be shown. */
void offer_show(struct layout *layout, struct line *line);
/* One that has only just appeared is left as it is: the key may have been meant for another. */
int offer_accept(struct layout *layout, struct error *error);
int offer_dismiss(struct layout *layout, struct error *error);
void offer_free(struct offer *offer);
