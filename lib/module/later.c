#include "module/debuginfod.h"
#pragma GCC diagnostic ignored "-Wunused-parameter"
void debuginfod_search(struct search *search, enum debuginfod_kind kind, struct build_id id)
{
}
void debuginfod_close(struct debuginfod *debuginfod)
{
}
bool module_split_unit(struct module *module, Dwarf_Die *skeleton, Dwarf_Die *split)
{
    return false;
}
bool module_tls_address(struct module *module, uint64_t thread_pointer, uint64_t offset,
                        uint64_t *address)
{
    return false;
}
