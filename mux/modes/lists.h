/* The simple menus. */
#pragma once

struct ui;

void lists_show_messages(struct ui *ui);
void lists_show_windows(struct ui *ui);
