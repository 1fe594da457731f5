#include "client/sandbox/report.h"

#include "core/base/path.h"
#include "core/base/text.h"

#include <string.h>

/* Leaves room for "@PROVIDER" in a directory entry. */
enum { LABEL_LIMIT = PATH_NAME_LIMIT - 1 - SETTINGS_NAME_LIMIT };

bool report_is_id(const char *text)
{
    return text && text_is_word(text, "-_.", REPORT_ID_LIMIT);
}

bool report_is_name(const char *text)
{
    const size_t length = text ? strlen(text) : 0;
    return length > 0 && length <= LABEL_LIMIT && path_check_name(text, length, NULL) == 0 &&
           text_is_printable(text, length) && !strpbrk(text, ":@") && text[0] != '-';
}

int report_start(struct report *report, const char *id, const char *label, const char *nonce,
                 const char *state_word, struct error *error)
{
    *report = (struct report){0};
    if (!report_is_id(id))
        return error_set(error, EPROTO, "the service described a sandbox without a usable id");
    report->id = mem_string(id);
    report->label = report_is_name(label) ? mem_string(label) : NULL;
    text_shorten(report->nonce, sizeof(report->nonce), nonce ? nonce : "");
    text_shorten(report->state_word, sizeof(report->state_word), state_word ? state_word : "");
    return 0;
}

void report_keep(struct report *report, cJSON *from, const char *key)
{
    cJSON *member = json_take(from, key);
    if (member && !report->own)
        report->own = mem_require(cJSON_CreateObject());
    if (member)
        json_set(report->own, key, member);
}

void report_name(struct report *report, const char *id, enum sandbox_state state)
{
    *report = (struct report){.id = mem_string(id), .label = mem_string(id), .state = state};
}

struct report report_copy(const struct report *report)
{
    struct report copy = *report;
    copy.id = mem_string(report->id);
    copy.label = mem_string(report->label);
    copy.egress = cJSON_Duplicate(report->egress, true);
    copy.own = cJSON_Duplicate(report->own, true);
    return copy;
}

void report_free(struct report *report)
{
    free(report->id);
    free(report->label);
    cJSON_Delete(report->own);
    cJSON_Delete(report->egress);
    *report = (struct report){0};
}

struct report *reports_add(struct reports *reports)
{
    reports->items =
        mem_grow(reports->items, &reports->capacity, reports->count + 1, sizeof(struct report));
    reports->items[reports->count] = (struct report){0};
    return &reports->items[reports->count++];
}

int reports_check_limit(const struct reports *reports, struct error *error)
{
    if (reports->count < PROVIDER_SANDBOX_LIMIT)
        return 0;
    return error_set(error, EOVERFLOW, "the service lists over %d sandboxes, which is the limit",
                     PROVIDER_SANDBOX_LIMIT);
}

void reports_free(struct reports *reports)
{
    for (size_t i = 0; i < reports->count; i++)
        report_free(&reports->items[i]);
    free(reports->items);
    *reports = (struct reports){0};
}
