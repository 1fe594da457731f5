#include "local/api/lifecycle.h"

#include "core/base/units.h"
#include "local/egress/policy.h"
#include "local/sandbox/spec.h"

enum { DEFAULT_PAGE_SIZE = 100, LARGEST_PAGE_NUMBER = 1000000 };

static int read_count(const struct call *call, const char *name, int64_t *count,
                      struct error *error)
{
    const char *text = request_query(call->request, name);
    if (text && units_parse_count(text, 1, LARGEST_PAGE_NUMBER, count, error) < 0)
        return error_prefix(error, -EINVAL, "%s", name);
    return 0;
}

int lifecycle_list(struct task *task, const struct call *call, struct error *error)
{
    (void)task;
    int64_t page = 1;
    int64_t size = DEFAULT_PAGE_SIZE;
    if (read_count(call, "page", &page, error) < 0 ||
        read_count(call, "pageSize", &size, error) < 0)
        return -EINVAL;
    const char *labels = request_query(call->request, "labels");
    cJSON *list = cJSON_CreateArray();
    int64_t matches = 0;
    for (size_t i = 0; i < store_count(call->store); i++) {
        const struct sandbox *sandbox = store_at(call->store, i);
        if (labels && !spec_has_labels(sandbox_spec(sandbox), labels))
            continue;
        if (matches++ / size == page - 1)
            cJSON_AddItemToArray(list, sandbox_describe(sandbox));
    }
    request_answer_json(call->request, STATUS_OK, list);
    return 0;
}

static int report(const struct call *call, const struct sandbox *sandbox, int result)
{
    if (result == 0)
        request_answer_json(call->request, STATUS_OK, sandbox_describe(sandbox));
    return result;
}

int lifecycle_create(struct task *task, const struct call *call, struct error *error)
{
    struct sandbox *sandbox = NULL;
    int result = spec_check_create(call->body, error);
    if (result == 0)
        result = store_create(task, call->store, call->body, &sandbox, error);
    report(call, sandbox, result);
    sandbox_release(sandbox);
    return result;
}

int lifecycle_get(struct task *task, const struct call *call, struct error *error)
{
    (void)task, (void)error;
    return report(call, call->sandbox, 0);
}

int lifecycle_delete(struct task *task, const struct call *call, struct error *error)
{
    const int result = call->sandbox ? store_delete(task, call->store, call->sandbox, error) : 0;
    if (result == 0)
        request_answer_empty(call->request, call->sandbox ? STATUS_OK : STATUS_NO_CONTENT);
    return result;
}

/* The service answers with the snapshot that it took; here that is the frozen sandbox itself. */
int lifecycle_stop(struct task *task, const struct call *call, struct error *error)
{
    const int result = sandbox_stop(task, call->sandbox, error);
    if (result < 0)
        return result;
    cJSON *snapshot = cJSON_CreateObject();
    cJSON_AddStringToObject(snapshot, "id", "00000000-0000-0000-0000-000000000000");
    cJSON_AddStringToObject(snapshot, "sandboxId", sandbox_id(call->sandbox));
    request_answer_json(call->request, STATUS_OK, snapshot);
    return 0;
}

int lifecycle_resume(struct task *task, const struct call *call, struct error *error)
{
    sandbox_set_uplink(call->sandbox, json_member(call->body, "uplink"));
    return report(call, call->sandbox, sandbox_resume(task, call->sandbox, error));
}

int lifecycle_set_policy(struct task *task, const struct call *call, struct error *error)
{
    int result = spec_check_lifecycle(call->body, error);
    if (result == 0)
        result = sandbox_set_lifecycle(task, call->sandbox, call->body, error);
    return report(call, call->sandbox, result);
}

int lifecycle_set_egress(struct task *task, const struct call *call, struct error *error)
{
    int result = policy_check(call->body, error);
    if (result == 0)
        result = sandbox_set_egress(task, call->sandbox, call->body, error);
    if (result < 0)
        return result;
    cJSON *sandbox = sandbox_describe(call->sandbox);
    request_answer_json(call->request, STATUS_OK,
                        cJSON_DetachItemFromObject(sandbox, "egressPolicy"));
    cJSON_Delete(sandbox);
    return 0;
}

int lifecycle_decisions(struct task *task, const struct call *call, struct error *error)
{
    (void)task, (void)error;
    request_answer_json(call->request, STATUS_OK, sandbox_decisions(call->sandbox));
    return 0;
}
