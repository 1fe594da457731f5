#include "client/sandbox/report.h"

#include "core/base/path.h"
#include "core/base/text.h"

#include <string.h>
#include <strings.h>

/* Leaves room for "@PROVIDER" in a directory entry. */
enum { LABEL_LIMIT = PATH_NAME_LIMIT - 1 - SETTINGS_NAME_LIMIT };

static enum sandbox_state state_of(const char *word)
{
    static const struct {
        const char *word;
        enum sandbox_state state;
    } states[] = {
        {"Running", SANDBOX_RUNNING},     {"Stopped", SANDBOX_SUSPENDED},
        {"Idle", SANDBOX_SUSPENDED},      {"Suspended", SANDBOX_SUSPENDED},
        {"Creating", SANDBOX_STARTING},   {"Resuming", SANDBOX_STARTING},
        {"Stopping", SANDBOX_SUSPENDING}, {"Deleting", SANDBOX_DELETING},
        {"Failed", SANDBOX_FAILED},
    };
    for (size_t i = 0; i < COUNT_OF(states); i++) {
        if (strcasecmp(word, states[i].word) == 0)
            return states[i].state;
    }
    return SANDBOX_UNKNOWN;
}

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

static cJSON *take(cJSON *object, const char *key)
{
    cJSON *member = json_get(object, key);
    return member ? cJSON_DetachItemViaPointer(object, member) : NULL;
}

int report_parse(cJSON *sandbox, struct report *report, struct error *error)
{
    *report = (struct report){0};
    if (!report_is_id(json_text(sandbox, "id")))
        return error_set(error, EPROTO, "the service described a sandbox without a usable id");
    report->id = mem_string(json_text(sandbox, "id"));
    const cJSON *labels = json_get(sandbox, "labels");
    const char *label = json_text(labels, "name");
    report->label = report_is_name(label) ? mem_string(label) : NULL;
    const char *nonce = json_text(labels, REPORT_NONCE_LABEL);
    text_shorten(report->nonce, sizeof(report->nonce), nonce ? nonce : "");
    const char *word = json_text(sandbox, "state");
    text_shorten(report->state_word, sizeof(report->state_word), word ? word : "");
    report->state = state_of(report->state_word);
    report->lifecycle = take(sandbox, "lifecycle");
    report->egress = take(sandbox, "egressPolicy");
    return 0;
}

void report_name(struct report *report, const char *id, enum sandbox_state state)
{
    *report = (struct report){.id = mem_string(id), .label = mem_string(id), .state = state};
}

void report_free(struct report *report)
{
    free(report->id);
    free(report->label);
    cJSON_Delete(report->lifecycle);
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

void reports_free(struct reports *reports)
{
    for (size_t i = 0; i < reports->count; i++)
        report_free(&reports->items[i]);
    free(reports->items);
    *reports = (struct reports){0};
}
