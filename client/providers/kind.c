#include "client/providers/kind.h"

#include "client/providers/sandboxes.h"

const struct provider_kind *kind_of(enum provider_type type)
{
    (void)type;
    return &sandboxes_kind;
}
