/* The services of core/history/timeline.h. They pass each request on to the recorder. */
#pragma once

#include "guest/service.h"

service_fn history_serve;
service_fn history_serve_switch;
