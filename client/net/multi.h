/* libcurl's multi interface on the loop. Its transfers share their connections. */
#pragma once

#include "core/task/task.h"

#include <curl/curl.h>

struct multi;

struct multi_transfer {
    CURL *handle;
    bool done;
    CURLcode result;
    struct condition ended;
};

NEVER_NULL struct multi *multi_new(uv_loop_t *loop);
void multi_close(struct multi *multi);
void multi_add(struct multi *multi, struct multi_transfer *transfer);
/* Ends the transfer, done or not. */
void multi_remove(struct multi *multi, struct multi_transfer *transfer);
