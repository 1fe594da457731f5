/* What differs between the HTTP services of providers. */
#pragma once

#include "client/net/http.h"
#include "client/rest/verdict.h"
#include "client/sandbox/provider.h"

/* Each is a text to free, or NULL. */
struct destination {
    char *endpoint;
    char *prefix; /* of every path */
    char *token;
};

struct service {
    /* `refused`, if not NULL, is a token that the service has just turned down. */
    int (*find_destination)(struct task *task, struct provider *provider, const char *refused,
                            struct destination *destination, struct error *error);
    /* Completes a URL. May be NULL. */
    void (*finish_url)(const struct provider *provider, struct buf *url);
    const char *token_header; /* NULL: it is a bearer token */
    int bad_token_status;     /* besides 401 */
    bool is_direct;           /* no proxy lies before it */
    /* `body` is NULL where it is empty or no JSON; `is_empty` tells which. */
    struct verdict (*judge)(const struct http_reply *reply, const cJSON *body, bool is_empty);
    /* Fails with the likeliest cause of a 401 or 403, and its mend. */
    int (*explain_denial)(struct provider *provider, const char *token, int status,
                          struct error *error);
    /* After a call has ended with 403. May be NULL. */
    void (*note_forbidden)(struct provider *provider);
};
