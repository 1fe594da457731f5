#include "client/rest/verdict.h"

#include "client/sandbox/sandbox.h"

static struct verdict refusal(int failure, enum error_kind kind)
{
    return (struct verdict){.outcome = OUTCOME_REFUSED, .failure = failure, .kind = kind};
}

static struct verdict passing(enum outcome outcome, int failure, const char *mend)
{
    return (struct verdict){
        .outcome = outcome, .failure = failure, .kind = ERROR_PASSING, .mend = mend};
}

/* No service answers with a page, so one says nothing of what was asked for. */
static struct verdict not_found(const cJSON *body, bool is_empty)
{
    const bool is_page = !is_empty && !cJSON_IsObject(body);
    struct verdict verdict = refusal(is_page ? SANDBOX_UNREACHABLE : -ENOENT, ERROR_NO_ROUTE);
    verdict.mend = is_page ? "that is not its own answer: check the proxy and the endpoint" : NULL;
    return verdict;
}

struct verdict verdict_of_status(int status, const cJSON *body, bool is_empty)
{
    if (status == 101 || status / 100 == 2)
        return (struct verdict){.outcome = OUTCOME_DONE};
    switch (status) {
    case 401:
    case 403:
        return refusal(SANDBOX_NO_ENTRY, ERROR_PLAIN);
    case 404:
        return not_found(body, is_empty);
    case 405:
        return refusal(-EINVAL, ERROR_NO_ROUTE);
    case 409:
        return refusal(-EINVAL, ERROR_WRONG_STATE);
    case 413:
        return refusal(-EFBIG, ERROR_PLAIN);
    case 429:
        return passing(OUTCOME_NOT_YET, SANDBOX_UNREACHABLE,
                       "lower requests_per_minute, or try again");
    case 507:
        return refusal(-ENOSPC, ERROR_PLAIN);
    default:
        if (status >= 500 || status == 408 || status < 200)
            return passing(OUTCOME_UNKNOWN, SANDBOX_UNSURE, "try again later");
        return refusal(status / 100 == 3 ? -EPROTO : -EINVAL, ERROR_PLAIN);
    }
}
