#include "client/providers/kind.h"

#include "client/providers/azure/sandboxes.h"
#include "client/providers/command/command.h"
#include "client/providers/listen/listen.h"
#include "client/providers/sessions/sessions.h"

const struct provider_kind *kind_of(enum provider_type type)
{
    static const struct provider_kind *const kinds[] = {
        [PROVIDER_LOCAL] = &sandboxes_kind,         [PROVIDER_AZURE_SANDBOXES] = &sandboxes_kind,
        [PROVIDER_AZURE_SESSIONS] = &sessions_kind, [PROVIDER_COMMAND] = &command_kind,
        [PROVIDER_LISTEN] = &listen_kind,
    };
    return kinds[type];
}
