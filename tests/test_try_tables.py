"""The verdicts, tables and plots of `char2 try`, on runs with made-up costs."""

import random
import re
from dataclasses import replace

import numpy as np
import pytest

from char2.declare.kernels import Target
from char2.features import analyse, write_report
from char2.operations import kernel_of
from char2.store.records import Replay, Replays
from char2.store.runfolder import RunFolder
from char2.trial import notes, paper
from char2.trial.conditions import conditions
from char2.trial.declaration import PROFILE, Plan, declare
from char2.trial.feature import Trial
from char2.trial.parameters import chosen_parameters
from char2.trial.results import Estimate, Line, Rival, verdict
from char2.trial.subject import Subject
from char2.units.user import FIELD_FUNCTIONS, User
from test_report import compile_tables
from westmere import MANIFEST

ALL = " ".join(f"{name}=reduced" for name in (*FIELD_FUNCTIONS, "kp"))
COSTS = {"user-kp": 30_000, "user-tau-and-add": 30_300, "kp": 17_000, "user-mul": 25, "library-mul": 12}


def declarations(replaced, fields=(), curves=(), name="Mine", levels=("vpclmul",), **options):
    subjects = [
        Subject(
            one, User(one.field.name, getattr(one.curve, "name", ""), compiler="cc", code="x", replaced=replaced), {}
        )
        for one in chosen_parameters(fields, curves)
    ]
    return declare(Plan(name, subjects, list(levels), **options), Target(("cc",), "x86_64", PROFILE))


def steady_cost(kernel, round_):
    usual = 150_000 if kernel.operation.varies else 2_000 if kernel.op.endswith("inv") else 40
    return 20 if kernel.op == "user-mul" and getattr(kernel.variant, "code", "") else COSTS.get(kernel.op, usual)


def record(path, declared, cost=steady_cost, rounds=12, words=()):
    folder, rows = RunFolder(path), []
    folder.create(replace(MANIFEST, profile="try", rounds=rounds, own_tables={"try": ["try", *words]}), declared)
    folder.append("outcomes.csv", [(k.id, "verified", "") for k in declared.kernels])
    folder.append("counts.csv", [(k.id, "mul64", 1, 0, 0, "") for k in declared.kernels if not k.timed])
    for round_ in range(rounds):
        for k in declared.kernels:
            cycles = round(1000 * cost(kernel_of(k), round_))
            rows += [[k.id, round_, round_, 0, 1000, cycles, cycles, 1, 65536, 49152, 10000, 0, 0, 0, 0]] * k.batches
    folder.append("samples.csv", rows)
    return folder


def trial_of(path):
    report = analyse(path)
    return Trial(report.run, report.by_key)


@pytest.mark.parametrize(
    ("field", "rivals"), [("233", "the papers' code and libchar2, at m = 233"), ("127", "the papers' code, at m = 127")]
)
def test_the_caption_names_only_the_rivals_that_were_timed(field, rivals):
    assert declarations("mul=reduced", [field]).tables[0].title == f"Mine against {rivals}"


def assert_fits_the_page(path, trial):
    """An article's text is as wide as that of LNCS, and its tables have larger type."""
    for name, text in trial.files().items():
        assert not re.search(r"resizebox|scalebox|size\b|\\small\b|\\tiny|(?i:\b(your|our)s?\b)", text)
        if name != "methods.tex":
            (path / name).write_text(text)
    assert not re.search("Overfull|too large", compile_tables(path))


@pytest.mark.parametrize(
    ("ratio", "spread", "copy", "said"),
    [
        (1.03, 0.005, 1, "no difference"),
        (0.9, 0.005, 1, "faster"),
        (1.07, 0.005, 1, "slower"),
        (1.07, 0.005, 0.9, "inconclusive"),
        (1.07, 0.04, 1, "inconclusive"),
        (1.0, 0.2, 1, "inconclusive"),
    ],
)
def test_a_difference_must_exceed_the_noise(ratio, spread, copy, said):
    assert verdict(np.concatenate([[ratio], np.linspace(ratio - spread, ratio + spread, 400)]), copy) == said


@pytest.mark.parametrize(("true_ratio", "said"), [(1, "inconclusive"), (0.3, "faster")])
def test_on_a_busy_machine_only_a_wide_difference_gets_a_verdict(tmp_path, true_ratio, said):
    """Every round is slow by its own factor, but for a few in which only the user's kernel ran alone."""
    rng = random.Random(1)
    slow = [1.3 + 0.5 * rng.random() for _ in range(PROFILE.rounds)]

    def cost(kernel, round_):
        return 100 * (true_ratio * (slow[round_] if round_ % 8 else 1) if kernel.variant.code else slow[round_])

    record(tmp_path, declarations("mul=unreduced", ["127"]), cost, PROFILE.rounds)
    comparison = trial_of(tmp_path).measured
    assert comparison.lines[0].rivals[0].ratio.value < 0.8 * true_ratio
    assert comparison.frame()["Verdict"].tolist() == [said] * 3
    assert "libchar2 lacks the field of m = 127" in comparison.notes[-1]


def test_one_noisy_ratio_does_not_widen_the_bound_of_the_others():
    def rival(spread, marks):
        return Rival("", Estimate(), Estimate(np.array([1, *np.linspace(1 - spread, 1 + spread, 400)]), 2, marks), "")

    line = Line("mul", "", "", Estimate(), Estimate(), [rival(0.02, ""), rival(0.2, "†")])
    assert re.search(r"within 2% at 95% confidence, or (19|20)% where a cost is noisy", notes.legend([line])[0])


def test_a_kp_that_matches_the_papers_code_is_shown_to_lose_to_libchar2(tmp_path):
    record(tmp_path, declarations("mul=reduced kp=reduced", curves=["K-233"]))
    report = write_report(tmp_path)
    text = re.sub(r"\\rlap\{\$\^\{(.*?)\}\$\}", r"\1", (tmp_path / "comparison.tex").read_text())
    assert r"$kP$ on K-233 & 30,000 & 1,500 & 30,300 & ${\approx}$0.99 & 17,000* & 1.76 \\" in text
    assert r"Multiplication & 20.0 & 1.00 & 25.0* & \textbf{0.80} & 12.0* & 1.67 \\" in text
    assert r"one-core methods: $\tau$-and-add" in text
    assert text.count("$kP$ on") == 1
    assert "two independent products or squares at once" in text
    assert "wiping its secrets" in text
    assert "The tested inversion is the papers'" in text
    in_m = [cell for cell in report.cells if cell.unit == "M"]
    assert len({cell.declared.formula.partition(" / ")[2] for cell in in_m}) == 1 < len(in_m)
    assert not [*tmp_path.glob("claim*"), *tmp_path.glob("model*"), *tmp_path.glob("crossovers*")]
    assert sorted(path.name for path in tmp_path.glob("plots/*")) == ["try.pdf", "try.png"]
    assert "Ours" not in (tmp_path / "tables" / "try.tex").read_text()


def test_a_libchar2_that_is_held_back_is_named_so(tmp_path):
    record(tmp_path, declarations("kp=reduced", curves=["K-233"], levels=("avx",), holds_library_back=True))
    trial = trial_of(tmp_path)
    assert trial.measured.lines[0].rivals[1].name == "libchar2, held back"
    assert all("libchar2 is held back" in trial.files()[name] for name in ("comparison.tex", "methods.tex"))
    assert_fits_the_page(tmp_path, trial)


def test_a_run_without_libchar2_opens_and_says_that_it_is_missing(tmp_path):
    declared = declarations("kp=reduced", curves=["K-233"])
    (table,) = declared.tables
    cells = [cell for cell in table.cells if not cell.column.startswith("library")]
    record(tmp_path, replace(declared, tables=[replace(table, columns=table.columns[:6], cells=cells)]))
    text = trial_of(tmp_path).files()["comparison.tex"]
    assert "{libchar2}" not in text
    assert "libchar2 was not measured" in text


def test_a_kp_on_a_koblitz_curve_meets_the_faster_direction_of_tau_and_add(tmp_path):
    def cost(kernel, round_):
        return 27_000 if kernel.op == "user-tau-right-to-left" else steady_cost(kernel, round_)

    record(tmp_path, declarations("kp=reduced", curves=["K-233"]), cost)
    (line,) = trial_of(tmp_path).measured.lines
    assert (line.method, line.rivals[0].cost.value) == ("right-to-left τ-and-add, w = 4", 27_000)


def test_several_curves_give_one_table_with_each_field_once(tmp_path):
    record(tmp_path, declarations(ALL, curves=["K-233", "K-163", "B-233"], name="A rather long name for the method"))
    trial = trial_of(tmp_path)
    labels = [(line.group, line.label) for line in trial.measured.lines]
    assert labels[5:9] == [
        *(("m = 233", label) for label in ("Inversion", "kP on K-233", "kP on B-233")),
        ("m = 163", "Multiplication"),
    ]
    assert not trial.measured.shows_m
    assert trial.files()["comparison.tex"].count(r"\begin{table*}") == 1
    assert_fits_the_page(tmp_path, trial)


def test_a_condition_of_some_rows_names_their_field_or_else_their_curve():
    forms = {"K-163": "mul=unreduced", "K-233": "mul=unreduced", "B-233": "sqr=reduced"}
    subjects = [
        Subject(one, User(one.field.name, replaced=forms[one.label]), {}) for one in chosen_parameters([], list(forms))
    ]
    text = " ".join(conditions(subjects, "pclmul", is_held_back=False))
    assert "For m = 163 and K-233, the tested product is followed" in text
    assert "For B-233, M is the papers'" in text


def test_compiler_options_do_not_run_into_the_margin(tmp_path):
    options = " ".join(["-march=x86-64 -mtune=generic -mavx512vbmi2"] * 6)
    (tmp_path / "methods.tex").write_text(paper.paragraph(f"The compiler was gcc, with {options}."))
    assert "Overfull" not in compile_tables(tmp_path)


def test_all_rows_are_there_on_request_and_go_on_in_further_floats(tmp_path):
    declared = declarations(ALL, curves=["B-233"], all_rows=True)
    record(tmp_path, declared, words=["--all-rows"])
    trial = trial_of(tmp_path)
    assert len(trial.measured.lines) == len(declared.tables[0].rows) == 23
    assert trial.files()["comparison.tex"].count(r"\begin{table*}") == 2
    assert_fits_the_page(tmp_path, trial)


def test_each_modelled_cpu_gets_a_row_with_its_stand_in_and_its_own_level_of_libchar2(tmp_path):
    tables = {"haswell": "Haswell", "m1": "Apple A7", "zen3": "Zen 3", "nehalem": "Sandy Bridge"}
    declared = declarations("kp=reduced", curves=["K-233"], levels=("vpclmul", "pclmul"))
    folder = record(tmp_path, replace(declared, modelled_on=list(tables)))

    def replay(kernel, cpu):
        if cpu == "nehalem" or (cpu != "zen3" and kernel.variant.isa == "vpclmul"):
            return Replay(reason=f"{cpu} lacks an extension")
        return Replay(steady_cost(kernel, 0) * (2 if kernel.op == "kp" and kernel.variant.isa == "pclmul" else 1))

    replays = {cpu: {k.id: replay(kernel_of(k), cpu) for k in declared.kernels if k.timed} for cpu in tables}
    models = {cpu: f"LLVM's {core} tables, uncorrected" for cpu, core in tables.items()}
    folder.add_replays(Replays("19.1.7", [], models, replays))
    trial = trial_of(tmp_path)
    assert [(row.label, row.entries[3].text) for row in paper.comparison_table(trial.modelled).rows] == [
        ("Haswell", "34,000"),
        ("Apple M1, as Apple A7", "34,000"),
        ("Zen 3", "17,000"),
        ("Nehalem, as Sandy Bridge", "\N{EN DASH}"),
    ]
    assert {"modelled-m1.tex", "modelled-nehalem.tex"} & trial.files().keys() == {"modelled-m1.tex"}
    assert_fits_the_page(tmp_path, trial)
