/* Stops and continues every process of the sandbox, unnoticed by shells with job control. */
#pragma once

struct freeze;

/* Must run as pid 1 of the sandbox. */
struct freeze *freeze_all(void);
/* Continues the processes that freeze_all stopped, and frees the record. */
void freeze_thaw(struct freeze *freeze);
