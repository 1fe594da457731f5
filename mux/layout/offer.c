#include "mux/layout/offer.h"

#include "core/base/text.h"
#include "mux/layout/browse.h"
#include "mux/layout/layout.h"

enum { SETTLE_MS = 1000, TITLE_COLUMNS = 16, HOST_COLUMNS_LEAST = 16, OTHER_COLUMNS = 56 };

void offer_free(struct offer *offer)
{
    free(offer->url);
    *offer = (struct offer){0};
}

/* That of the sandbox in view comes first, so that no other can crowd it out. */
static struct source *choose(const struct layout *layout)
{
    const struct pane *pane = layout_pane(layout);
    struct source *chosen = NULL;
    LIST_EACH (source, &layout->sources, struct source, link) {
        if (roster_offer(source->roster) && (!chosen || (pane && pane->sandbox == source->sandbox)))
            chosen = source;
    }
    return chosen;
}

static void show_as_message(struct layout *layout)
{
    struct line line = {0};
    struct buf text = {0};
    offer_show(layout, &line);
    for (size_t i = 0; i < line.count; i++)
        buf_append_text(&text, line.spans[i].text);
    messages_show(layout->display, "%s", buf_text(&text));
    buf_free(&text);
    line_free(&line);
}

void offer_tend(struct layout *layout)
{
    struct offer *offer = &layout->offer;
    struct source *source = choose(layout);
    const char *url = source ? roster_offer(source->roster)->url : NULL;
    if (source == offer->source && text_equals(url, offer->url))
        return;
    offer_free(offer);
    if (!source)
        return;
    struct error error;
    if (address_read(url, &offer->address, &error) < 0) {
        messages_show(layout->display, "an offer of %s is refused: %s",
                      sandbox_title(source->sandbox), error.text);
        roster_dismiss_offer(source->roster);
        return;
    }
    offer->source = source;
    offer->url = mem_string(url);
    if (!layout_has_bar(layout))
        show_as_message(layout);
}

void offer_show(struct layout *layout, struct line *line)
{
    struct offer *offer = &layout->offer;
    if (!offer->source)
        return;
    const struct address *address = &offer->address;
    /* A host's end says whose it is. */
    const int room = LARGER(layout->display->tty.columns - OTHER_COLUMNS, HOST_COLUMNS_LEAST);
    const int cut = LARGER((int)strlen(address->host) - room, 0);
    struct buf keys = {0};
    config_append_keys_for(&layout->display->config, "open-offer", &keys);
    const int start = line->width;
    line_add(line, TONE_BAR_NOTABLE, " %s", sandbox_title(offer->source->sandbox));
    line_cut(line, start + TITLE_COLUMNS);
    line_add(line, TONE_BAR_NOTABLE, ": open %s%s:%u", cut > 0 ? "..." : "", address->host + cut,
             address->port);
    line_on_click(line, "open-offer");
    if (address->callback)
        line_add(line, TONE_BAR_NOTABLE, ", forward %u", address->callback);
    line_add(line, TONE_BAR_NOTABLE, "? (%s) ", keys.length > 0 ? buf_text(&keys) : "open-offer");
    line_on_click(line, "open-offer");
    buf_free(&keys);
    if (offer->shown_at == 0)
        offer->shown_at = clock_ms();
}

int offer_dismiss(struct layout *layout, struct error *error)
{
    if (!layout->offer.source)
        return error_set(error, ENOENT, "no sandbox has offered an address");
    roster_dismiss_offer(layout->offer.source->roster);
    offer_free(&layout->offer);
    display_redraw(layout->display);
    return 0;
}

int offer_accept(struct layout *layout, struct error *error)
{
    const struct offer *offer = &layout->offer;
    offer_tend(layout);
    /* Without a message, which would cover it. */
    if (offer->source && (offer->shown_at == 0 || clock_ms() - offer->shown_at < SETTLE_MS)) {
        display_ring(layout->display);
        return 0;
    }
    const int result =
        offer->source ? browse_open(layout, offer->source->sandbox, offer->url, error) : 0;
    return result < 0 ? result : offer_dismiss(layout, error);
}
