/* The parts of a struct service that Azure's services share. */
#pragma once

#include "client/rest/service.h"

/* Sets the endpoint and the token. */
int entra_find_destination(struct task *task, struct provider *provider, const char *refused,
                           struct destination *destination, struct error *error);
void entra_add_version(const struct provider *provider, struct buf *url);
struct verdict entra_judge(const struct http_reply *reply, const cJSON *body, bool is_empty);
int entra_explain_denial(struct provider *provider, const char *token, int status,
                         struct error *error);
/* A kind's `check_login`. */
int entra_check_login(struct task *task, struct provider *provider, char **finding,
                      struct error *error);
