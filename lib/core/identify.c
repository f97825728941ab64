/* Names the files that people mistake for a core, and says what to do with each. */
#include "base/file.h"
#include "core/loader.h"

#include <elf.h>

#define MAGIC(text) text, sizeof(text) - 1

static const struct look_alike {
    size_t offset;
    const char *magic;
    size_t magic_size;
    const char *verdict;
} LOOK_ALIKES[] = {
    {0, MAGIC("MDMP"),
     "a minidump, not an ELF core; open it with minidump-stackwalk, or convert it with Breakpad's "
     "minidump-2-core"},
    {0, MAGIC("KDUMP   "), VMCORE_VERDICT},
    {0, MAGIC("DISKDUMP"), VMCORE_VERDICT},
    {0, MAGIC("makedumpfile"), VMCORE_VERDICT},
    {0, MAGIC("PAGEDU"), "a Windows kernel dump, not a Linux core; open it with WinDbg"},
    {0, MAGIC("\xcf\xfa\xed\xfe"), "a Mach-O file from macOS, not a Linux core; open it with lldb"},
    {0, MAGIC("ProblemType:"),
     "an Apport report; unpack it with apport-unpack, and pass the CoreDump file inside"},
    {0, MAGIC("PK\3\4"), "a zip archive; unpack it, and pass the core inside"},
    {257, MAGIC("ustar"), "a tar archive; unpack it, and pass the core inside"},
    {0, MAGIC("{\"schema_version\""),
     "a JSON report, not a core; pass the core itself, or group reports with 'corewalk triage'"},
    {0, MAGIC("#!"), "a script, not a core; pass the core file that its crash left"},
};

static bool refuse(struct loader *loader, const char *verdict)
{
    return error_set(loader->error, ERROR_FORMAT, "%s is %s", loader->name, verdict);
}

static unsigned type_of(const uint8_t *header)
{
    return bytes_load(header + offsetof(Elf64_Ehdr, e_type), 2, header[EI_DATA] == ELFDATA2MSB);
}

bool core_is_program(int fd)
{
    uint8_t header[sizeof(Elf32_Ehdr)];
    return file_read_at(fd, 0, header, sizeof header) == sizeof header &&
           memcmp(header, ELFMAG, SELFMAG) == 0 && type_of(header) >= ET_REL &&
           type_of(header) <= ET_DYN;
}

static bool identify_elf(struct loader *loader, const uint8_t *bytes, size_t size)
{
    if (size < (bytes[EI_CLASS] == ELFCLASS64 ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr)))
        return refuse(loader,
                      "truncated inside its ELF header; raise 'ulimit -c', or copy it again");
    if ((bytes[EI_CLASS] != ELFCLASS32 && bytes[EI_CLASS] != ELFCLASS64) ||
        (bytes[EI_DATA] != ELFDATA2LSB && bytes[EI_DATA] != ELFDATA2MSB))
        return refuse(loader, "damaged: its ELF header has no valid class or byte order");
    switch (type_of(bytes)) {
    case ET_CORE:
        return true;
    case ET_EXEC:
    case ET_DYN:
        return refuse(loader, "an executable or shared library, not a core; pass the core file "
                              "first: corewalk CORE [EXE]");
    default:
        return refuse(loader, "an ELF object file, not a core; pass the core file of the crash");
    }
}

bool loader_identify(struct loader *loader, const uint8_t *bytes, size_t size)
{
    if (size == 0)
        return refuse(loader, "empty, so the core was never written; check 'ulimit -c' and the "
                              "free space where it was dumped");
    if (size > EI_CLASS && memcmp(bytes, ELFMAG, SELFMAG) == 0)
        return identify_elf(loader, bytes, size);
    for (const struct look_alike *each = LOOK_ALIKES; each < LOOK_ALIKES + COUNT_OF(LOOK_ALIKES);
         each++)
        if (size >= each->offset + each->magic_size &&
            memcmp(bytes + each->offset, each->magic, each->magic_size) == 0)
            return refuse(loader, each->verdict);
    return refuse(loader, "not an ELF core; pass a file written by the kernel, gcore or "
                          "'coredumpctl dump'");
}
