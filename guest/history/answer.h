/* Answering a request of core/history/timeline.h. */
#pragma once

#include "guest/history/recorder.h"
#include "guest/history_ipc/ipc.h"

void answer_request(struct task *task, struct recorder *recorder, struct ipc *ipc);
/* Ends a reply: plainly after 0, else with `error`. */
void answer_end(struct task *task, struct ipc *ipc, int result, const struct error *error);
