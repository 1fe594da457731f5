/* The simple menus. */
#pragma once

struct mux;

void lists_show_keys(struct mux *mux);
void lists_show_commands(struct mux *mux);
void lists_show_messages(struct mux *mux);
void lists_show_windows(struct mux *mux);
