/* The endpoints that list, make, stop, resume, change and delete sandboxes. */
#pragma once

#include "local/api/call.h"

endpoint lifecycle_list;
endpoint lifecycle_create;
endpoint lifecycle_get;
endpoint lifecycle_delete;
endpoint lifecycle_stop;
endpoint lifecycle_resume;
endpoint lifecycle_set_policy;
endpoint lifecycle_set_egress;
endpoint lifecycle_decisions;
