#include "client/sandbox/trust.h"

#include "client/sandbox/record.h"

bool trust_holds(const struct sandbox *sandbox)
{
    cJSON *record = NULL;
    if (record_load(sandbox, &record, NULL) < 0)
        return false;
    const bool trusted = json_get(record, "trusted") ? json_is_true(record, "trusted")
                                                     : sandbox_settings(sandbox)->trust;
    cJSON_Delete(record);
    return trusted;
}

int trust_set(struct task *task, struct sandbox *sandbox, bool trusted, struct error *error)
{
    return record_set(task, sandbox, "trusted", cJSON_CreateBool(trusted), error);
}
