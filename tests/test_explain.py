import re
import shlex
from dataclasses import replace

import pytest

from char2.core import paths
from char2.core.errors import InputError
from char2.core.profiles import PROFILES
from char2.declare.catalog import declare
from char2.declare.kernels import Target
from char2.features import analyse
from char2.measure.called import places
from char2.report.explain import explain
from support import cells_of, char2
from westmere import SKIPPED, westmere


def wide(*values):
    return pytest.param(*values, marks=[pytest.mark.slow, pytest.mark.exhaustive])


def nowhere(kernels):
    return []


@pytest.fixture(scope="module")
def report(tmp_path_factory, bench):
    return analyse(westmere(tmp_path_factory.mktemp("explain") / "run", bench))


def test_a_cell_is_traced_to_its_paper_sources_flags_and_samples(report):
    said = " ".join(explain(report, "taverne-4", "halve-w4", "233-gcc", places).split())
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
    listed = re.findall(r"(impl/c/\S+):(\d+) (\w+)", said)
    for file, line, function in listed:
        assert function in " ".join((paths.ROOT / file).read_text().splitlines()[int(line) - 4 : int(line)])
    files = {file.removeprefix("impl/c/") for file, _, _ in listed}
    assert files >= {
        "papers/method/halve_and_add.h",
        "papers/curve/halving.h",
        "papers/field/half_trace.h",
        "papers/poly/karatsuba.h",
    }
    assert not files & {
        "papers/method/ladder.h",
        "papers/poly/comb.h",
        "papers/poly/toom.h",
        "papers/curve/frobenius.h",
    }


def test_every_kind_of_cell_has_an_explanation(report):
    for cell in (cell for cell in report.table("taverne-4").declared.cells if cell.row.endswith(("w4", "ladder"))):
        said = explain(report, "taverne-4", cell.row, cell.column, nowhere)
        assert (SKIPPED in said) != (cell.column == "233-gcc")
    assert "Sweep" in explain(report, "taverne-4", "alg2-w4", "233-gcc", nowhere)


@pytest.fixture(scope="module")
def kernels():
    return declare([], Target(("gcc",), "x86_64", PROFILES["smoke"])).kernels


def files_of(kernel):
    return {re.fullmatch(r"impl/c/(\S+):\d+ \w+", place)[1] for place in places([kernel])}


@pytest.mark.slow
@pytest.mark.exhaustive
def test_every_operation_of_every_table_has_its_sources(kernels):
    for kernel in {kernel.op: kernel for kernel in kernels}.values():
        assert any(name.startswith(f"units/{kernel.variant['unit']}") for name in files_of(kernel)), kernel.name


@pytest.mark.parametrize(
    ("op", "choices", "has", "lacks"),
    [
        ("product", "field=409 multiplier=toom", "papers/poly/toom.h", "papers/poly/comb.h"),
        ("slice-product", "isa=neon strategy=(40K40,G10)", "papers/bitslice/way4.h", "papers/bitslice/way3.h"),
        (
            "kp",
            "field=113 curve=sect113r1 isa=pclmul",
            "lib/curve/single_ladder_step.h",
            "lib/curve/paired_ladder_step.h",
        ),
        wide("kp", "field=233 curve=sect233k1 isa=pclmul", "lib/method/regular_tau.h", "lib/method/paired_ladder.h"),
        wide("evp-keygen", "curve=sect113r1 backend=default", "units/evp.c", "openssl/provider/provider.c"),
        wide("evp-keygen", "curve=sect113r1 backend=bitsliced", "papers/bitslice/batch_ladder.h", "lib/engine.c"),
        wide(
            "evp-sign",
            "curve=sect113r1 backend=fast adapter=engine",
            "openssl/engine/engine.c",
            "openssl/pools/slicer.c",
        ),
    ],
)
def test_sources_are_what_really_runs(kernels, op, choices, has, lacks):
    kernel = next(kernel for kernel in kernels if kernel.op == op and kernel.timed)
    files = files_of(replace(kernel, variant=kernel.variant | dict(word.split("=") for word in choices.split())))
    assert has in files
    assert lacks not in files


@pytest.mark.parametrize("change", [{"field": "7"}, {"isa": "none"}, {"unit": "../x"}, {"multiplier": "new"}])
def test_a_variant_that_these_sources_lack_says_so(kernels, change):
    kernel = next(kernel for kernel in kernels if kernel.op == "mul")
    (said,) = places([replace(kernel, variant=kernel.variant | change)])
    assert "not known" in said


def test_a_users_library_is_not_given_our_sources_or_flags(tmp_path, bench):
    report = analyse(westmere(tmp_path / "run", bench))
    report.by_key["taverne-4", "halve-w4", "233-gcc"].timed[0].variant["external"] = "mine-0123.so"
    said = explain(report, "taverne-4", "halve-w4", "233-gcc", places)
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
        explain(report, *place.split(), nowhere)


@pytest.mark.slow
def test_the_command_that_it_gives_measures_the_cell_again(tmp_path, small_run, driver):
    said = char2("explain", small_run, "mine", "sqr", "cost")
    assert "these are those sources" in said
    _, _, *arguments = shlex.split(said.splitlines()[-1])
    char2(*arguments, "--out", tmp_path / "again", cwd=driver.parent)
    assert cells_of(tmp_path / "again", "mine")["sqr", "cost"]["status"] == "measured"
