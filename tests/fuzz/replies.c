/* Everything that the service sends: each input goes to each parser. */
#include "tests/fuzz/fuzz.h"

#include "client/providers/azure/entries.h"
#include "client/providers/azure/frames.h"
#include "client/providers/azure/jwt.h"
#include "client/providers/azure/policy.h"
#include "client/providers/azure/refusals.h"
#include "client/providers/azure/sandboxes.h"
#include "client/providers/e2b/events.h"
#include "client/providers/e2b/rules.h"

#include <assert.h>
#include <string.h>

static void detector(const cJSON *policy)
{
    struct strings injections = {0};
    strings_add(&injections, "github");
    struct egress egress;
    struct error error;
    egress_parse("a.test", &injections, &egress, NULL);
    policy_judge(&egress, policy, &(struct strings){0}, &error);
    rules_judge(&egress, policy, &(struct strings){0}, &error);
    egress_free(&egress);
    strings_free(&injections);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error error;
    struct buf text = {0};
    struct buf decoded = {0};
    struct exec_event event;
    buf_append(&text, data, size);
    frames_parse(&text, &decoded, &event, &error);
    jwt_explain_refusal(buf_text(&text), 401, "https://audience", "role", &error);

    cJSON *reply = json_parse(buf_text(&text), size);
    assert(refusals_judge(500, "", reply, size == 0).failure < 0);
    struct endpoints_listing listing;
    entries_parse_listing(reply, &listing, &error);
    for (size_t i = 0; i < listing.count; i++)
        assert(!strchr(listing.entries[i].name, '/') && strcmp(listing.entries[i].name, "..") != 0);
    struct report report;
    if (sandboxes_parse(reply, &report, &error) == 0)
        assert(!strchr(report.id, '/') && (!report.label || !strchr(report.label, '/')));
    detector(report.egress);
    json_time(reply, "endAt");
    struct event streamed;
    while (events_take(&text, &streamed, &decoded, &error) == 0)
        continue;

    report_free(&report);
    endpoints_listing_free(&listing);
    cJSON_Delete(reply);
    buf_free(&decoded);
    buf_free(&text);
    return 0;
}
