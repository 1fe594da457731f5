/* Short names for windows, which tell them apart where their whole names do not fit. */
#pragma once

#include "mux/layout/layout.h"

/* One for each window, in order, of at most `width` columns. */
void labels_list(const struct layout *layout, int width, struct strings *labels);
