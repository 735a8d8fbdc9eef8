"""The modules of the source stand in layers."""

import ast
from collections import Counter
from graphlib import TopologicalSorter

from tests.support import ROOT

FILES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): ast.parse(
        path.read_text()
    )
    for path in (ROOT / "bridge").rglob("*.py")
}


def imports_of(name):
    """Those inside functions count too, as do those for type checkers."""
    for node in ast.walk(FILES[name]):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names if alias.name in FILES)
        if isinstance(node, ast.ImportFrom) and node.module in FILES:
            yield from (
                inner if (inner := f"{node.module}.{alias.name}") in FILES else node.module
                for alias in node.names
            )


def test_there_is_no_import_circle():
    # The package's own `__init__` only names the API, and imports it when it is used.
    graph = {name: set(imports_of(name)) - {"bridge"} for name in FILES}
    assert len(list(TopologicalSorter(graph).static_order())) == len(FILES)


def test_the_core_and_the_settings_know_no_side():
    for name in FILES:
        if name.startswith(("bridge.core", "bridge.settings", "bridge.games")):
            sides = ("bridge.legacy.host", "bridge.legacy.engine", "bridge.sei", "bridge.api", "bridge.shell")
            assert not [other for other in imports_of(name) if other.startswith(sides)], name


def test_no_two_classes_have_one_name():
    classes = (node for tree in FILES.values() for node in ast.walk(tree) if isinstance(node, ast.ClassDef))
    assert [name for name, count in Counter(node.name for node in classes).items() if count > 1] == []
