/* Finding web addresses in rows of a terminal: as text, across wraps, and behind hyperlinks. */
#pragma once

#include "core/base/strings.h"
#include "core/vt/row.h"

enum { URL_FINDER_MOST = 200 };

/* Give it rows, oldest first. A zeroed buffer is ready. */
void url_finder_add_row(struct buf *text, const struct vt_row *row, int columns);
/* Lists the newest addresses, newest first and each once. All are http or https, in ASCII. */
void url_finder_finish(struct buf *text, struct strings *urls);
