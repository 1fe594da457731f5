/* The sandbox's last word on each listed directory, as bytes for the next mount. */
#pragma once

#include "fs/model/model.h"

/* No directory is added once it is this long. */
enum { STORED_BYTES = 16 << 20 };

void stored_pack(struct buf *out, const struct model *model);
/* For a new model. Bytes that are damaged are passed over. */
void stored_unpack(struct model *model, const struct buf *packed);
