/* Finding what a blocked program asks, where it has not said so itself. */
#pragma once

#include "core/base/buf.h"

/* Appends the screen's last line that ends with a question mark, without a box around it. */
void question_find(const char *screen, struct buf *question);
