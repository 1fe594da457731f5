/* The endpoints for what the group holds beside sandboxes: secrets, images and snapshots. */
#pragma once

#include "local/api/call.h"

endpoint resources_list_secrets;
endpoint resources_put_secret;
endpoint resources_delete_secret;
endpoint resources_list_images;
endpoint resources_import_image;
endpoint resources_get_image;
endpoint resources_delete_image;
endpoint resources_list_snapshots;
endpoint resources_take_snapshot;
endpoint resources_delete_snapshot;
