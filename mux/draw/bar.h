/* The bar: windows on the left, and on the right whatever needs the user and each sandbox's state.
 */
#pragma once

#include "mux/draw/line.h"

struct mux;

void bar_compose(struct mux *mux, struct line *line);
