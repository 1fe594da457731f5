/* The link's `terminals` service: it passes messages, unread, to and from the daemon. */
#pragma once

#include "guest/service.h"

service_fn terminals_serve;
