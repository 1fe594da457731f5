/* One call to a provider's service: its token, its budget, and the retries that are safe. */
#pragma once

#include "client/net/http.h"
#include "client/rest/ledger.h"
#include "client/rest/verdict.h"
#include "client/sandbox/sandbox.h"
#include "core/net/websocket.h"

struct call {
    const char *method;
    const struct sandbox *sandbox; /* if set, `path` is under that sandbox's URL */
    const char *path;              /* encoded, with any query; may be NULL */
    const char *link;              /* in place of `path`: a paging link, which is checked */
    const char *header;            /* one more line; may be NULL */
    const cJSON *json;             /* the body; else `source`, if there is one */
    const struct body_source *source;
    struct body_sink *sink;    /* for a reply that is not JSON */
    struct websocket **socket; /* makes the call an upgrade */
    bool wants_json;           /* a reply that is none leaves the outcome unknown */
    bool repeatable;
    bool is_sent_once;             /* but for a new token, or after waking */
    bool is_private;               /* what the service says may echo the body, so is not quoted */
    const struct strings *secrets; /* a sentence with one of them in it is not quoted either */
    enum budget_class budget;      /* BUDGET_SPARE is sent once */
    int64_t extra_ms;              /* that the reply may take on top of `timeout` */
    /* Words for a part that the service may not know, ending with NULL: see ERROR_UNKNOWN_PART. */
    const char *const *optional;
    struct http_reply *whole_reply; /* may be NULL; else gets the last, to free */

    /* Results. */
    cJSON *reply; /* to delete; NULL unless the call succeeded with JSON */
    int status;
    enum error_kind kind;
};

/* Passes no gate: "not running" is SANDBOX_IS_ASLEEP. The error names no sandbox. */
int call_send(struct task *task, struct provider *provider, struct call *call, struct error *error);

/*
 * A call into a sandbox: through the gate, and again after "not running". Only a call that reads
 * may go to one whose egress is not the declared one. The error names the sandbox.
 */
int call_sandbox(struct task *task, struct sandbox *sandbox, const struct access *access,
                 struct call *call, struct error *error);
