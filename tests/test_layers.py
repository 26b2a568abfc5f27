"""Each layer uses only those before it."""

import re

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
}
PYTHON_MAY_USE = {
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
}


def used(folder, pattern):
    return {name for path in folder.glob("*.*") for name in re.findall(pattern, path.read_text(encoding="utf-8"))}


def test_c_layers():
    for layer, allowed in C_MAY_USE.items():
        assert used(paths.C_SOURCES / layer, r'#include "(\w+)/') <= allowed | {layer}, layer
    assert used(paths.C_SOURCES / "runner", r'#include "((?!runner).*)"') == {"units/descriptor.h", "base/partner.h"}


def test_python_layers():
    for layer, allowed in {**PYTHON_MAY_USE, ".": {"api", "cli"}}.items():
        imported = used(paths.PACKAGE / layer, r"from char2\.(\w+)") & PYTHON_MAY_USE.keys()
        assert imported <= allowed | {layer}, layer
