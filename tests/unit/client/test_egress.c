#include "tests/unit/unit.h"

#include "client/providers/azure/policy.h"
#include "tests/unit/client/quoted.h"

#include <string.h>

#define DENY "'defaultAction':'Deny','trafficInspection':'Full'"
#define RULE(host, type) "{'name':'r','match':{'host':'" host "'},'action':{'type':'" type "'}}"
#define LAST RULE("*", "Deny")
#define INJECT(host, secret)                                                                       \
    "{'match':{'host':'" host "'},'action':{'type':'Transform','headers':[{'operation':'Set',"     \
    "'name':'X-Key','valueRef':{'secretRef':{'secretId':'" secret "','secretKey':'value',"         \
    "'format':'{value}'}}}]}}"
#define RAW(section, action, rule)                                                                 \
    "{" DENY ",'" section "':{'defaultAction':'" action "','rules':[" rule "]}}"
#define ALLOW(in_rule, in_match, in_action)                                                        \
    "{" DENY ",'rules':[{'match':{'host':'a.test'" in_match "},'action':{'type':'Allow'" in_action \
    "}" in_rule "}]}"

static const struct {
    const char *declared;
    const char *injection;
    const char *reported;
    const char *complaint; /* NULL: it holds */
} cases[] = {
    {"deny", NULL, "{" DENY ",'rules':[" LAST "]}", NULL},
    {"deny", NULL, "{'defaultAction':'Deny','hostRules':[],'extra':null}", NULL},
    {"deny", NULL, NULL, "reports none"},
    {"deny", NULL, "{'defaultAction':'Allow','rules':[" LAST "]}", "default action"},
    {"deny", NULL, "{'defaultAction':'Deny','trafficInspection':'Partial'}", "inspection"},
    {"deny", NULL, "{" DENY ",'tcpRules':[{'port':22}]}", "tcpRules"},
    {"deny", NULL, "{" DENY ",'defaultAction':'Allow'}", "defaultAction"},
    {"deny", NULL, "{" DENY ",'rules':[" RULE("*", "Allow") "]}", "allows *"},
    {"deny", NULL, "{" DENY ",'rules':[{'match':{},'action':{'type':'Allow'}}]}", "any host"},
    {"deny", NULL, "{" DENY ",'rules':[" RULE("a.test", "Rewrite") "]}", "Rewrite"},
    {"deny", NULL, "{" DENY ",'rules':{}}", "list"},
    {"deny", NULL, "{" DENY ",'http':{" DENY "}}", NULL},
    {"deny", NULL, "{" DENY ",'http':{'defaultAction':'Allow'}}", "under 'http'"},
    {"deny", NULL, "{" DENY ",'http':{" DENY ",'http':{}}}", "egress_accept = http"},
    {"A.test", NULL, "{" DENY ",'rules':[" RULE("a.TEST", "Allow") "," LAST "]}", NULL},
    {"a.test", NULL, "{" DENY ",'hostRules':[{'pattern':'a.test','action':'Allow'}]}", NULL},
    {"a.test", NULL, "{" DENY ",'hostRules':[{'pattern':'*.a.test','action':'Allow'}]}",
     "*.a.test"},
    {"a.test", NULL, "{" DENY ",'rules':[" RULE("a.test", "Allow") "," RULE("b.test", "Allow") "]}",
     "b.test"},
    {"a.test", NULL, "{" DENY ",'rules':[" RULE("a.test", "Allow") "," RULE("b.test", "Deny") "]}",
     NULL},
    {"a.test", NULL, "{" DENY ",'rules':[" LAST "," RULE("a.test", "Allow") "]}", "does not allow"},
    {"a.test,b.test", NULL, "{" DENY ",'rules':[" RULE("a.test", "Allow") "]}", "not allow b.test"},
    {"a.test", NULL, "{" DENY ",'rules':[" INJECT("a.test", "key") "]}", "not declared"},
    {"deny", "key:a.test:x-key", "{" DENY ",'rules':[" INJECT("a.test", "key") "]}", NULL},
    {"deny", "key:a.test:x-key", "{" DENY ",'rules':[" INJECT("a.test", "other") "]}", "header"},
    {"deny", "key:a.test:x-key", "{" DENY ",'rules':[" INJECT("b.test", "key") "]}", "b.test"},
    {"deny", "key:a.test:x-key", "{" DENY ",'rules':[" RULE("a.test", "Allow") "]}", "inject"},
    {"allow", NULL, NULL, NULL},
    {"allow", "key:a.test:x-key", NULL, "reports none"},
    {"allow", NULL, "{'defaultAction':'Allow','rules':[" INJECT("a.test", "key") "]}", "header"},
    {"allow", "key:a.test:x-key", "{'defaultAction':'Allow','trafficInspection':'None'}", "inject"},
    {"allow", NULL, "{'defaultAction':'Allow','trafficInspection':'None'}", NULL},
    {"deny", NULL, "{" DENY ",'enforcementMode':'Enforced','validationWarnings':[{'code':'a'}]}",
     NULL},
    {"deny", NULL, "{" DENY ",'enforcementMode':'Audit'}", "Audit"},
    {"deny", NULL, "{" DENY ",'enforcementMode':1}", "Enforced"},
    {"deny", NULL, "{" DENY ",'http':{" DENY ",'enforcementMode':'Audit'}}", "Audit"},
    {"deny", NULL, "{'enforcementMode':'Audit','http':{" DENY "}}", "Audit"},
    {"deny", NULL, "{'http':{" DENY ",'rules':[" LAST "]}}", NULL},
    {"deny", NULL, "{'http':{" DENY "},'rules':[" RULE("a.test", "Allow") "]}", "default action"},
    {"deny", NULL, "{" DENY ",'http':{" DENY ",'defaultForward':{'url':'a'}}}", "defaultForward"},
    {"deny", NULL, "{" DENY ",'vouched':1}", NULL},
    {"deny", NULL, "{" DENY ",'novel':1}", "egress_accept = novel"},
    {"deny", NULL, "{'defaultAction':'Allow','novel':1}", "default action"},
    {"deny", NULL, RAW("transportRules", "Deny", "{'action':'Deny','protocol':'Tcp','port':22}"),
     NULL},
    {"deny", NULL, RAW("transportRules", "Allow", ""), "transportRules"},
    {"deny", NULL, RAW("transportRules", "Deny", "{'action':'Allow','port':22}"), "transportRules"},
    {"deny", NULL, RAW("tds", "Deny", "{'name':'a','match':{},'action':{'type':'Deny'}}"), NULL},
    {"deny", NULL, RAW("tds", "Deny", "{'action':{'type':'Allow'}}"), "tds"},
    {"deny", NULL, RAW("tds", "Deny", "{'action':{'type':'Deny'},'hookRef':{}}"), "tds"},
    {"a.test", NULL,
     ALLOW(",'source':'user','proxyActions':[]", ",'normalizePath':true,'scheme':'any'",
           ",'forward':'default','routingMode':'Default','headers':[]"),
     NULL},
    {"a.test", NULL, ALLOW("", ",'scheme':'https'", ",'forward':'direct'"), NULL},
    {"a.test", NULL, ALLOW("", ",'scheme':'http'", ""), "schemes"},
    {"a.test", NULL, ALLOW(",'hookRef':{'endpoint':'a'}", "", ""), "hookRef"},
    {"a.test", NULL, ALLOW(",'proxyActions':['a']", "", ""), "proxyActions"},
    {"a.test", NULL, ALLOW("", "", ",'forward':'proxy'"), "proxy"},
    {"a.test", NULL, ALLOW("", "", ",'forwardProxy':{'url':'a'}"), "forwardProxy"},
    {"a.test", NULL, ALLOW("", "", ",'routingMode':'Vnet'"), "routingMode"},
    {"a.test", NULL, ALLOW("", "", ",'host':'b.test'"), "'host'"},
};

static void reported_policies_are_judged(void **state)
{
    const struct strings accepted = {.items = (char *[]){"vouched", NULL}, .count = 1};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct strings injections = {0};
        if (cases[i].injection)
            strings_add(&injections, cases[i].injection);
        struct egress egress;
        assert_int_equal(egress_parse(cases[i].declared, &injections, &egress, NULL), 0);
        cJSON *reported = quoted_json(cases[i].reported);
        assert_int_equal(!reported, !cases[i].reported);
        struct error error = {0};
        const bool holds = policy_judge(&egress, reported, &accepted, &error) == 0;
        if (cases[i].complaint ? holds || !strstr(error.text, cases[i].complaint) : !holds)
            fail_msg("case %zu gave '%s'", i, error.text);

        cJSON *own = policy_of(&egress);
        assert_int_equal(policy_judge(&egress, own, &accepted, NULL), 0);
        cJSON_Delete(own);
        cJSON_Delete(reported);
        egress_free(&egress);
        strings_free(&injections);
    }
}

static void bad_declarations_are_refused(void **state)
{
    const char *bad[][2] = {
        {"", NULL},
        {",", NULL},
        {"a.test,", NULL},
        {"*", NULL},
        {"https://a", NULL},
        {"a,deny", NULL},
        {"deny", "nobody"},
        {"deny", "k:a.test:h"},
        {"deny", "key:*.a:h"},
        {"deny", "key:a:"},
        {"deny", "key:a:h:fixed"},
    };
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        struct strings injections = {0};
        if (bad[i][1])
            strings_add(&injections, bad[i][1]);
        struct egress egress;
        if (egress_parse(bad[i][0], &injections, &egress, NULL) != -EINVAL)
            fail_msg("case %zu passed", i);
        egress_free(&egress);
        strings_free(&injections);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reported_policies_are_judged),
        cmocka_unit_test(bad_declarations_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
