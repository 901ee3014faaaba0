"""What keeps the tree readable, beyond the order of imports that `lint-imports` holds."""

import ast
import re
from collections import Counter
from pathlib import Path
from typing import get_args

import sandbox
from sandbox.live.entries.controls import Commands
from sandbox.live.messages import CommandName

ROOT = Path(sandbox.__file__).parent
TREES = {
    ".".join(path.relative_to(ROOT.parent).with_suffix("").parts).removesuffix(".__init__"): (
        ast.parse(path.read_bytes())
    )
    for path in ROOT.rglob("*.py")
}


def test_a_folder_holds_fifteen_files_at_most():
    sizes = Counter(path.parent.relative_to(ROOT).as_posix() for path in ROOT.rglob("*.py"))
    assert [folder for folder, size in sizes.items() if size > 15] == ["compiler"]


def test_a_class_name_has_one_meaning():
    tops = [node for tree in TREES.values() for node in tree.body]
    names = Counter(node.name for node in tops if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []


def test_no_circle_of_imports_has_more_than_two_files_outside_the_compiler():
    def imported(tree):
        for node in ast.walk(tree):
            if isinstance(node, ast.ImportFrom):
                names = [f"{node.module}.{alias.name}" for alias in node.names]
                yield from (name if name in TREES else node.module for name in names)
            elif isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)

    inner = set(TREES) - {"sandbox"}  # which imports its names only when they are used
    direct = {module: set(imported(TREES[module])) & inner for module in inner}

    def reached(module):
        found, edge = set(), direct[module]
        while edge:
            found |= edge
            edge = set().union(*map(direct.get, edge)) - found
        return found

    reach = {module: reached(module) for module in inner if ".compiler" not in module}
    for module, others in reach.items():
        circle = {other for other in others if module in reach.get(other, ())}
        assert len(circle) <= 2, sorted(circle)


def test_only_the_engine_touches_its_state_and_runner():
    touching = [
        f"{module}: {ast.unparse(node)}"
        for module, tree in TREES.items()
        for node in ast.walk(tree)
        if not module.startswith("sandbox.engine")
        and isinstance(node, ast.Attribute)
        and node.attr in ("state", "runner", "reloader")
        and "engine" in ast.unparse(node.value)
    ]
    assert touching == []


def test_the_names_that_a_request_may_have_are_the_commands():
    methods = {name for name in dir(Commands) if callable(getattr(Commands, name))}
    commands = {name for name in methods if not name.startswith("_")} - {"named"}
    assert set(get_args(CommandName)) == commands | {"evaluate", "complete"}


def test_every_source_path_in_the_docs_exists():
    docs = Path(__file__).parent.parent / "docs"
    pages = {page.stem: page.read_text(encoding="utf-8") for page in docs.glob("*.md")}
    paths = re.findall(r"`(\w+/[\w/.]*)`", pages["architecture"])
    paths += re.findall(r"`(sandbox/[\w/]*\.py)`", "".join(pages.values()))
    assert len(paths) > 50
    assert [
        path for path in paths if not ((ROOT / path).exists() or (ROOT.parent / path).exists())
    ] == []
