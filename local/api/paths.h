/* The six file endpoints. The sandbox's init resolves each path; the host never does. */
#pragma once

#include "local/api/call.h"

endpoint paths_read;
endpoint paths_write;
endpoint paths_delete;
endpoint paths_list;
endpoint paths_stat;
endpoint paths_mkdir;
