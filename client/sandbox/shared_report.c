#include "client/sandbox/shared_report.h"

#include "client/sandbox/internal.h"
#include "client/sandbox/registry.h"

static void pack_json(struct buf *out, const cJSON *value)
{
    char *text = value ? json_print(value) : NULL;
    pack_text(out, text ? text : "");
    free(text);
}

static cJSON *unpack_json(struct unpack *in)
{
    size_t length = 0;
    const uint8_t *text = unpack_bytes(in, &length);
    return length > 0 ? json_parse((const char *)text, length) : NULL;
}

void shared_report_pack(const struct sandbox *sandbox, struct buf *out)
{
    const struct report *report = &sandbox->report;
    pack_text(out, report->id);
    pack_text(out, report->label ? report->label : "");
    pack_text(out, report->nonce);
    pack_text(out, report->state_word);
    pack_number(out, report->state);
    pack_number(out, report->guess);
    pack_number(out, report->tells_idle);
    pack_signed(out, report->idle_seconds);
    pack_signed(out, report->deadline);
    pack_json(out, report->egress);
    pack_json(out, report->own);
    pack_number(out, report->is_whole);
    pack_number(out, sandbox->asked_at);
    pack_signed(out, sandbox->heard_at);
    pack_number(out, sandbox->finding);
}

static void unpack_report(struct unpack *in, struct report *report)
{
    struct strings texts = {0};
    while (texts.count < 4)
        strings_adopt(&texts, unpack_text(in, in->left));
    if (report_start(report, texts.items[0], texts.items[1], texts.items[2], texts.items[3], NULL) <
        0)
        in->failed = true;
    strings_free(&texts);
    report->state = (enum sandbox_state)unpack_at_most(in, SANDBOX_GONE);
    report->guess = (enum sandbox_state)unpack_at_most(in, SANDBOX_GONE);
    report->tells_idle = unpack_number(in);
    report->idle_seconds = unpack_signed(in);
    report->deadline = unpack_signed(in);
    report->egress = unpack_json(in);
    report->own = unpack_json(in);
    report->is_whole = unpack_number(in);
}

struct sandbox *shared_report_take(struct provider *provider, struct unpack *in)
{
    struct report report;
    unpack_report(in, &report);
    const uint64_t asked_at = unpack_number(in);
    const int64_t heard_at = unpack_signed(in);
    const enum finding finding = (enum finding)unpack_at_most(in, FOUND_STOPPED);
    struct sandbox *sandbox = in->failed ? NULL : registry_recall(provider, report.id);
    if (sandbox && (asked_at > sandbox->asked_at || sandbox->asked_at == 0)) {
        sandbox->finding = FOUND_NOTHING;
        registry_observe(provider, &report, asked_at);
        sandbox->heard_at = heard_at;
    }
    if (sandbox && asked_at == sandbox->asked_at && finding != FOUND_NOTHING)
        registry_settle(sandbox, finding == FOUND_RUNNING);
    report_free(&report);
    return sandbox;
}

void shared_report_keep_no_listing(struct provider *provider)
{
    provider->keeps_no_listing = true;
    for (size_t i = 0; i < provider->listed_count; i++)
        provider->listed[i]->listing = MISSED;
}
