"""The object behind a pointer to its base."""
import pytest

from support.commands import corewalk
from support.crashes import shared_core
from support.reports import Json, report, variable

UPLOAD = ("shop::Upload", {"id": "1", "level": "2", "tries": "3"})
EXPECTED: dict[str, tuple[str | None, dict[str, str]]] = {
    "first": UPLOAD, "second": UPLOAD, "referred": UPLOAD, "unique": UPLOAD, "shared": UPLOAD,
    "plain": (None, {"id": "1"}),
    "shared_base": ("shop::Diamond", {"id": "1", "left": "5", "right": "6", "own": "7"}),
    "batch": ("shop::Batch<unsigned long, 10u>", {"id": "1", "count": "10"}),
    "unnamed": ("(anonymous namespace)::Private", {"id": "1", "hidden": "8"}),
    "local": ("run::Local", {"id": "1", "local": "9"}),
    "quiet": ("shop::Quiet", {"level": "2", "muted": "4"}),
    "stranger": (None, {"id": "2"}), "forged": (None, {"id": "11"}), "torn": (None, {"level": "0"})}


def class_and_members(node: Json) -> tuple[str | None, dict[str, str]]:
    members = [child for child in node["children"] if "_vptr" not in child["name"]]
    return node.get("dynamic_type"), {child["name"]: child["value"] for child in members}


@pytest.mark.parametrize("command", ["g++ -O0", "clang++ -O2", "g++ -O0 -fno-rtti"])
def test_the_complete_object_is_shown(command: str) -> None:
    compiler, *flags = command.split()
    analysis = report(shared_core("values_dynamic.cc", *flags, compiler=compiler))
    assert {name: class_and_members(variable(analysis, f"run.{name}"))
            for name in EXPECTED} == EXPECTED
    assert variable(analysis, "run.referred")["type"] == "shop::Job &"
    if "rtti" not in command:  # only RTTI knows the bases of a class that is merely declared
        assert variable(analysis, "run.error.code")["value"] == "403"


def test_text_names_the_class_and_hides_only_sound_vtable_pointers() -> None:
    text = corewalk(shared_core("values_dynamic.cc", "-O0", compiler="g++")).stdout
    assert " -> (shop::Upload) {id = 1, level = 2, tries = 3}\n" in text
    assert "referred = (shop::Upload) {id = 1, level = 2, tries = 3}\n" in text
    assert text.count("_vptr") == 1
