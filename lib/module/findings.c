#include "module/findings.h"

#include "module/internal.h"

bool module_can_keep_findings(struct module *module)
{
    const struct module_files *files = module->files;
    /* What is found while a dwz file is missing would be wrong once it is there. */
    return files->set->cache.directory && files->dwarf &&
           (!module_debug_file(module)->alt_link.path || files->alt_dwarf);
}

bool module_recall_findings(struct module *module, uint64_t version, uint8_t *bytes, size_t size)
{
    return cache_load_findings(&module->files->set->cache, module_debug_file(module), version,
                               bytes, size);
}

void module_keep_findings(struct module *module, uint64_t version, const uint8_t *bytes,
                          size_t size)
{
    cache_store_findings(&module->files->set->cache, module_debug_file(module), version, bytes,
                         size);
}
