/* The endpoints for what the group holds beside sandboxes: secrets, images and snapshots. */
#pragma once

#include "local/api/call.h"

endpoint holdings_list_secrets;
endpoint holdings_put_secret;
endpoint holdings_delete_secret;
endpoint holdings_list_images;
endpoint holdings_import_image;
endpoint holdings_get_image;
endpoint holdings_delete_image;
endpoint holdings_list_snapshots;
endpoint holdings_take_snapshot;
endpoint holdings_delete_snapshot;
