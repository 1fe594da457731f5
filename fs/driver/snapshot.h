/*
 * What the sandbox last said of its directories, kept for the next mount, which serves it as last
 * seen and compares it with the sandbox. The pending changes are no part of it.
 */
#pragma once

#include "fs/driver/volume.h"

void snapshot_save(const struct volume *volume);
void snapshot_load(struct volume *volume);
