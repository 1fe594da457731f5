/* Tries a throwaway sandbox, to tell why real ones would not work. */
#pragma once

#include "core/base/error.h"

/* Fails if none can start. If one starts but gets no network, prints a line that says why. */
int check_machine(struct error *error);
