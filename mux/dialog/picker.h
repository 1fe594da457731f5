/* The menu of all providers' sandboxes and their terminals. It wakes nothing by itself. */
#pragma once

struct mux;

void picker_show(struct mux *mux);
