/* When a request has to wait for a directory's listing. */
#pragma once

#include "fs/driver/volume.h"

enum listing_purpose {
    LISTING_TO_LOOK_UP,
    LISTING_TO_READ,
    LISTING_TO_MISS,    /* a name is not in it, so an old listing is as good as none */
    LISTING_TO_BE_SURE, /* unless changes are pushed, it must be asked for now */
};

int listing_need(struct node *directory, const struct demand *demand, enum listing_purpose purpose);
/* Waits until the sandbox has `node` where the mount shows it. */
int listing_need_settled(const struct node *node, const struct demand *demand);
/*
 * Gives an earlier mount's changes the time to arrive, since the view can only guess how far that
 * had got. It never fails.
 */
int listing_need_recovered(const struct volume *volume, const struct demand *demand);
