/* The simple menus. */
#pragma once

struct ui;

void lists_show_messages(struct ui *ui);
/* The panes that have `wanted` in a name, their title or their screen; with NULL all. */
void lists_show_windows(struct ui *ui, const char *wanted);
