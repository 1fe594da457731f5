/* A program's reports, and what a guest says of its terminals, offers and ports: all stays text. */
#include "tests/fuzz/fuzz.h"

#include "core/base/text.h"
#include "core/link/ports.h"
#include "core/term/console.h"

#include <assert.h>
#include <string.h>

static void check_text(const char *text)
{
    assert(text_is_printable(text, strlen(text)));
}

static void check_status(const struct term_status *status)
{
    check_text(status->message);
    check_text(status->app);
    check_text(status->title);
    check_text(status->cwd);
    check_text(term_status_word(status));
}

/* Each line is one report, or with a first ESC any output. */
static void as_reports(const uint8_t *data, size_t size)
{
    struct term_open open = {.name = "t", .writer = 1, .columns = 20, .rows = 4};
    struct unpack in = unpack_start(data, size);
    rules_unpack(&in, &open.rules);
    struct console *console = console_new(&open);
    int64_t now = 1;
    for (size_t at = 0, length = 0; at < size; at += length + 1, now += 100) {
        const uint8_t *end = memchr(data + at, '\n', size - at);
        length = (size_t)((end ? end : data + size) - data) - at;
        if (data[at] != '\033')
            console_output(console, "\033]7501;", strlen("\033]7501;"), now);
        console_output(console, data + at, length, now);
        console_output(console, "\a", 1, now);
        assert(console_settle(console, now) > now);
        check_status(console_status(console));
    }
    console_exited(console, 0);
    check_status(console_status(console));
    console_free(console);
    term_open_free(&open);
}

static void as_roster(const uint8_t *data, size_t size)
{
    struct unpack in = unpack_start(data, size);
    struct term_list list = {0};
    struct term_offer offer;
    term_unpack_list(&in, &list);
    term_unpack_offer(&in, &offer);
    for (size_t i = 0; i < list.count; i++)
        check_status(&list.items[i]);
    check_text(offer.url);
    free(list.items);
}

static void as_ports(const uint8_t *data, size_t size)
{
    struct ports ports = {0};
    ports_unpack(data, size, &ports);
    for (size_t i = 0; i < ports.count; i++) {
        check_text(ports.items[i].program);
        assert(ports_find(&ports, ports.items[i].number) == &ports.items[i]);
    }
    free(ports.items);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    as_reports(data, size);
    as_roster(data, size);
    as_ports(data, size);
    return 0;
}
