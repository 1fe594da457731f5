/*
 * Not every server reports a sandbox's policy. Until one has been seen to, the policy that easel
 * last sent stands for it.
 */
#include "client/providers/e2b/network.h"

#include "client/egress/presets.h"
#include "client/providers/e2b/api.h"
#include "client/providers/e2b/rules.h"
#include "client/sandbox/record.h"
#include "client/sandbox/secrets.h"
#include "core/base/text.h"

#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

/* In the record. */
#define SENT "e2b_policy_sent"
#define IS_REPORTED "e2b_policy_is_reported"

char *network_stamp(const cJSON *network)
{
    char *text = json_print(network);
    char *stamp = mem_format("%016" PRIx64, XXH3_64bits(text, strlen(text)));
    free(text);
    return stamp;
}

void network_note_report(struct task *task, struct sandbox *sandbox, const struct report *report)
{
    cJSON *record = NULL;
    if (report->egress && record_load(sandbox, &record, NULL) == 0 &&
        !json_is_true(record, IS_REPORTED))
        record_set(task, sandbox, IS_REPORTED, cJSON_CreateTrue(), NULL);
    cJSON_Delete(record);
}

static bool was_sent_unreported(const struct sandbox *sandbox, const struct egress *egress)
{
    cJSON *record = NULL;
    record_load(sandbox, &record, NULL);
    cJSON *network = rules_of(egress);
    char *stamp = network_stamp(network);
    const char *sent = json_get(record, SENT)
                           ? json_text(record, SENT)
                           : json_text(sandbox_report(sandbox)->own, NETWORK_LABEL);
    const bool was_sent = !json_is_true(record, IS_REPORTED) && text_equals(sent, stamp);
    free(stamp);
    cJSON_Delete(network);
    cJSON_Delete(record);
    return was_sent;
}

/* A listing never has the policy, so nothing passes on its word. */
static int judge(const struct sandbox *sandbox, const struct egress *egress, struct error *error)
{
    const struct report *report = sandbox_report(sandbox);
    const bool is_cut_off = cJSON_IsFalse(json_get(report->own, "allowInternetAccess"));
    if (!report->egress && report->is_whole && was_sent_unreported(sandbox, egress))
        return 0;
    cJSON *network = cJSON_Duplicate(report->egress, true);
    if (is_cut_off && (!network || cJSON_IsObject(network))) {
        network = network ? network : cJSON_CreateObject();
        json_set(network, "denyOut",
                 cJSON_CreateStringArray((const char *[]){RULES_EVERYTHING}, 1));
    }
    const int result =
        rules_judge(egress, network, &sandbox_settings(sandbox)->egress_accept, error);
    cJSON_Delete(network);
    return result;
}

static int apply(struct task *task, struct sandbox *sandbox, const struct egress *egress,
                 struct error *error)
{
    cJSON *network = rules_of(egress);
    char *stamp = network_stamp(network);
    struct call call = {.method = "PUT",
                        .sandbox = sandbox,
                        .path = "/network",
                        .json = network,
                        .repeatable = true};
    int result = api_send(task, sandbox_provider(sandbox), &call, error);
    if (result == -ENOENT && sandbox_state(sandbox) != SANDBOX_RUNNING)
        result = error_mark(error, result, ERROR_WRONG_STATE);
    if (result == 0)
        result = record_set(task, sandbox, SENT, cJSON_CreateString(stamp), error);
    free(stamp);
    cJSON_Delete(network);
    return result;
}

const struct kind_policy e2b_policy = {
    .judge = judge, .apply = apply, .uses_secret = rules_use_secret};

static int add_name(void *names, cJSON *item, int64_t skew_ms, struct error *error)
{
    (void)skew_ms;
    return secrets_add_name(names, json_text(item, "name"), error);
}

static int list_secrets(struct task *task, struct provider *provider, struct strings *names,
                        struct error *error)
{
    return api_read_list(task, provider, &(struct api_list){"/secrets?limit=100", add_name, names},
                         error);
}

/* One that exists is changed by another call. */
static int set_secret(struct task *task, struct provider *provider, const char *name,
                      const char *value, struct error *error)
{
    /* A secret has one value here, so it is the form that its preset sends. */
    const char *part = NULL;
    char *derived = presets_derive(name, value, &part);
    struct strings secrets = {0};
    strings_adopt(&secrets, derived ? derived : mem_string(value));
    cJSON *body = cJSON_CreateObject();
    cJSON_AddStringToObject(body, "name", name);
    cJSON_AddStringToObject(body, "value", secrets.items[0]);
    char *path = mem_format("/secrets/%s", name);
    struct call call = {.method = "POST",
                        .path = "/secrets",
                        .json = body,
                        .repeatable = true,
                        .is_private = true,
                        .secrets = &secrets};
    int result = api_send(task, provider, &call, error);
    if (result < 0 && call.kind == ERROR_WRONG_STATE) {
        json_set(body, "name", NULL);
        call.path = path;
        result = api_send(task, provider, &call, error);
    }
    free(path);
    strings_free(&secrets);
    cJSON_Delete(body);
    return result;
}

static int remove_secret(struct task *task, struct provider *provider, const char *name,
                         struct error *error)
{
    char *path = mem_format("/secrets/%s", name);
    const int result =
        api_send(task, provider,
                 &(struct call){.method = "DELETE", .path = path, .repeatable = true}, error);
    free(path);
    return result;
}

const struct kind_secrets e2b_secrets = {list_secrets, set_secret, remove_secret};
