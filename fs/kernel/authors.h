/* Which program, and which login session, a request's thread belongs to. */
#pragma once

#include "fs/model/model.h"

struct authors;

NEVER_NULL struct authors *authors_new(void);
void authors_free(struct authors *authors);
/* A program's number is its pid, in the upper half, and when it started. All 0 if it has ended. */
struct author authors_find(struct authors *authors, int32_t thread);
