/* The guest's file services. core/files/messages.h has what they say. */
#pragma once

#include "guest/service.h"

service_fn files_serve_list;
service_fn files_serve_fetch;
service_fn files_serve_read;
service_fn files_serve_hashes;
service_fn files_serve_stage;
service_fn files_serve_apply;
service_fn files_serve_lock;
service_fn files_serve_kept;
service_fn files_serve_drop;
service_fn files_serve_events;
