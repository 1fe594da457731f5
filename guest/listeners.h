/* Tells a client which TCP ports are listened on in the sandbox. */
#pragma once

#include "guest/service.h"

service_fn listeners_serve;
