"""Where the parts of an ELF file lie, for any class and byte order."""
import struct
from typing import NamedTuple

PT_NOTE, SHT_NOBITS, STT_FUNC = 4, 8, 2


class Part(NamedTuple):
    offset: int
    size: int
    address: int = 0


class ElfImage:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self.is_64 = data[4] == 2
        self.order = ">" if data[5] == 2 else "<"
        segments, sections, size, count, section_size, section_count, names = self.unpack(
            "32xQQ6xHHHHH", "28xII6xHHHHH", 0)
        self.program_headers = Part(segments, size * count)
        self.section_headers = Part(sections, section_size * section_count)
        self.notes: list[Part] = []
        self.loads: list[Part] = []
        for at in range(segments, segments + count * size, size or 1):
            kind, offset, address, length = self.unpack("I4xQQ8xQ", "III4xI", at)
            if length:
                parts = self.notes if kind == PT_NOTE else self.loads
                parts.append(Part(offset, length, address))
        headers = [self.unpack("II8xQQQ", "II4xIII", sections + index * section_size)
                   for index in range(section_count)]
        self.sections = {self.string(headers[names][3] + name): Part(offset, length, address)
                         for name, kind, address, offset, length in headers
                         if length and kind != SHT_NOBITS}

    def unpack(self, wide: str, narrow: str, offset: int) -> tuple[int, ...]:
        return struct.unpack_from(self.order + (wide if self.is_64 else narrow), self.data, offset)

    def string(self, offset: int) -> str:
        return self.data[offset:self.data.index(0, offset)].decode()

    def bytes_of(self, part: Part) -> bytes:
        return self.data[part.offset:part.offset + part.size]

    def functions(self) -> list[Part]:
        table, text = self.sections[".symtab"], self.sections[".text"]
        found = []
        for offset in range(table.offset, table.offset + table.size, 24 if self.is_64 else 16):
            fields = self.unpack("4xB3xQQ", "4xIIB", offset)
            kind, address, size = fields if self.is_64 else (fields[2], *fields[:2])
            if kind & 0xf == STT_FUNC and size and 0 <= address - text.address < text.size:
                found.append(Part(text.offset + address - text.address, size, address))
        return found
