/* The Azure Sandboxes API in its 2026-02-01-preview dialect. */
#pragma once

#include "local/http/server.h"

/* Its context is the store. */
server_handler routes_serve;
