/* Having exactly one sandbox made, under a name that is free. */
#pragma once

#include "client/sandbox/kind.h"

/* Gives it its nonce and its egress. Free it whatever the result. */
int order_start(struct order *order, const struct provider *provider,
                const struct sandbox_plan *plan, struct error *error);
void order_free(struct order *order);
/* Adds the values of its variables, which no error may quote. */
void order_add_values(const struct order *order, struct strings *values);
/* order_place does this too; it is for failing before long work. */
int order_check_name_free(struct task *task, struct provider *provider, const char *name,
                          struct error *error);
/* Once the create has been sent, an interrupt waits for its outcome. */
int order_place(struct task *task, struct provider *provider, const struct order *order,
                struct sandbox **sandbox, struct error *error);
/* Records the new sandbox's declared egress and trust. */
int order_record(struct task *task, const struct order *order, struct sandbox *sandbox,
                 struct error *error);
