/* How a volume carries out its model's effects. */
#pragma once

#include "fs/model/model.h"

extern const struct model_host effects_host;
