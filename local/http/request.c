#include "local/http/request.h"

#include "core/base/text.h"

#include <microhttpd.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FILE_PIECE_SIZE = 256 * 1024 };

const char *request_header(const struct request *request, const char *name)
{
    return MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}

const char *request_query(const struct request *request, const char *name)
{
    const char *value = NULL;
    size_t length = 0;
    MHD_lookup_connection_value_n(request->connection, MHD_GET_ARGUMENT_KIND, name, strlen(name),
                                  &value, &length);
    return value && strlen(value) == length ? value : NULL;
}

static void answer(struct request *request, unsigned status, struct MHD_Response *response,
                   const char *content_type)
{
    request->status = status;
    request->response = mem_require(response);
    if (content_type)
        MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, content_type);
}

void request_answer_json(struct request *request, unsigned status, cJSON *value)
{
    char *text = mem_require(cJSON_PrintUnformatted(value));
    cJSON_Delete(value);
    answer(request, status,
           MHD_create_response_from_buffer(strlen(text), text, MHD_RESPMEM_MUST_FREE),
           status >= MHD_HTTP_BAD_REQUEST ? "application/problem+json" : "application/json");
}

void request_answer_empty(struct request *request, unsigned status)
{
    answer(request, status, MHD_create_response_from_buffer(0, NULL, MHD_RESPMEM_PERSISTENT), NULL);
}

void request_refuse(struct request *request, unsigned status, const char *title, const char *detail)
{
    cJSON *problem = cJSON_CreateObject();
    cJSON_AddStringToObject(problem, "title", title);
    cJSON_AddNumberToObject(problem, "status", status);
    cJSON_AddStringToObject(problem, "detail", detail);
    request_answer_json(request, status, problem);
}

/* A file that shrinks on the way breaks the connection, so that nobody takes a part for all. */
static ssize_t read_piece(void *fd, uint64_t offset, char *piece, size_t size)
{
    const ssize_t got = pread(*(int *)fd, piece, size, (off_t)offset);
    return got > 0 ? got : MHD_CONTENT_READER_END_WITH_ERROR;
}

static void close_file(void *fd)
{
    close(*(int *)fd);
    free(fd);
}

void request_answer_file(struct request *request, int fd, const char *content_type)
{
    struct stat status = {0};
    fstat(fd, &status);
    const uint64_t size = (uint64_t)status.st_size;
    answer(request, MHD_HTTP_OK,
           MHD_create_response_from_callback(size, SMALLER(size + 1, FILE_PIECE_SIZE), read_piece,
                                             mem_copy(&fd, sizeof fd), close_file),
           content_type);
}

void request_answer_websocket(struct request *request, websocket_handler *handler)
{
    const char *protocol = request_header(request, MHD_HTTP_HEADER_UPGRADE);
    if (text_equals_any_case(protocol, "websocket") &&
        request_header(request, MHD_HTTP_HEADER_SEC_WEBSOCKET_KEY))
        request->upgrade = handler;
    else
        request_refuse(request, MHD_HTTP_BAD_REQUEST, "InvalidRequest", "this is a WebSocket");
}
