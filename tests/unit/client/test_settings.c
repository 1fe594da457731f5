#include "tests/unit/unit.h"

#include "client/providers/azure/settings.h"
#include "core/base/text.h"
#include "core/net/proxy.h"

#include <string.h>

#define AZURE "type=azure-sandboxes\nsubscription=s\nresource_group=r\ngroup=g\nregion=north\n"

static int forget_the_user(void **state)
{
    return clearenv() | setenv("HOME", "/nonexistent", 1);
}

static struct settings *parsed(const char *text)
{
    struct settings *settings = NULL;
    struct error error = {0};
    if (settings_parse("config", text, strlen(text), &settings, &error) < 0)
        fail_msg("%s", error.text);
    return settings;
}

static void defaults_are_filled_in(void **state)
{
    struct settings *settings = parsed("[provider work]\n" AZURE);
    const struct provider_settings *work = &settings->providers[0];
    assert_int_equal(settings->provider_count, 1);
    assert_string_equal(work->endpoint, "https://management.north.azuredevcompute.io");
    assert_string_equal(work->root, "/workspace");
    assert_int_equal(work->requests_per_minute, 600);
    assert_int_equal(work->timeout_ms, 30000);
    assert_true(work->guest && work->wake_on_access && !work->trust);
    settings_free(settings);

    settings = parsed("[mux]\nprefix = C-a\n");
    assert_int_equal(settings->provider_count, 1);
    assert_string_equal(settings->providers[0].type->name, "local");
    assert_string_equal(settings->mux[0].value, "C-a");
    settings_free(settings);
}

static void quotes_and_comments_leave_a_shell_line_whole(void **state)
{
    const char *cases[][2] = {
        {"cat f ; a comment", "cat f"},
        {"cat f # a comment", "cat f"},
        {"\"a ; b\" ; it's a comment", "a ; b"},
        {"'echo \"x\"'", "echo \"x\""},
        {"a; b#c", "a; b#c"},
        {"sh -c 'a ; b' ; comment", "sh -c 'a ; b'"},
        {"\"/my tools/token\" --for \"x\"", "\"/my tools/token\" --for \"x\""},
        {"“cat f”", "cat f"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *text = mem_format(
            "\xef\xbb\xbf [Provider w] ; note\r\n  TOKEN_Command = %s\r\n" AZURE, cases[i][0]);
        struct settings *settings = parsed(text);
        const struct azure_settings *azure = settings->providers[0].own;
        assert_string_equal(azure->token_command, cases[i][1]);
        settings_free(settings);
        free(text);
    }
}

static void a_fault_is_named_with_its_line(void **state)
{
    const char *cases[][3] = {
        {"type = local", "line 1", "must come after"},
        {"\n[provder a]", "line 2", "no section"},
        {"[provider]", "line 1", "NAME"},
        {"[provider ../a]\ntype=local", "line 1", "letters"},
        {"[provider a]\n\n[mux]", "line 1", "type"},
        {"[provider a]\ntype=docker", "line 2", "docker"},
        {"[provider a]\ntyp=local\ntype=local", "line 2", "no key 'typ'"},
        {"[provider a]\ntype=local\ntimeout=soon", "line 3", "timeout"},
        {"[provider a]\ntype=local\ntimeout=0", "line 3", "longer than 0"},
        {"[provider a]\ntype=local\nroot=work", "line 3", "absolute"},
        {"[provider a]\ntype=local\nroot=/a/../b", "line 3", "absolute"},
        {"[provider a]\ntype=local\negress=", "line 3", "give a value"},
        {"[provider a]\ntype=local\nguest=on\n", "line 3", "auto"},
        {"[provider a]\ntype=local\ntrust=no\nTrust=yes", "line 4", "line 3"},
        {"[provider a]\ntype=local\n[provider a]", "line 3", "already"},
        {"[provider a]\ntype=local\nwake", "line 3", "key = value"},
        {"[provider a]\n" AZURE "endpoint=http://example.com", "line 7", "https"},
        {"[provider a]\n" AZURE "endpoint=http://127.0.0.1@example.com", "line 7", "user"},
        {"[provider a]\n" AZURE "endpoint=http://127.0.0.1.example.com", "line 7", "https"},
        {"\n[provider a]\ntype=azure-sandboxes", "line 2", "subscription"},
        {"[provider a]\ntype=command\ncommand=ssh x\negress=deny", "line 4", "no key 'egress'"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct settings *settings = NULL;
        struct error error = {0};
        const int result =
            settings_parse("config", cases[i][0], strlen(cases[i][0]), &settings, &error);
        if (result == 0 || !strstr(error.text, cases[i][1]) || !strstr(error.text, cases[i][2]))
            fail_msg("case %zu gave '%s'", i, error.text);
    }
}

static void proxies_are_chosen_by_scheme_and_exemption(void **state)
{
    const char *cases[][2] = {
        {"https://a.example.com/x", "http://secure:1"},
        {"https://a.inside.test", NULL},
        {"https://INSIDE.test", NULL},
        {"https://notinside.test", "http://secure:1"},
        {"https://10.1.2.3", NULL},
        {"https://11.1.2.3", "http://secure:1"},
        {"https://one.test:8443", NULL},
        {"https://one.test", "http://secure:1"},
        {"http://127.0.0.1:9", NULL}, /* its token would leave the machine in the clear */
    };
    setenv("HTTPS_PROXY", "secure:1", 1);
    setenv("http_proxy", "http://plain:2", 1);
    setenv("no_proxy", ".inside.test, 10.0.0.0/8,one.test:8443", 1);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *proxy = proxy_for(cases[i][0]);
        if (!text_equals(proxy, cases[i][1]))
            fail_msg("%s goes through %s", cases[i][0], proxy ? proxy : "none");
        free(proxy);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(defaults_are_filled_in),
        cmocka_unit_test(quotes_and_comments_leave_a_shell_line_whole),
        cmocka_unit_test(a_fault_is_named_with_its_line),
        cmocka_unit_test(proxies_are_chosen_by_scheme_and_exemption),
    };
    return cmocka_run_group_tests(tests, forget_the_user, NULL);
}
