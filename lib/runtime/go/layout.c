#include "runtime/go/layout.h"

#include "process/evidence.h"
#include "runtime/go/image.h"

/* A type's description. What is special to its kind follows it. */
enum {
    TYPE_FLAGS = 20,
    TYPE_KIND = 23,
    TYPE_NAME = 40,
    POINTER_TARGET = 48,
    STRUCT_MEMBERS = 56,
    STRUCT_MEMBER_COUNT = 64,
};
enum { KIND_MASK = 31, NAME_HAS_EXTRA_STAR = 2 };
enum { MEMBER_NAME = 0, MEMBER_TYPE = 8, MEMBER_OFFSET = 16, MEMBER_SIZE = 24 };
enum { MEMBER_LIMIT = 256, NAME_LIMIT = 1024 };

enum { FUNCTION_DATA_WORD = 40 };

uint64_t go_layout_function_data(const struct go_image *image)
{
    return evidence_word(image->postmortem, image->data.address, FUNCTION_DATA_WORD);
}

/* Two slices follow that word: the sections of text, and an index of types. Go 1.26 has put one
 * more word before them. */
static struct go_slice later_slice(const struct go_image *image, int index)
{
    int word = FUNCTION_DATA_WORD + 1 + (image->version >= 26) + 3 * index;
    return (struct go_slice){evidence_word(image->postmortem, image->data.address, word),
                             evidence_word(image->postmortem, image->data.address, word + 1)};
}

struct go_slice go_layout_text_sections(const struct go_image *image)
{
    return later_slice(image, 0);
}

static uint64_t constant_at(const struct go_image *image, uint64_t address, size_t size)
{
    struct cursor bytes = go_image_bytes(image, address);
    return cursor_unsigned(&bytes, size);
}

struct name {
    const char *bytes;
    size_t size;
};

/* A byte of flags, the length, and the text. */
static struct name name_at(const struct go_image *image, uint64_t address)
{
    struct cursor bytes = go_image_bytes(image, address + 1);
    uint64_t size = cursor_uleb128(&bytes);
    const char *text = (const char *)cursor_take(&bytes, size);
    return text ? (struct name){text, size} : (struct name){"", 0};
}

static int compare_name(struct name name, const char *wanted)
{
    int order = memcmp(name.bytes, wanted, MIN(name.size, strlen(wanted)));
    return order ? order : ORDER(name.size, strlen(wanted));
}

static struct name name_of_type(const struct go_image *image, uint64_t type)
{
    struct name name =
        name_at(image, image->data.types.start + constant_at(image, type + TYPE_NAME, 4));
    bool shares_with_pointer =
        name.size && constant_at(image, type + TYPE_FLAGS, 1) & NAME_HAS_EXTRA_STAR;
    return shares_with_pointer ? (struct name){name.bytes + 1, name.size - 1} : name;
}

static enum go_kind kind_of(const struct go_image *image, uint64_t type)
{
    return constant_at(image, type + TYPE_KIND, 1) & KIND_MASK;
}

bool go_type_at(const struct go_image *image, uint64_t address, struct go_type *out)
{
    if (address < image->data.types.start || address >= image->data.types.end)
        return false;
    struct name name = name_of_type(image, address);
    *out = (struct go_type){
        kind_of(image, address), constant_at(image, address, GO_WORD),
        arena_copy(&image->postmortem->arena, name.bytes, MIN(name.size, NAME_LIMIT))};
    return out->kind && name.size && out->name;
}

/* The index has the types that have no name of their own, sorted by their spelling. */
static uint64_t find_unnamed_type(const struct go_image *image, const char *spelling)
{
    struct go_slice index = later_slice(image, 1);
    for (uint64_t low = 0, high = index.count; low < high;) {
        uint64_t middle = low + (high - low) / 2;
        uint64_t type = image->data.types.start + constant_at(image, index.address + 4 * middle, 4);
        int order = compare_name(name_of_type(image, type), spelling);
        if (order == 0)
            return type;
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return 0;
}

struct member {
    uint64_t type; /* 0 if there is no such member */
    uint32_t offset;
};

/* `type` is a struct, or a pointer to one. */
static struct member find_member(const struct go_image *image, uint64_t type, const char *name)
{
    if (kind_of(image, type) == GO_POINTER)
        type = go_image_pointer(image, type + POINTER_TARGET);
    if (kind_of(image, type) != GO_STRUCT)
        return (struct member){0};
    uint64_t member = go_image_pointer(image, type + STRUCT_MEMBERS);
    uint64_t count = MIN(constant_at(image, type + STRUCT_MEMBER_COUNT, GO_WORD), MEMBER_LIMIT);
    for (; count--; member += MEMBER_SIZE)
        if (compare_name(name_at(image, go_image_pointer(image, member + MEMBER_NAME)), name) == 0)
            return (struct member){go_image_pointer(image, member + MEMBER_TYPE),
                                   constant_at(image, member + MEMBER_OFFSET, GO_WORD)};
    return (struct member){0};
}

static bool take(const struct go_image *image, uint64_t type, const char *name, uint32_t *offset)
{
    struct member member = find_member(image, type, name);
    *offset = member.offset;
    return member.type;
}

#define TAKE(type, name) take(image, type, #name, &out->type.name)

static bool read_layout(const struct go_image *image, struct go_layout *out)
{
    uint64_t g = find_unnamed_type(image, "*runtime.g");
    struct member machine = find_member(image, g, "m"), saved = find_member(image, g, "sched");
    uint64_t m = machine.type, panic = find_member(image, g, "_panic").type;
    if (machine.offset != G_MACHINE || saved.offset != G_SAVED_SP ||
        !take(image, saved.type, "lr", &out->g.saved_lr))
        return false;
    out->g.saved_lr += saved.offset;
    TAKE(g, parentGoid);
    TAKE(panic, repanicked);
    return TAKE(g, _panic) && TAKE(g, syscallsp) && TAKE(g, syscallpc) && TAKE(g, atomicstatus) &&
           TAKE(g, goid) && TAKE(g, waitreason) && TAKE(g, lockedm) && TAKE(g, sig) &&
           TAKE(g, sigcode0) && TAKE(g, sigcode1) && TAKE(g, sigpc) && TAKE(g, gopc) &&
           TAKE(g, startpc) && TAKE(m, g0) && TAKE(m, gsignal) && TAKE(m, curg) &&
           TAKE(m, procid) && TAKE(m, alllink) && TAKE(m, vdsoSP) && TAKE(m, vdsoPC) &&
           TAKE(panic, arg) && TAKE(panic, link) && TAKE(panic, recovered) && TAKE(panic, goexit);
}

const struct go_layout *go_layout_of(struct go_image *image)
{
    if (!image->has_sought_layout && !(image->has_layout = read_layout(image, &image->layout)))
        go_warn_of_damage(image, "the description of the runtime's types");
    image->has_sought_layout = true;
    return image->has_layout ? &image->layout : NULL;
}
