/* DWARF expressions, as a variable's location and as a rule of call frame information.
 *
 * The input is an architecture, the variable's size, the length of a second variable's expression,
 * that expression, and the first's. They can refer to each other and to base types, and the same
 * bytes are the memory that they read. */
#include "dwarf/expression.h"
#include "dwarf/location.h"
#include "tests/fuzz/fuzz.h"

enum { UNIT = 1, BASE_TYPE, VARIABLE, FIRST_TYPE = FUZZ_FIRST_DIE + 1 };

/* clang-format off */
static const uint8_t ABBREVIATIONS[] = {
    UNIT, DW_TAG_compile_unit, DW_CHILDREN_yes, 0, 0,
    BASE_TYPE, DW_TAG_base_type, DW_CHILDREN_no, DW_AT_encoding, DW_FORM_data1,
        DW_AT_byte_size, DW_FORM_data1, DW_AT_name, DW_FORM_string, 0, 0,
    VARIABLE, DW_TAG_variable, DW_CHILDREN_no, DW_AT_type, DW_FORM_ref1,
        DW_AT_location, DW_FORM_exprloc, 0, 0,
    0};
static const uint8_t TYPES[] = {
    UNIT,
    BASE_TYPE, DW_ATE_signed, 4, 0,   BASE_TYPE, DW_ATE_signed, 1, 0,
    BASE_TYPE, DW_ATE_signed, 16, 0,  BASE_TYPE, DW_ATE_unsigned, 3, 0,
    BASE_TYPE, DW_ATE_unsigned, 8, 0, BASE_TYPE, DW_ATE_unsigned, 16, 0,
    BASE_TYPE, DW_ATE_float, 4, 0,    BASE_TYPE, DW_ATE_float, 8, 0,
    BASE_TYPE, DW_ATE_decimal_float, 8, 0,
    BASE_TYPE, DW_ATE_float, 16, 'l', 'o', 'n', 'g', ' ', 'd', 'o', 'u', 'b', 'l', 'e', 0};
/* clang-format on */

/* Returns the DIE's offset. */
static size_t put_variable(struct output *dies, const struct arch *arch, struct cursor *input,
                           size_t size)
{
    size_t offset = FUZZ_FIRST_DIE + dies->size;
    size = MIN(size, cursor_remaining(input));
    fuzz_put(dies, arch, 1, VARIABLE);
    fuzz_put(dies, arch, 1, FIRST_TYPE);
    fuzz_put(dies, arch, 1, (size & 0x7f) | 0x80); /* LEB128 */
    fuzz_put(dies, arch, 1, size >> 7);
    output_bytes(dies, cursor_take(input, size), size);
    return offset;
}

static void check_storage(const struct storage *storage)
{
    static uint8_t copy[1 << 16];
    if (storage->in_memory || !storage->size)
        return;
    memcpy(copy, storage->bytes, MIN(storage->size, sizeof copy));
    if (storage->known)
        memcpy(copy, storage->known, MIN(storage->size, sizeof copy));
}

static void evaluate(struct debug_info *debug, Dwarf_Die *die, size_t size)
{
    struct registers registers = fuzz_registers();
    struct place place = {.address = FUZZ_ADDRESS, .level_count = 1, &(struct place_level){0}};
    struct activation activation = {FUZZ_ADDRESS, FUZZ_ADDRESS + 8, &place,
                                    registers_save(&registers, debug->arena), NULL};
    struct variable_location base = {.kind = LOCATION_CFA}, location;
    struct location_context context = {debug, &(struct debug_module){0}, &place, &base};
    location_decode_variable(&context, die, &location);

    unsigned steps = 0;
    struct evaluation evaluation = evaluation_in(debug, &activation, &steps);
    struct storage storage, target;
    if (location_locate(&evaluation, &location, size, debug->arena, &storage) == VALUE_OK) {
        check_storage(&storage);
        if (storage.pointer_count &&
            storage_of_implicit_pointer(debug, storage.pointers, &activation, size, debug->arena,
                                        &target) == VALUE_OK)
            check_storage(&target);
    }
    uint64_t result;
    if (location.expression.count)
        expression_evaluate_cfi(debug->arch, debug->memory, &registers, activation.cfa,
                                location.expression.ops, location.expression.count, &result);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct cursor input = cursor_over(bytes, size, false);
    const struct arch *arch = fuzz_arch(cursor_unsigned(&input, 1));
    size_t variable_size = cursor_unsigned(&input, 1), second_size = cursor_unsigned(&input, 1);
    if (input.failed)
        return 0;
    struct arena arena = {0};
    struct output dies = output_to_string(&arena);
    output_bytes(&dies, TYPES, sizeof TYPES);
    put_variable(&dies, arch, &input, second_size);
    size_t offset = put_variable(&dies, arch, &input, (1 << 14) - 1);
    output_char(&dies, 0);
    const struct fuzz_dwarf parts = {.abbreviations =
                                         cursor_over(ABBREVIATIONS, sizeof ABBREVIATIONS, false),
                                     .dies = cursor_over(dies.bytes, dies.size, false)};
    Dwarf *dwarf = fuzz_dwarf_open(arch, &parts, &arena);

    struct memory memory = fuzz_memory(arch, &input);
    struct debug_info debug = {.arena = &arena,
                               .warnings = &(struct warnings){.arena = &arena},
                               .arch = arch,
                               .memory = &memory,
                               .indexes = &(struct debug_indexes){0}};
    Dwarf_Die die;
    REQUIRE(dwarf_offdie(dwarf, offset, &die));
    evaluate(&debug, &die, variable_size);
    fuzz_dwarf_close(dwarf);
    arena_destroy(&arena);
    return 0;
}
