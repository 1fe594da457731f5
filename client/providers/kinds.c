/* Every type of provider. Those that need no settings come in this order. */
#include "client/providers/azure/azure.h"
#include "client/providers/command/command.h"
#include "client/providers/e2b/e2b.h"
#include "client/providers/listen/listen.h"
#include "client/providers/local/local.h"
#include "client/providers/sessions/sessions.h"

const struct provider_type *const provider_types[] = {
    &local_kind.type,
    &azure_kind.type,
    &sessions_kind.type,
    &e2b_kind.type,
    &command_kind.type,
    &listen_kind.type,
    NULL,
};
