#include "fs/model/model.h"

#include "core/base/map.h"
#include "fs/model/history.h"
#include "fs/model/pending.h"

void model_init(struct model *model, const struct model_host *host, uint32_t slot, uint64_t journal)
{
    *model = (struct model){
        .host = host,
        .merges = true,
        .pending = pending_new(journal),
        .histories = histories_new(),
        .audits = map_new(),
    };
    tree_init(&model->tree, slot, host->release);
}

void model_free(struct model *model)
{
    tree_free(&model->tree);
    pending_free(model->pending);
    histories_free(model->histories);
    map_free(model->audits, NULL);
    map_free(model->missed, NULL);
    free(model->vacated_path);
}
