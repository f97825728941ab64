/* What was costly to find in a module's DWARF, kept in the cache for later runs. `version` names
 * the way of finding it: what another version kept is not used. */
#pragma once

#include "module/module.h"

bool module_can_keep_findings(struct module *module);
/* False if there are none, and then `bytes` may have been written to. */
bool module_recall_findings(struct module *module, uint64_t version, uint8_t *bytes, size_t size);
void module_keep_findings(struct module *module, uint64_t version, const uint8_t *bytes,
                          size_t size);
