#include "tests/unit/unit.h"

#include "client/providers/azure/entries.h"
#include "client/providers/azure/refusals.h"
#include "client/rest/ledger.h"
#include "core/base/text.h"
#include "tests/unit/client/quoted.h"

#include <string.h>

static void replies_are_told_by_code_before_status(void **state)
{
    const struct {
        int status;
        const char *body;
        enum outcome outcome;
        int failure;
    } cases[] = {
        {200, "{'success':true}", OUTCOME_DONE, 0},
        {200, "{'success':false,'error':'write /a: no space left'}", OUTCOME_REFUSED, -ENOSPC},
        {200, "{'success':false,'error':'File not found: /a'}", OUTCOME_REFUSED, -ENOENT},
        {404, "{'title':'SandboxNotFound','errorCode':1}", OUTCOME_REFUSED, SANDBOX_IS_GONE},
        {404, "{'title':'Not Found','errorCode':'FileNotFound'}", OUTCOME_REFUSED, -ENOENT},
        {404, "{'title':'FileNotFound','detail':'/SandboxNotFound'}", OUTCOME_REFUSED, -ENOENT},
        {500, "{'error':{'code':'FileNotFound'}}", OUTCOME_REFUSED, -ENOENT},
        {409, "{'title':'GlobalSandboxNotRunning'}", OUTCOME_NOT_YET, SANDBOX_IS_ASLEEP},
        {503, "{'error':{'code':'SandboxNotRunning'}}", OUTCOME_NOT_YET, SANDBOX_IS_ASLEEP},
        {409, "{'title':'Conflict','detail':'directory not empty'}", OUTCOME_REFUSED, -ENOTEMPTY},
        {502, "{'detail':'/w/no space left: gateway'}", OUTCOME_UNKNOWN, SANDBOX_UNSURE},
        {403, NULL, OUTCOME_NOT_YET, SANDBOX_NO_ENTRY},
        {403, "{'error':{'code':'Forbidden'}}", OUTCOME_REFUSED, SANDBOX_NO_ENTRY},
        {429, "{'retryAfterSeconds':2}", OUTCOME_NOT_YET, SANDBOX_UNREACHABLE},
        {404, "<html>", OUTCOME_REFUSED, SANDBOX_UNREACHABLE},
        {404, "{'title':'SandboxGroupNotFound'}", OUTCOME_REFUSED, -ENOENT},
        {307, NULL, OUTCOME_REFUSED, -EPROTO},
        {413, "<html>", OUTCOME_REFUSED, -EFBIG},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cJSON *body = quoted_json(cases[i].body);
        const struct verdict verdict = refusals_judge(cases[i].status, "", body, !cases[i].body);
        if (verdict.outcome != cases[i].outcome || verdict.failure != cases[i].failure)
            fail_msg("case %zu gave %d, %d", i, verdict.outcome, verdict.failure);
        cJSON_Delete(body);
    }
}

static void listings_with_unsafe_names_are_refused(void **state)
{
    const char *names[] = {"..", ".", "", "a/b", "/etc", "..\\u0000x", "fine"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        char *text = mem_format("{'entries':[{'name':'%s','size':'7','mode':33261}]}", names[i]);
        cJSON *reply = quoted_json(text);
        struct endpoints_listing listing;
        const bool is_fine = strcmp(names[i], "fine") == 0;
        assert_int_equal(entries_parse_listing(reply, &listing, NULL), is_fine ? 0 : -EPROTO);
        assert_true(!is_fine || (listing.entries[0].size == 7 && listing.entries[0].mode == 0755));
        endpoints_listing_free(&listing);
        cJSON_Delete(reply);
        free(text);
    }
}

static void json_of_too_many_values_is_not_parsed(void **state)
{
    struct buf text = {0};
    for (size_t i = 0; i <= JSON_VALUE_LIMIT; i++)
        buf_append_text(&text, i == 0 ? "[0" : ",0");
    buf_append_byte(&text, ']');
    assert_null(json_parse(buf_text(&text), text.length));
    buf_free(&text);
}

static void a_lone_surrogate_does_not_spoil_a_reply(void **state)
{
    const char *cases[][2] = {
        {"\"a\\udcffb\\uDC80\"", "a\377b\200"},
        {"\"\\ud83d\\udca9\"", "\U0001f4a9"},
        {"\"\\ud83d\\u0041\\udc2f\\ud800\"", "\ufffdA\ufffd\ufffd"},
        {"\"\\\\udcff\"", "\\udcff"},
        {"\"\\udc", NULL},
        {"\"\\", NULL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cJSON *value = json_parse(cases[i][0], strlen(cases[i][0]));
        if (cases[i][1] ? !text_equals(cJSON_GetStringValue(value), cases[i][1]) : value != NULL)
            fail_msg("case %zu", i);
        cJSON_Delete(value);
    }
}

static void no_minute_holds_more_than_the_budget(void **state)
{
    enum { BUDGET = 600, MOST = 8000 };
    static int64_t sent[MOST];
    struct ledger ledger = {0};
    uint64_t seed = 3;
    size_t count = 0;
    for (int64_t now = 100000; count < MOST; now += (int64_t)unit_random(&seed, 40)) {
        if (ledger_spend(&ledger, BUDGET, (enum budget_class)unit_random(&seed, 3), now) == 0)
            sent[count++] = now;
    }
    for (size_t i = BUDGET; i < count; i++)
        assert_true(sent[i] - sent[i - BUDGET] > 61000);
}

static void heavy_use_is_paced_and_leaves_room_for_waking(void **state)
{
    struct ledger ledger = {0};
    size_t count = 0;
    int64_t last = 100000;
    for (int64_t now = last; now < 100000 + 10 * 60000; now += 10) {
        for (; ledger_spend(&ledger, 600, BUDGET_ORDINARY, now) == 0; count++)
            last = now;
        assert_true(now - last < 2000);
        struct ledger copy = ledger;
        assert_int_equal(ledger_spend(&copy, 600, BUDGET_VITAL, now), 0);
        assert_true(ledger_spend(&copy, 600, BUDGET_SPARE, now) > 0);
    }
    assert_true(count > 4000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(replies_are_told_by_code_before_status),
        cmocka_unit_test(listings_with_unsafe_names_are_refused),
        cmocka_unit_test(json_of_too_many_values_is_not_parsed),
        cmocka_unit_test(a_lone_surrogate_does_not_spoil_a_reply),
        cmocka_unit_test(no_minute_holds_more_than_the_budget),
        cmocka_unit_test(heavy_use_is_paced_and_leaves_room_for_waking),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
