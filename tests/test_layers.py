"""Imports and includes run one way, and nothing in the C is left over."""

import ast
import graphlib
import re
from collections import Counter

import pytest

from char2 import paths

C_MAY_USE = {
    "base": set(),
    "poly": {"base"},
    "field": {"base", "poly"},
    "scalar": {"base"},
    "curve": {"base", "field", "scalar"},
    "method": {"base", "field", "curve", "scalar"},
    "bitslice": {"base", "scalar"},
    "prime": {"base", "scalar"},
    "wordwise": {"base", "field", "scalar"},
    "lib": {"base", "field", "scalar", "curve", "method"},
    "openssl": {"bitslice", "lib"},
    "units": {"openssl", "lib", "base", "bitslice", "prime", "wordwise", "poly", "field", "curve", "method"},
    "user": {"poly"},
    "runner": {"base", "units"},
}
SHARED = "top level"  # the modules beside the packages, which every package may use
PYTHON_MAY_USE = {
    SHARED: set(),
    "declare": set(),
    "codegen": set(),
    "machine": set(),
    "build": {"codegen"},
    "measure": {"declare", "build", "machine"},
    "analysis": set(),
    "report": {"analysis", "codegen"},
    "api": {"analysis", "report"},
    "trial": {"build", "declare", "measure"},
    "search": {"declare", "measure", "analysis"},
    "cli": {"trial", "search", "declare", "build", "machine", "measure", "analysis", "report"},
    "__init__": {"api"},
    "__main__": {"cli"},
}


def cycle_in(graph):
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        return error.args[1]
    return []


def imports(package):
    """For each file, the package's files that it imports: at its top, within a function, or only for types."""
    files = {path.relative_to(package).as_posix(): path for path in package.rglob("*.py")}
    modules = {f"char2/{file}"[:-3].removesuffix("/__init__").replace("/", "."): file for file in files}
    graph = {file: set() for file in files}
    for file, path in files.items():
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                graph[file] |= {modules[alias.name] for alias in node.names if alias.name in modules}
            elif isinstance(node, ast.ImportFrom):
                assert node.level == 0, f"{file}: a relative import"
                for alias in node.names if node.module in modules else ():
                    assert not alias.name.startswith("_"), f"{file}: {alias.name} is private to {node.module}"
                    graph[file].add(modules.get(f"{node.module}.{alias.name}", modules[node.module]))
    return graph


def python_layer(file):
    return file.partition("/")[0] if "/" in file else file[:-3] if file.startswith("__") else SHARED


def c_layer(file):
    return file.partition("/")[0]


def breaches(graph, layer, may_use):
    return [
        f"{file} uses {used}"
        for file, uses in graph.items()
        for used in sorted(uses)
        if layer(used) not in {SHARED, layer(file), *may_use[layer(file)]}
    ]


@pytest.fixture(scope="module")
def c_texts():
    return {
        path.relative_to(paths.C_SOURCES).as_posix(): re.sub(r"(?s)/\*.*?\*/", "", path.read_text(encoding="utf-8"))
        for path in paths.C_SOURCES.rglob("*.[ch]")
    }


@pytest.fixture(scope="module")
def includes(c_texts):
    """Under every #if. A generated header has no folder in its name, and is left out."""
    return {file: set(re.findall(r'#\s*include "(.*/.*)"', text)) for file, text in c_texts.items()}


def test_python_imports_run_one_way():
    graph = imports(paths.PACKAGE)
    assert {python_layer(file) for file in graph} == PYTHON_MAY_USE.keys()
    assert cycle_in(PYTHON_MAY_USE) == cycle_in(graph) == []
    assert breaches(graph, python_layer, PYTHON_MAY_USE) == []


def test_every_python_module_is_imported_or_is_a_program():
    graph = imports(paths.PACKAGE)
    unused = {file for file in graph.keys() - set().union(*graph.values()) if not file.endswith("__.py")}
    assert [file for file in unused if '__name__ == "__main__"' not in (paths.PACKAGE / file).read_text("utf-8")] == []


def test_a_lazy_import_that_runs_the_wrong_way_is_seen(tmp_path):
    planted = {"codegen/a.py": "def f():\n    from char2.build import b\n", "build/b.py": "import char2.codegen.a\n"}
    for file, text in (planted | {"build/__init__.py": ""}).items():
        (tmp_path / file).parent.mkdir(exist_ok=True)
        (tmp_path / file).write_text(text)
    graph = imports(tmp_path)
    assert set(cycle_in(graph)) == planted.keys()
    assert breaches(graph, python_layer, PYTHON_MAY_USE) == ["codegen/a.py uses build/b.py"]


def test_c_includes_run_one_way(includes):
    assert {c_layer(file) for file in includes} == C_MAY_USE.keys()
    assert cycle_in(C_MAY_USE) == cycle_in(includes) == []
    assert breaches(includes, c_layer, C_MAY_USE) == []


def test_the_runner_sees_no_arithmetic(includes):
    seen = {used for file, uses in includes.items() if c_layer(file) == "runner" for used in uses}
    assert {used for used in seen if c_layer(used) != "runner"} == {"units/descriptor.h", "base/partner.h"}
    assert includes["units/descriptor.h"] == includes["base/partner.h"] == set()


def test_every_header_is_included(includes):
    by_flag = {"user/interface.h"}  # trial/build.py puts it before a user's file
    assert set().union(*includes.values()) == {file for file in includes if file.endswith(".h")} - by_flag


def test_every_c_function_and_macro_is_named_somewhere_else(c_texts):
    """INLINE and OUTLINE silence the compiler's own warning, since no variant uses all of a header."""
    text = "\n".join(c_texts.values())
    defined = Counter(
        re.findall(r"(?m)^(?:#define |(?:INLINE|OUTLINE|PRODUCT|FIELD_CALL|static) [\w *]*?\b)(\w+)\(", text)
    )
    named = Counter(re.findall(r"\w+", text))
    assert len(defined) > 500
    assert {name for name, times in defined.items() if named[name] == times} == {"clmul_cross"}  # generated code's


def test_the_page_on_architecture_has_these_layers_in_order_and_names_real_files():
    page = (paths.ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    rows = re.findall(r"(?m)^\| `?(\w+|top level)`? \|", page)
    for may_use in (C_MAY_USE, PYTHON_MAY_USE):
        listed = [row for row in rows if row in may_use]
        assert sorted(listed) == sorted(layer for layer in may_use if not layer.startswith("__"))
        assert all(may_use[layer] <= set(listed[:place]) for place, layer in enumerate(listed))
    for name in re.findall(r"`([\w/]+/[\w*]+\.(?:c|h|py))`", page):
        assert any(any(root.glob(name)) for root in (paths.ROOT, paths.C_SOURCES, paths.PACKAGE)), name
