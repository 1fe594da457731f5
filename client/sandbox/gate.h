/* Sleeping and waking. The endpoints and the exec stream pass the gate by themselves. */
#pragma once

#include "client/sandbox/sandbox.h"

/*
 * Returns once the sandbox runs with its declared egress, waking it if `access` does. All callers,
 * in all processes, share one resume. A sandbox last seen running passes without a request.
 */
int gate_pass(struct task *task, struct sandbox *sandbox, const struct access *access,
              struct error *error);
/* Whether dialling it before it is known to run can neither wake it nor pass by a check. */
bool gate_may_presume(const struct sandbox *sandbox);
/* Before a call that changes something: has gate_pass judge a policy that is at most 2 s old. */
int gate_review_egress(struct task *task, struct sandbox *sandbox, struct error *error);
/* Before a connection opens: asks afresh, unless a report has just come that nothing has used. */
int gate_confirm(struct task *task, struct sandbox *sandbox, struct error *error);
/* When it was last reported, by clock_ms; 0 if never, or if that is in doubt. */
int64_t gate_heard_at(const struct sandbox *sandbox);
/* Asks for sandbox_state afresh, which counts as no activity. One that is gone is no failure. */
int gate_look(struct task *task, struct sandbox *sandbox, struct error *error);
/* The same for a caller that asks again and again: not within `age_ms`, and many share a listing.
 */
int gate_poll(struct task *task, struct sandbox *sandbox, int64_t age_ms, struct error *error);
/* Whether gate_poll would list its provider. */
bool gate_polls_by_listing(const struct sandbox *sandbox);
/* sandbox_warning, which is asked after afresh if it rests on a listing alone. */
char *gate_warning(struct task *task, struct sandbox *sandbox);
/* For a provider whose sandboxes wake by being dialled: `access` has just done that. */
void gate_note_woken(struct task *task, struct sandbox *sandbox, const struct access *access);
/* Returns once it is suspended. */
int gate_suspend(struct task *task, struct sandbox *sandbox, struct error *error);

/*
 * Waits until another process on this machine wakes or suspends the sandbox, or this one learns of
 * a new state; then 0, else ETIMEDOUT. It sends nothing and does not poll.
 */
int gate_await_news(struct task *task, struct sandbox *sandbox, int64_t deadline);
