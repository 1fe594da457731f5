/* The bar: windows on the left, and on the right whatever needs the user and each sandbox's state.
 */
#pragma once

#include "mux/tty/line.h"

struct layout;

void bar_compose(struct layout *layout, struct line *line);

/* Only what needs the user, for a bar of the user's own making. */
void bar_add_news(struct layout *layout, struct line *line);
