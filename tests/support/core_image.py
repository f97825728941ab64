"""Taking a real core apart and putting it together again, to make cores that are hard to get."""
import struct
from dataclasses import dataclass
from pathlib import Path

from support.commands import need, run
from support.paths import ROOT

PT_LOAD, PT_NOTE, PN_XNUM = 1, 4, 0xffff
NT_PRSTATUS, NT_FILE = 1, 0x46494c45
HEADER_SIZE, PROGRAM_HEADER = 64, struct.Struct("<IIQQQQQQ")


def committed_core(directory: Path, target: str = "x86_64",
                   name: str = "demo") -> tuple[Path, Path]:
    """A plain copy of one of the corpus's cores, and its executable."""
    need("zstd")
    program = ROOT / "corpus" / "cores" / target / name
    core = directory / f"{target}-{name}.core"
    run("zstd", "-qdf", f"{program}.core.zst", "-o", core)
    return core, program


@dataclass
class ProgramHeader:
    type: int
    flags: int
    offset: int
    address: int
    physical_address: int
    file_size: int
    memory_size: int
    alignment: int


@dataclass
class Note:
    owner: bytes
    type: int
    data: bytes

    def packed(self) -> bytes:
        name = self.owner + b"\0"
        return (struct.pack("<III", len(name), len(self.data), self.type)
                + name + bytes(-len(name) % 4) + self.data + bytes(-len(self.data) % 4))


def parse_notes(data: bytes) -> list[Note]:
    notes, at = [], 0
    while at < len(data):
        name_size, size, kind = struct.unpack_from("<III", data, at)
        start = at + 12 + name_size + -name_size % 4
        notes.append(Note(data[at + 12:at + 11 + name_size], kind, data[start:start + size]))
        at = start + size + -size % 4
    return notes


class CoreImage:
    """A 64-bit little-endian core, written out in the kernel's layout."""

    def __init__(self, path: Path) -> None:
        data = path.read_bytes()
        self.header = bytearray(data[:HEADER_SIZE])
        (table,), (count,) = struct.unpack_from("<Q", data, 32), struct.unpack_from("<H", data, 56)
        self.notes: list[Note] = []
        self.loads: list[tuple[ProgramHeader, bytes]] = []
        for fields in PROGRAM_HEADER.iter_unpack(data[table:table + count * PROGRAM_HEADER.size]):
            header = ProgramHeader(*fields)
            content = data[header.offset:header.offset + header.file_size]
            if header.type == PT_NOTE:
                self.notes += parse_notes(content)
            else:
                self.loads.append((header, content))

    def write(self, path: Path) -> Path:
        notes = b"".join(note.packed() for note in self.notes)
        parts = [(ProgramHeader(PT_NOTE, 0, 0, 0, 0, len(notes), 0, 4), notes), *self.loads]
        offset = HEADER_SIZE + len(parts) * PROGRAM_HEADER.size
        for header, content in parts:
            header.offset = offset
            offset += len(content)
        extended = len(parts) >= PN_XNUM
        struct.pack_into("<QQ", self.header, 32, HEADER_SIZE, offset if extended else 0)
        struct.pack_into("<HHHH", self.header, 56, min(len(parts), PN_XNUM), 64, extended, 0)
        section = struct.pack("<32xQ4xI16x", 1, len(parts)) if extended else b""
        path.write_bytes(b"".join([self.header,
                                   *(PROGRAM_HEADER.pack(*vars(h).values()) for h, _ in parts),
                                   *(content for _, content in parts), section]))
        return path
