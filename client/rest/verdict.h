/* What a reply means. It does no I/O. */
#pragma once

#include "client/base/json.h"

enum outcome {
    OUTCOME_DONE,
    OUTCOME_REFUSED, /* never sent again */
    OUTCOME_NOT_YET, /* nothing was done; any call may be sent again */
    OUTCOME_UNKNOWN, /* only a call that is harmless twice may be sent again */
};

enum { VERDICT_CODE_SIZE = 64, VERDICT_DETAIL_SIZE = 400 };

struct verdict {
    enum outcome outcome;
    int failure; /* a negative errno, as client/sandbox/sandbox.h lists them */
    enum error_kind kind;
    int64_t retry_after_ms;
    char code[VERDICT_CODE_SIZE]; /* one word, or "" */
    const char *detail;           /* the service's sentence, inside `body`; or NULL */
    const char *mend;             /* may be NULL */
};

/* What any server means by a status. `body` is NULL if it is empty or no JSON; `is_empty` tells. */
struct verdict verdict_of_status(int status, const cJSON *body, bool is_empty);
