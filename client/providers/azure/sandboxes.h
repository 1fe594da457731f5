/* The Sandboxes API's calls about whole sandboxes, in both dialects. easel-local serves it too. */
#pragma once

#include "client/rest/call.h"
#include "client/sandbox/kind.h"

extern const struct kind_sleeping sandboxes_sleeping;
/* Its members. */
int sandboxes_stop(struct task *task, struct sandbox *sandbox, struct error *error);
void sandboxes_keep_awake(struct task *task, struct sandbox *sandbox);
int sandboxes_set_idle(struct task *task, struct sandbox *sandbox, int64_t seconds,
                       struct error *error);

/* Takes the policies out of `sandbox`. EPROTO without a usable id. Free `report` either way. */
int sandboxes_parse(cJSON *sandbox, struct report *report, struct error *error);
/* `fills_pages`: the server is known to make a page as long as it is asked to. */
int sandboxes_list(struct task *task, struct provider *provider, bool fills_pages,
                   struct reports *reports, struct error *error);
int sandboxes_look(struct task *task, struct sandbox *sandbox, struct report *report,
                   struct error *error);
int sandboxes_remove(struct task *task, struct sandbox *sandbox, struct error *error);
/* Sends `call`, which has the body, once. The order's variables are kept out of any error. */
int sandboxes_create(struct task *task, struct provider *provider, const struct order *order,
                     struct call *call, struct report *report, struct error *error);
/* A POST that changes the sandbox, whose state is then as the reply says, or else in doubt. */
int sandboxes_post(struct task *task, struct sandbox *sandbox, struct call *call,
                   struct error *error);
