/* The invariants of docs/architecture.md that the model can check by itself. */
#pragma once

#include "fs/model/model.h"

/* NULL if they all hold, else what is wrong and where, to free. It looks at every name. */
char *check_model(const struct model *model);
