import platform
import re
import shlex
import subprocess
from dataclasses import replace

import pytest

from char2 import paths
from char2.build.cache import flags
from char2.declare.catalog import declare
from char2.declare.kernels import Target, kernel_of
from char2.errors import InputError
from char2.formula import kernels_in
from char2.profiles import PROFILES
from char2.report.explain import explain
from char2.report.findings import analyse
from char2.report.live_code import live, preprocessed, tokens
from char2.report.sources import Definition, definitions, reached, sources
from support import cells_of, char2, need
from westmere import SKIPPED, westmere


@pytest.fixture(scope="module")
def report(tmp_path_factory, bench):
    return analyse(westmere(tmp_path_factory.mktemp("explain") / "run", bench))


def test_a_cell_is_traced_to_its_paper_sources_flags_and_samples(report):
    said = " ".join(explain(report, "taverne-4", "halve-w4", "233-gcc").split())
    for part in (
        "Taverne et al., Table 4",
        "B, w = 4: halve-and-add; m = 233, gcc",
        "Published 188",
        "GCC 4.6 -O2 -mpclmul",
        "12 batches",
        "10th percentile",
        "experiments/taverne/taverne-4.toml paper-tables/taverne-4.csv",
        "233.0 halftrace, chained, at 167",
        "taverne-halving-beats-doubling",
        "the sources have changed since",
        "Again char2 run taverne-4 --cc gcc --profile standard --seed 1",
    ):
        assert part in said
    places = re.findall(r"(impl/c/\S+):(\d+) (\w+)", said)
    for file, line, function in places:
        assert function in (paths.ROOT / file).read_text().splitlines()[int(line) - 1]
    files = {file.removeprefix("impl/c/") for file, _, _ in places}
    assert files >= {"method/halve_and_add.h", "curve/halving.h", "field/half_trace.h", "poly/karatsuba.h"}
    assert not files & {"method/ladder.h", "poly/comb.h", "poly/toom.h", "curve/frobenius.h"}


def test_every_kind_of_cell_has_an_explanation(report):
    for cell in (cell for cell in report.table("taverne-4").declared.cells if cell.row.endswith(("w4", "ladder"))):
        said = explain(report, "taverne-4", cell.row, cell.column)
        assert (SKIPPED in said) != (cell.column == "233-gcc")
    assert "Sweep" in explain(report, "taverne-4", "alg2-w4", "233-gcc")


@pytest.fixture(scope="module")
def declared():
    return declare([], Target(("gcc",), "x86_64", PROFILES["smoke"]))


@pytest.fixture(scope="module")
def kernels(declared):
    return declared.kernels


def test_every_operation_of_every_table_has_its_sources(kernels):
    for kernel in {kernel.op: kernel for kernel in kernels}.values():
        assert sources(kernel), kernel.name


@pytest.mark.parametrize(
    ("op", "choices", "has", "lacks"),
    [
        ("kp", "curve=sect233r1 isa=vpclmul", "curve/paired_ladder_step.h", "method/regular_tau.h"),
        ("kp", "curve=sect233r1 isa=pclmul", "method/ladder.h", "curve/paired_ladder_step.h"),
        ("kp", "curve=sect233k1", "method/regular_tau.h", "method/paired_ladder.h"),
        ("evp-keygen", "backend=default", "units/evp.c", "openssl/pool.c"),
        ("evp-keygen", "curve=sect233k1 backend=fast", "units/evp.c", "openssl/pool.c"),
        ("evp-keygen", "backend=bitsliced", "openssl/provider_key.c bitslice/batch_ladder.h", "lib/engine.c"),
        ("evp-sign", "backend=fast", "openssl/provider_signature.c method/fixed_base_batch.h", "openssl/slicer.c"),
        ("evp-keygen", "backend=fast adapter=engine", "openssl/engine.c openssl/pool.c", "openssl/provider_key.c"),
        ("evp-sign", "backend=fast adapter=engine", "openssl/engine.c openssl/modular.h", "openssl/slicer.c"),
    ],
)
def test_sources_follow_the_method_and_back_end_that_run(kernels, op, choices, has, lacks):
    kernel = next(kernel for kernel in kernels if kernel.op == op)
    chosen = {"curve": "sect233r1", "adapter": "provider"} | dict(word.split("=") for word in choices.split())
    files = {found.file for found in sources(replace(kernel, variant=kernel.variant | chosen))}
    assert files >= set(has.split())
    assert lacks not in files


@pytest.mark.parametrize(
    ("table", "row", "column", "has", "lacks"),
    [
        ("taverne-2", "sqrt", "233-gcc", "fe_sqrt", "fe_mul"),
        ("taverne-2", "sqrt", "251-gcc", "fe_mul", "times_sqrt_z"),
        ("taverne-windows", "w2", "B-233", "wnaf_var", "small_multiples_var"),
        ("negre-lr2", "mul-lr2", "cost", "reduce_to_limbs", "reduce_product"),
        ("aoki-methods", "window-2", "sliced-affine", "batch_affine_double", "tau_binary_var"),
        ("aoki-methods", "frobenius-4", "words-projective", "tau_binary_var", "point_double_var"),
        ("brumley-skylake", "avx2", "figure", "way4", "way3"),
    ],
)
def test_sources_follow_a_kernels_own_arguments(declared, table, row, column, has, lacks):
    cells = next(found.cells for found in declared.tables if found.id == table)
    (number,) = kernels_in(next(cell.formula for cell in cells if (cell.row, cell.column) == (row, column)))
    names = {getattr(found, "name", found) for found in reached(declared.kernels[number])}
    assert has in names
    assert lacks not in names


def call_graph(builder, variant, folder):
    """Whom each function calls or points to, as gcc finds before it optimizes."""
    dump = folder / "graph"
    options = [*flags(variant.isa, "counting", "x86_64"), "-O0", "-Dalways_inline=unused", f"-fdump-ipa-cgraph={dump}"]
    command = ["gcc", *options, *builder.include_flags(variant), "-S", f"c/units/{variant.unit}.c", "-o", folder / "s"]
    subprocess.run(command, cwd=builder.folder, check=True, capture_output=True)
    first = dump.read_text().partition("Initial Symbol table:")[2].partition("\nRemoving unused symbols:")[0]
    return {
        name: set(re.findall(r"(\w+)/\d", " ".join(re.findall(r"^  (?:Calls|References):.*", facts, re.MULTILINE))))
        for name, facts in re.findall(r"^(\w+)/\d+ .*\n((?:  .*\n)*)", first, re.MULTILINE)
    }


@pytest.mark.parametrize(
    "like",
    [
        "product on .*comb.*limb_bits=64",
        "mul on GF.2.409. multiplier=toom",
        "ladder on curve2251",
        "double-and-add w=4 on sect233r1 .*fusion=abac.*negre-lopez-dahab",
        "word-add on sect163k1 coordinates=affine gcc",
        "prime-add .*two-lanes gcc portable",
    ],
)
def test_sources_are_those_of_the_compilers_call_graph(kernels, bench, tmp_path, like):
    need("gcc")
    if platform.machine() != "x86_64":
        pytest.skip("the kernels are declared for x86-64")
    model = next(kernel for kernel in kernels if re.match(like, kernel.name))
    graph = call_graph(bench.builder, kernel_of(model).variant, tmp_path)
    files = (str(path.relative_to(paths.C_SOURCES)) for path in paths.C_SOURCES.glob("*/*.[ch]"))
    ours = {definition.name for file in files if not file.startswith("base/") for definition in definitions(file)}
    for kernel in {k.op: replace(k, w=0) for k in kernels if k.variant == model.variant}.values():  # gcc knows no w
        found = [found for found in reached(kernel) if isinstance(found, Definition)]
        called = [found[0].name]
        for name in called:
            called += graph.get(name, set()).difference(called)
        truly = ours.intersection(called)
        assert truly <= {definition.name for definition in found}, kernel.name
        assert {source.file for source in sources(kernel)} == {d.file for d in found if d.name in truly}, kernel.name


@pytest.mark.parametrize(
    ("code", "left"),
    [
        ("if (ON) a(); else b(); c();", "a c"),
        ("if (OFF) { a(); } else if (WAY == LEFT) b(); else c();", "b"),
        ("if (x) a(); else b();", "a b"),
        ("if (OFF && x) a(); if (ON && x) b(); if (x || !OFF) c(); else d();", "b c"),
        ("if (SIZE > 2 && (OFF || WAY != LEFT)) a(); else b();", "b"),
        ("if (SIZE == OTHER) a(); else b();", "a b"),
        ("if (ON) return a(); b();", "a"),
        ("if (x) return a(); b();", "a b"),
        ("UNROLL for (;;) if (OFF) a(); else b(); c();", "b c"),
        ("(ON ? a : b)(c, OFF ? d(1, 2) : e);", "a c e"),
        ("x = y ? a : OFF ? b : c;", "a c"),
        ("x = y && OFF ? a : b; x = (y) + OFF ? c : d;", "b c d"),
        ("\n#if OFF\na();\n#elif x\nb();\n#elif ON\nc();\n#else\nd();\n#endif\ne();", "b c e"),
        ("\n#if OFF\n#ifdef x\na();\n#else\nb();\n#endif\n#else\nc();\n#endif\n", "c"),
    ],
)
def test_only_the_arms_that_constants_rule_out_are_dropped(code, left):
    constants = {"ON": 1, "OFF": 0, "SIZE": 3, "WAY": "LEFT"}
    kept = live(tokens(preprocessed(f"{{{code}}}", constants)), constants)
    assert [word for word in kept if word in set("abcde")] == left.split()


@pytest.mark.parametrize("change", [{"field": "7"}, {"isa": "none"}, {"unit": "../x"}, {"new": 1}, {"strategy": "?"}])
def test_a_variant_that_these_sources_lack_has_none(kernels, change):
    kernel = next(kernel for kernel in kernels if kernel.op == "mul")
    assert sources(replace(kernel, variant=kernel.variant | change)) == []


def test_a_users_library_is_not_given_our_sources_or_flags(tmp_path, bench):
    report = analyse(westmere(tmp_path / "run", bench))
    report.by_key["taverne-4", "halve-w4", "233-gcc"].timed[0].variant["external"] = "mine-0123.so"
    said = explain(report, "taverne-4", "halve-w4", "233-gcc")
    assert "mine-0123.so: your file" in said
    assert "impl/c" not in said
    assert "\nCompiler" not in said
    assert "your library's own" in " ".join(report.table("taverne-4").notes())


@pytest.mark.parametrize(
    ("place", "message"),
    [
        ("tavern-4 ladder 251-gcc", "nearest valid name is 'taverne-4'"),
        ("taverne-4 lader 251-gcc", "nearest valid name is 'ladder'"),
        ("taverne-4 ladder 233-gcc", "that row has: 251-gcc, 251-icc"),
    ],
)
def test_a_cell_that_is_not_there_is_named(report, place, message):
    with pytest.raises(InputError, match=message):
        explain(report, *place.split())


@pytest.mark.slow
def test_the_command_that_it_gives_measures_the_cell_again(tmp_path, small_run, driver):
    said = char2("explain", small_run, "mine", "sqr", "cost")
    assert "these are those sources" in said
    _, _, *arguments = shlex.split(said.splitlines()[-1])
    char2(*arguments, "--out", tmp_path / "again", cwd=driver.parent)
    assert cells_of(tmp_path / "again", "mine")["sqr", "cost"]["status"] == "measured"
