/* tmux's styles, such as "fg=colour235,bg=#1e1e2e,bold". */
#pragma once

#include "core/base/error.h"
#include "core/vt/cell.h"

/* Changes `style` by all that it understands. "default" stands for `base`. */
int style_apply(const char *text, struct vt_style base, struct vt_style *style,
                struct error *error);
