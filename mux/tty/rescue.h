/* Giving the terminal back when the process dies without warning. */
#pragma once

#include "core/base/buf.h"

#include <termios.h>

/* Until rescue_disarm, a fatal signal or an exit writes `farewell` to `fd` and sets `modes`. */
void rescue_arm(int fd, const struct termios *modes, const struct buf *farewell);
void rescue_disarm(void);
