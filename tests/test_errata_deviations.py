"""The deviations of docs/errata.md that no other test shows: the code does as each row says."""

import random
import subprocess

import pytest

from char2.core import params
from char2.core.formula import evaluate, kernels_in
from char2.core.profiles import PROFILES
from char2.declare.catalog import declare
from char2.declare.kernels import Target
from char2.oracle import binary
from errata_support import elements, half_trace, printed
from support import ask, counts, kernel, library, need
from test_errata_aoki import SIZES
from test_errata_taverne import lines_2_to_5


@pytest.fixture(scope="module")
def aoki():
    return declare(["aoki-3", "aoki-4"], Target(("gcc",), "x86_64", PROFILES["smoke"]))


@pytest.fixture(scope="module")
def negre():
    tables = [f"negre-{name}" for name in (4, 8, 9, "costs", "fused")]
    return declare(tables, Target(("gcc",), "x86_64", PROFILES["standard"]))


def cells(declared, table):
    return next(found.cells for found in declared.tables if found.id == table)


def test_the_half_trace_with_two_tables_stops_eliminating_at_one_word(bench):
    """Both ways solve the equation, but not always with the same one of its two roots."""
    field, rng = params.fields()["233"], random.Random(1)
    even = int("01" * 128, 2)

    def to_one_word(c):
        e, s = c, 0
        while e >> 64:
            e = sum((e >> 2 * i & 1) << i for i in range(128))
            c, s = c ^ e, s ^ e
        return s ^ half_trace(c & even << 1 ^ e & even, field)

    def to_the_end(c):
        rest, s = lines_2_to_5(c, field.m)
        return s ^ half_trace(rest & even << 1, field)

    solvable = [binary.sqr(x, field) ^ x for x in (rng.getrandbits(field.m) for _ in range(12))]
    roots = [s for (s,) in ask(bench, kernel(bench, "halftrace-two-tables", 233), [(c,) for c in solvable])]
    assert roots == [to_one_word(c) for c in solvable]
    assert {s ^ to_the_end(c) for c, s in zip(solvable, roots, strict=True)} == {0, 1}


@pytest.mark.parametrize("op", ["halftrace", "halftrace-in-order", "halftrace-bitwise"])
@pytest.mark.parametrize("m", [233, 251, 409])
def test_the_half_trace_gives_the_very_root_of_algorithm_1(bench, m, op):
    field, rng = params.fields()[str(m)], random.Random(1)
    odd = int("10" * 256, 2)
    cases = [1 << m - 1, 1 << m - 2, 1, *(rng.getrandbits(m) for _ in range(12))]
    expected = [s ^ half_trace(rest & odd, field) for rest, s in (lines_2_to_5(c, m) for c in cases)]
    assert [s for (s,) in ask(bench, kernel(bench, op, m), [(c,) for c in cases])] == expected


def test_the_ladder_step_fuses_one_sum(bench):
    def counted(op, fusion):
        return counts(bench, op, "B-233", reduction="lr1", fusion=fusion, addition="negre-lopez-dahab")

    def saved(op):
        return counted(op, "unfused")["wxor"] - counted(op, "abpcd")["wxor"]

    assert saved("ladder-step") == saved("double") > 0  # Table 6's doubling has one AB + CD
    assert [counted("ladder-step", "abpcd")[name] for name in "MS"] == [6, 5]


def test_table_4_sweeps_the_split():
    declared = declare(["taverne-4"], Target(("gcc",), "x86_64", PROFILES["smoke"]))
    split = [c for c in cells(declared, "taverne-4") if c.row.startswith("alg") and c.column == "233-gcc"]
    assert split
    for cell in split:
        assert len({declared.kernels[i].n for i in kernels_in(cell.formula)}) > 1


@pytest.mark.parametrize(("m", "shrinks"), [(233, True), (409, False)])
def test_the_comb_is_unrolled_up_to_384_bits(bench, m, shrinks):
    def size(comb):
        built = library(bench, kernel(bench, "product", m, multiplier="comb", comb=comb, isa="portable").variant)
        return int(subprocess.check_output([need("size"), built], text=True).splitlines()[1].split()[0])

    assert (size("rolled") < 0.8 * size("unrolled")) == shrinks


def test_negres_tables_time_the_comb_as_a_loop(negre):
    shown = (cell for table in negre.tables if table.id != "controls" for cell in table.cells if cell.formula)
    used = (negre.kernels[i].variant for cell in shown for i in kernels_in(cell.formula))
    timed = [variant for variant in used if variant["flavour"] == "timed"]
    assert {variant["comb"] for variant in timed if variant.get("multiplier") == "comb"} == {"rolled"}


def test_negres_parallel_method_splits_in_the_middle(negre):
    splits = {(k.op, k.variant["curve"], k.n) for k in negre.kernels if k.op.startswith("double-halve")}
    orders = {name: params.curves()[name].order for name in ("sect233r1", "sect409r1")}
    assert splits == {("double-halve-negre", name, r.bit_length() // 2) for name, r in orders.items()}


def test_the_comb_on_bytes_shifts_15_times_and_shares_two_tables(bench):
    """At m = 233, B has 30 bytes, a table's entry 4 words, and R 8."""
    one, abac, abpcd = (counts(bench, f"product{form}", 233, multiplier="comb") for form in ("", "-abac", "-abpcd"))
    assert 2 * one["wshift"] - abpcd["wshift"] == 15 * 8
    assert abac["wxor"] - one["wxor"] == 30 * 2 * 4
    assert 2 * one["wxor"] - abac["wxor"] >= 2 * 15 * 4


@pytest.mark.parametrize("fusion", ["unfused", "abpcd"])
@pytest.mark.parametrize("m", [233, 409])
@pytest.mark.slow
def test_inlining_does_not_depend_on_the_fusion(bench, m, fusion):
    built = library(bench, kernel(bench, "ladder", f"B-{m}", reduction="lr1", fusion=fusion).variant)
    functions = subprocess.check_output([need("nm"), built], text=True)
    assert "montgomery_ladder" in functions
    assert "variant_ladder_step" not in functions
    assert ("product_of_four_limbs" in functions) == (m > 384)
    assert ("abpcd_of_four_limbs" in functions) == (m > 384 and fusion == "abpcd")


def negre_counts(bench, op, reduction="lr1", **choices):
    return counts(bench, op, "B-233", addition="negre-lopez-dahab", reduction=reduction, **choices)


def test_abac_leaves_the_lopez_dahab_doubling_alone(bench):
    assert negre_counts(bench, "double", fusion="abac") == negre_counts(bench, "double")
    assert negre_counts(bench, "add-mixed", fusion="abac")["wxor"] < negre_counts(bench, "add-mixed")["wxor"]


@pytest.mark.parametrize(
    ("op", "sums"), [("double", ["Y1"]), ("add-mixed", ["G", "Y3"]), ("ladder-step", ["X1", "X2"])]
)
def test_lr1_merges_only_the_sums_that_the_paper_brackets(bench, op, sums):
    """Table 6 reduces SA on its own, so X3 is not among them."""
    assert negre_counts(bench, op, "eager")["R"] - negre_counts(bench, op)["R"] == len(sums)


def test_the_ladder_takes_a_step_for_each_bit_of_the_order(bench):
    steps, recovery = params.curves()["sect233r1"].order.bit_length(), 10
    assert negre_counts(bench, "ladder")["main.M"] == 6 * steps + recovery


@pytest.mark.parametrize("fusion", ["abac", "abpcd"])
def test_no_fusion_reaches_the_precomputation_or_a_general_addition(bench, fusion):
    assert negre_counts(bench, "add-general", fusion=fusion) == negre_counts(bench, "add-general")
    fused, plain = (negre_counts(bench, "double-and-add", w=4, fusion=form) for form in (fusion, "unfused"))
    assert fused["precompute.wxor"] == plain["precompute.wxor"]
    assert (fused["precompute.I"], fused["main.I"]) == (1, 1)


def test_a_halving_reduces_fully_under_lr2(bench):
    curve = params.curves()["sect233r1"]
    x, y = curve.generator
    options = {"addition": "negre-lopez-dahab", "reduction": "lr2", "fusion": "abpcd"}
    (half,) = ask(bench, kernel(bench, "halve", "B-233", **options), [(x, x ^ binary.div(y, x, curve.field))])
    (double,) = ask(bench, kernel(bench, "double", "B-233", **options), [(x, y, 1, 1)])
    assert max(half).bit_length() <= 233 < max(double).bit_length()


def test_curve2251_is_the_printed_equation_with_the_smaller_y():
    curve = params.curves()["curve2251"]
    field, (x, y) = curve.field, curve.generator
    assert (curve.a, curve.b) == (0, sum(1 << i for i in (13, 9, 8, 7, 2, 1, 0)))
    assert (x, y) == (0xE, min(y, x ^ y))
    x, y, b = elements(field, x, y, curve.b)
    assert y**2 + x * y == x**3 + b
    assert binary.times(curve.order, curve.generator, curve) is None
    assert curve.cofactor == 4
    assert (4 * curve.order - 2**251 - 1) ** 2 <= 4 * 2**251  # Hasse's interval holds no other multiple of r


def test_aoki_3_times_the_frobenius_form_with_windows_of_4(aoki):
    compared = [cell for cell in cells(aoki, "aoki-3") if cell.column in ("sliced", "words")]
    timed = {(aoki.kernels[i].op, aoki.kernels[i].w) for cell in compared for i in kernels_in(cell.formula)}
    assert timed == {("slice-frobenius", 4), ("word-frobenius", 4)}


def test_aoki_4_takes_t_as_the_terms_of_the_field_polynomial(aoki):
    t = len(params.fields()["163"].exponents)
    shown = {cell.column: float(cell.published) for cell in cells(aoki, "aoki-4") if cell.row == "x"}
    expected = {c: evaluate(printed("aoki-4")["x", c], {}, SIZES | {"t": t}, c) for c in ("affine", "projective")}
    assert shown == pytest.approx(expected, abs=0.5)


def test_the_ladder_stores_its_constants_as_words(bench):
    x = params.curves()["sect113r1"].generator[0]
    built = library(bench, kernel(bench, "slice-keygen", "sect113r1", isa="portable").variant).read_bytes()
    assert x.to_bytes(16, "little") in built
    assert b"".join(bytes([255 * (x >> i & 1)]) * 8 for i in range(113)) not in built
