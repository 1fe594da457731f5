/* Commands with streamed input and output. core/link/services.h has the messages. */
#pragma once

#include "guest/service.h"

service_fn exec_serve;
service_fn exec_serve_signal;
