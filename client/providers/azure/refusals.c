#include "client/providers/azure/refusals.h"

#include "client/sandbox/sandbox.h"
#include "core/base/text.h"

#include <ctype.h>
#include <string.h>

struct meaning {
    const char *words; /* in lower case, without spaces */
    int failure;
};

/* The service's codes for a file call's faults are not published, so likely wordings are listed. */
static const struct meaning by_code[] = {
    {"sandboxnotfound", SANDBOX_IS_GONE},     {"sessionwithidentifiernotfound", SANDBOX_IS_GONE},
    {"sandboxnotrunning", SANDBOX_IS_ASLEEP}, {"filenotfound", -ENOENT},
    {"directorynotfound", -ENOENT},           {"pathnotfound", -ENOENT},
    {"invalidsandboxstate", -EINVAL},         {"sandboxadmindisabled", -EPERM},
    {"invalidresourcetier", -EINVAL},         {0},
};
static const struct meaning by_wording[] = {
    {"nospace", -ENOSPC},      {"diskfull", -ENOSPC},          {"insufficientstorage", -ENOSPC},
    {"notempty", -ENOTEMPTY},  {"notadirectory", -ENOTDIR},    {"isadirectory", -EISDIR},
    {"isdirectory", -EISDIR},  {"alreadyexists", -EEXIST},     {"fileexists", -EEXIST},
    {"readonlyfile", -EROFS},  {"permissiondenied", -EACCES},  {"nosuchfile", -ENOENT},
    {"toomanylevels", -ELOOP}, {"nametoolong", -ENAMETOOLONG}, {0},
};

/* With another status than 2xx, these words may be about anything. */
static const struct meaning missing[] = {{"notfound", -ENOENT}, {"doesnotexist", -ENOENT}, {0}};

/* Paths are skipped: a file's name must not decide what an error about it means. */
static int failure_named(const char *text, const struct meaning *meanings)
{
    char letters[512];
    size_t length = 0;
    for (; text && *text && length + 1 < sizeof(letters); text++) {
        if (*text == '/')
            text += strcspn(text, ":'\"") - 1;
        else if ((uint8_t)*text < 0x80 && isalpha(*text))
            letters[length++] = (char)tolower(*text);
    }
    letters[length] = '\0';
    while (meanings->words && !strstr(letters, meanings->words))
        meanings++;
    return meanings->failure;
}

static void find_code(struct verdict *verdict, const char *header_code, const cJSON *body)
{
    const char *candidates[] = {json_text(json_get(body, "error"), "code"), header_code,
                                json_text(body, "errorCode"), json_text(body, "title"),
                                json_text(body, "error")};
    for (size_t i = 0; i < COUNT_OF(candidates); i++) {
        const char *word = candidates[i];
        if (word && text_is_word(word, "_.", VERDICT_CODE_SIZE - 1) && !isdigit(*word) &&
            (!*verdict->code || failure_named(word, by_code)))
            text_shorten(verdict->code, sizeof(verdict->code), word);
    }
}

static const char *find_detail(const cJSON *body)
{
    const cJSON *first_fault = cJSON_GetArrayItem(json_get(body, "errors"), 0);
    const char *candidates[] = {
        json_text(json_get(body, "error"), "message"),
        json_text(body, "detail"),
        cJSON_GetStringValue(cJSON_GetArrayItem(first_fault, 0)),
        json_text(body, "error"),
        json_text(body, "message"),
        json_text(body, "title"),
    };
    for (size_t i = 0; i < COUNT_OF(candidates); i++) {
        if (candidates[i] && *candidates[i])
            return candidates[i];
    }
    return NULL;
}

/* What the service names outweighs the status, but for those that are about the caller. */
static int failure_meant(const struct verdict *verdict, int status)
{
    int failure = failure_named(verdict->code, by_code);
    if (failure || status == 429 || status == 401)
        return failure;
    failure = failure_named(verdict->code, by_wording);
    failure = failure ? failure : failure_named(verdict->detail, by_wording);
    return !failure && status / 100 == 2 ? failure_named(verdict->detail, missing) : failure;
}

struct verdict refusals_judge(int status, const char *header_code, const cJSON *body, bool is_empty)
{
    const bool owns_up = status / 100 == 2 && cJSON_IsFalse(json_get(body, "success"));
    struct verdict verdict = verdict_of_status(owns_up ? 400 : status, body, is_empty);
    if (verdict.outcome == OUTCOME_DONE)
        return verdict;
    const cJSON *pause = json_get(body, "retryAfterSeconds");
    const double seconds = cJSON_IsNumber(pause) ? pause->valuedouble : 0;
    verdict.retry_after_ms = seconds > 0 ? (int64_t)(SMALLER(seconds, INT32_MAX) * 1000) : 0;
    verdict.detail = find_detail(body);
    find_code(&verdict, header_code, body);
    if (status == 403 && is_empty) /* such come and go for a caller who has the role */
        verdict.outcome = OUTCOME_NOT_YET;
    const int failure = failure_meant(&verdict, status);
    if (!failure)
        return verdict;
    const bool is_about_state =
        failure == SANDBOX_IS_ASLEEP || strcasecmp(verdict.code, "InvalidSandboxState") == 0;
    verdict.failure = failure;
    verdict.outcome = failure == SANDBOX_IS_ASLEEP ? OUTCOME_NOT_YET : OUTCOME_REFUSED;
    verdict.kind = is_about_state ? ERROR_WRONG_STATE : ERROR_PLAIN;
    verdict.mend = failure == -EPERM ? "have the group's owner enable the sandbox" : NULL;
    return verdict;
}
