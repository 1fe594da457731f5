/* The sandbox's end of a forwarded connection. */
#pragma once

#include "guest/service.h"

service_fn forward_serve;
