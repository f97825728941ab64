"""Comparing the values in a report, and what those of values_cxx.cc must be."""
from support.crashes import kernel_dumps_here
from support.reports import Json, variable


def brief(node: Json) -> str:
    """A value on one line, without the addresses that change from run to run."""
    value = node.get("value", "")
    words = [] if node["status"] == "ok" else [f"<{node['status']}>"]
    if value:
        words.append("@" if value.startswith("0x") and len(value) > 6 else value)
    if "text" in node:
        words.append(repr(node["text"]))
    if "children" in node:
        words.append("{" + ", ".join(
            ("" if child["name"][0] == "[" else child["name"] + "=") + brief(child)
            for child in node["children"]) + "}")
    return " ".join(words + ["..."] * ("truncated" in node) + ["bad"] * ("bad_pointer" in node))


def check(analysis: Json, function: str, expected: dict[str, str]) -> None:
    assert {path: brief(variable(analysis, f"{function}.{path}")) for path in expected} == expected


def check_field(analysis: Json, field: str, expected: dict[str, Json]) -> None:
    assert {path: variable(analysis, path).get(field) for path in expected} == expected


def check_containers(analysis: Json) -> None:
    check(analysis, "containers", {
        "empty": "''", "brief": "'bob'", "lengthy": "'far beyond the inline buffer of any library'",
        "with_nul": r"'a\x00b'", "string_pointer": "@ 'bob'", "wide": "'grüß'", "view": "'beyond'",
        "numbers": "{1, 2, 3}", "none": "{}", "vector_pointer": "@ {1, 2, 3}",
        "many": "{" + ", ".join(["7"] * 200) + "} ...",
        "bits": "{" + ", ".join(str(i in (1, 69)).lower() for i in range(70)) + "}",
        "words": "{'one', 'two'}", "rows": "{{1}, {2, 3}}", "array": "{4, 5, 6}",
        "stock": "{{key='fig', value=9}, {key='kiwi', value=7}, {key='plum', value=8}}",
        "nested": "{{key=1, value={{key=97 'a', value=0.5}}}}",
        "multimap": "{{key=1, value=10}, {key=1, value=11}}", "set": "{1, 3, 5, 7, 9}",
        "multiset": "{120 'x', 120 'x'}", "prices": "{{key='tea', value=2.5}}", "no_hashed": "{}",
        "deque": "{" + ", ".join(map(str, range(150))) + "}",
        "forward": "{4, 5, 6}", "no_forward": "{}",
        "endless": "{" + ", ".join(["1"] * 200) + "} ...",
        "some": "42", "nothing": "nullopt", "some_text": "'maybe'",
        "unique": "@ {id=1, name='pear'}", "no_unique": "0x0", "shared": "@ {*=99}",
        "pair": "{first=1, second='first'}", "tuple": "{1, 2.5, 'three'}",
        "variant.[1]": "'second'", "counter": "17", "ready": "true",
        "span": "{2, 3}", "fixed_span": "{4, 5, 6}"})
    hashed = variable(analysis, "containers.hashed")["children"]
    assert sorted(map(brief, hashed)) == ["1", "2", "3"]
    check_field(analysis, "length", {"containers.many": 100000, "containers.forward": 3,
                                     "containers.endless": None})
    check_field(analysis, "type", {"containers.stock": "std::map<std::string, int>",
                                   "containers.rows.[0]": "std::vector<int>"})


def check_classes(analysis: Json) -> None:
    check(analysis, "classes", {
        "diamond.padding": "4", "diamond.root": "1", "diamond.left": "2", "diamond.right": "3",
        "diamond.twin": "30", "diamond.Left::twin": "20",
        "ledger": "{std::vector<int>={11}, year=1999}", "member": "&Diamond::twin",
        "no_member": "nullptr", "virtual_method": "virtual function 2",
        "utf16": "@ 'smile \U0001f600'", "letter": "233 'é'"})
    names = [child["name"] for child in variable(analysis, "classes.diamond")["children"]]
    assert names.count("root") == 1 and "shared" not in names
    check(analysis, "shop::Cart::checkout", {
        "this": "@ {state=Paid, items={{id=7, name='kiwi'}}}", "user": "'bob'", "count": "3",
        "item": "{id=5, name='plum'}", "moved": "{id=6, name='fig'}"})
    check_field(analysis, "symbol", {"classes.method": "shop::Diamond::plain"})
    check_field(analysis, "type", {
        "classes.member": "int shop::Diamond::*", "classes.method": "int (shop::Diamond::*)()",
        "shop::Cart::checkout.item": "const shop::Item &",
        "shop::Cart::checkout.moved": "shop::Item &&"})


def check_damaged(analysis: Json, cut_short: dict[str, int]) -> None:
    for name in ("vector", "string", "map", "hash", "stale", "list", "deque", "forward"):
        node = variable(analysis, f"damaged.{name}.it")
        assert "length" not in node and "text" not in node, name
        assert all(child["name"][0] == "_" for child in node.get("children", [])), name
    for name, most in cut_short.items():
        node = variable(analysis, f"damaged.{name}.it")
        shown = [int(child["value"]) for child in node["children"]]
        assert node["truncated"] and node["length"] == 100, name
        assert 0 < len(set(shown)) == len(shown) <= most and set(shown) <= set(range(100)), name
    if kernel_dumps_here():  # gdb's cores do not list the mappings that they leave out
        check(analysis, "damaged", {"secret": "<unavailable>", "hidden": "@ {*=<unavailable>}"})


def check_cxx(analysis: Json, sized_list: bool = True) -> None:
    check_containers(analysis)
    check_classes(analysis)
    check_damaged(analysis, {"ring": 50, "knot": 6, **({"loop": 10} if sized_list else {})})
    if sized_list:
        check(analysis, "containers", {"list": "{8, 9}"})
