/* Tells a client's watcher whether the sandbox is working. */
#pragma once

#include "guest/service.h"

service_fn watch_serve;
service_fn watch_serve_hold;
