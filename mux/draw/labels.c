#include "mux/draw/labels.h"

#include "core/base/text.h"

#define ELLIPSIS ".."

/* What the user has called it, else what runs in it; NULL for a shell with only a number. */
static const char *own_name(const struct window *window)
{
    const struct term_status *status = terminal_status(window->focused->terminal);
    if (window->name)
        return window->name;
    if (status->name[strspn(status->name, "0123456789")])
        return status->name;
    if (*status->app)
        return status->app;
    return *status->program && !status->at_prompt ? status->program : NULL;
}

static char *label_of(const struct window *window)
{
    const struct sandbox *sandbox = window->focused->sandbox;
    const char *name = own_name(window);
    bool shares_name = false;
    bool shares_sandbox = false;
    LIST_EACH (other, &window->layout->windows, struct window, link) {
        shares_name |= name && other != window && text_equals(own_name(other), name);
        shares_sandbox |= other != window && other->focused->sandbox == sandbox;
        if (shares_sandbox && (shares_name || !name))
            break;
    }
    if (window->name || (name && !shares_name && shares_sandbox))
        return mem_string(name);
    if (!shares_sandbox)
        return mem_string(sandbox_title(sandbox));
    struct buf whole = {0};
    window_append_name(window, &whole);
    return buf_take(&whole);
}

static bool is_continuation(char byte)
{
    return ((uint8_t)byte & 0xc0) == 0x80;
}

/* Its beginning; or its end, where another begins alike. */
static char *shorten(const struct strings *labels, const char *label, int width)
{
    size_t size = strlen(label);
    if (chrome_width(label, size) <= width)
        return mem_string(label);
    while (chrome_width(label, size) > width || is_continuation(label[size]))
        size--;
    bool is_alike = false;
    for (size_t i = 0; i < labels->count; i++)
        is_alike |=
            !text_equals(labels->items[i], label) && !strncmp(labels->items[i], label, size);
    if (!is_alike)
        return mem_copy(label, size);
    while (chrome_width(label, strlen(label)) > width - (int)strlen(ELLIPSIS) ||
           is_continuation(*label))
        label++;
    return mem_format(ELLIPSIS "%s", label);
}

void labels_list(const struct layout *layout, int width, struct strings *labels)
{
    struct strings whole = {0};
    LIST_EACH (window, &layout->windows, struct window, link)
        strings_adopt(&whole, label_of(window));
    for (size_t i = 0; i < whole.count; i++)
        strings_adopt(labels, shorten(&whole, whole.items[i], width));
    strings_free(&whole);
}
