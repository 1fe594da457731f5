#include "tests/unit/unit.h"

#include "core/net/reader.h"
#include "local/egress/address.h"
#include "local/egress/head_route.h"
#include "local/egress/policy.h"

#include <string.h>

static void expect_addresses(const char *list, bool if_named, bool if_unnamed)
{
    struct strings addresses = {0};
    strings_split(&addresses, list, ' ');
    for (size_t i = 0; i < addresses.count; i++) {
        const char *address = addresses.items[i];
        if (address_is_permitted(address, true) != if_named ||
            address_is_permitted(address, false) != if_unnamed ||
            address_permits_name(address, true) != if_named ||
            address_permits_name(address, false) != if_unnamed)
            fail_msg("%s is misjudged", address);
    }
    strings_free(&addresses);
}

static void the_machine_and_its_link_are_never_reached(void **state)
{
    expect_addresses("127.0.0.1 127.255.255.254 0.0.0.0 0.1.2.3 169.254.0.1 169.254.255.255 "
                     "224.0.0.1 255.255.255.255 :: ::1 fe80::1 febf::1 fe80::1%eth0 ff02::1 "
                     "::ffff:127.0.0.1 ::ffff:a9fe:101 ::127.0.0.1 64:ff9b::7f00:1 2002:7f00:1:: "
                     "2001:0:1::1 2130706433 0x7f.1 0177.0.0.1 127.1 0 localhost a.localhost",
                     false, false);
}

static void a_private_address_needs_its_exact_name(void **state)
{
    expect_addresses("10.0.0.1 10.255.255.255 172.16.0.0 172.31.255.255 192.168.1.1 100.64.0.0 "
                     "100.127.255.255 198.18.0.1 fc00::1 fdff::1 ::ffff:10.0.0.1 64:ff9b::a00:1 "
                     "2002:c0a8:101::",
                     true, false);
}

static void their_neighbours_are_public(void **state)
{
    expect_addresses("9.255.255.255 11.0.0.0 126.255.255.255 128.0.0.0 169.253.255.255 169.255.0.0 "
                     "172.15.255.255 172.32.0.0 100.63.255.255 100.128.0.0 192.167.255.255 "
                     "192.169.0.0 223.255.255.255 2001:db8::1 ::ffff:192.0.2.1 64:ff9b::c000:201",
                     true, true);
    assert_true(address_permits_name("localhost.example.com", false));
    assert_false(address_is_permitted("example.com", true));
}

static cJSON *parse(const char *quoted)
{
    char *text = mem_string(quoted);
    for (char *at = text; (at = strchr(at, '\''));)
        *at = '"';
    cJSON *policy = cJSON_Parse(text);
    free(text);
    assert_int_equal(policy_check(policy, NULL), 0);
    return policy;
}

static void the_first_rule_decides_and_only_a_name_names(void **state)
{
    cJSON *policy = parse("{'defaultAction':'Deny','rules':["
                          "{'match':{'host':'no.a.test'},'action':{'type':'Deny'}},"
                          "{'match':{'host':'*.a.test'},'action':{'type':'Allow'}},"
                          "{'match':{'host':'Own.a.test'},'action':{'type':'Allow'}}],"
                          "'hostRules':[{'pattern':'b.test','action':'Allow'}]}");
    static const struct {
        const char *host;
        enum policy_action action;
        bool is_named;
    } cases[] = {
        {"no.a.test", POLICY_DENY, false},   {"a.test", POLICY_ALLOW, false},
        {"x.y.a.test", POLICY_ALLOW, false}, {"own.a.test", POLICY_ALLOW, true},
        {"b.test", POLICY_ALLOW, true},      {"x.b.test", POLICY_DENY, false},
        {"xa.test", POLICY_DENY, false},     {"a.test.x", POLICY_DENY, false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(policy_judge(policy, cases[i].host).action, cases[i].action);
        assert_int_equal(policy_judge(policy, cases[i].host).is_named, cases[i].is_named);
    }
    assert_false(policy_is_open(policy) || policy_is_closed(policy));
    cJSON_Delete(policy);
    assert_false(policy_judge(NULL, "a.test").is_named);
}

static void a_request_reads_the_same_however_it_is_cut(void **state)
{
    static const char request[] =
        "POST http://A.test:81?q HTTP/1.1\r\nEmpty:\r\nProxy-Connection: x\r\n"
        "Transfer-Encoding: chunked\r\n\r\n1;e=1\r\nx\r\n0\r\nT: 1\r\n\r\nnext";
    for (uint64_t seed = 1; seed <= 200; seed++) {
        uint64_t random = seed;
        struct reader *reader = reader_new(READER_REQUEST);
        struct buf input = {0};
        struct buf body = {0};
        size_t given = 0;
        while (reader_stage(reader) != READER_AT_END) {
            const size_t wanted = 1 + unit_random(&random, seed);
            const size_t length = SMALLER(wanted, strlen(request) - given);
            buf_append(&input, request + given, length);
            given += length;
            size_t used = 0;
            assert_int_equal(reader_feed(reader, &input, &used, &body, NULL), 0);
            buf_consume(&input, used);
        }
        assert_string_equal(request + given - input.length, "next");
        assert_string_equal(buf_text(&body), "1\r\nx\r\n0\r\n\r\n");
        struct destination destination;
        assert_int_equal(head_route(reader_head(reader), NULL, &destination, NULL), 0);
        buf_truncate(&body, 0);
        head_write(reader_head(reader), "", &body);
        assert_string_equal(buf_text(&body), "POST /?q HTTP/1.1\r\nEmpty: \r\nTransfer-Encoding: "
                                             "chunked\r\nHost: a.test:81\r\n\r\n");
        buf_free(&body);
        buf_free(&input);
        reader_free(reader);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_machine_and_its_link_are_never_reached),
        cmocka_unit_test(a_private_address_needs_its_exact_name),
        cmocka_unit_test(their_neighbours_are_public),
        cmocka_unit_test(the_first_rule_decides_and_only_a_name_names),
        cmocka_unit_test(a_request_reads_the_same_however_it_is_cut),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
