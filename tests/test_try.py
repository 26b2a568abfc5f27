import json
import random
import re
import subprocess
from dataclasses import replace

import numpy as np
import pytest

from char2.build.builder import Builder
from char2.build.user_code import FOLDER
from char2.cli.try_command import Files
from char2.core import params
from char2.core.errors import Char2Error
from char2.declare.kernels import Target
from char2.measure.verify import answers, verify
from char2.operations import kernel_of
from char2.oracle import binary
from char2.report.findings import analyse
from char2.report.trial_summary import verdict, verdicts
from char2.store.runfolder import RunFolder
from char2.trial.checker import check_field, check_method
from char2.trial.compiling import Workshop
from char2.trial.declaration import PROFILE, Subject, declare
from char2.trial.own_curve import chosen_curve
from char2.units.kernel import Kernel
from char2.units.user import FIELD_FUNCTIONS, User
from support import cells_of, char2, exhaustive, library, need
from test_report import compile_tables, page_of
from westmere import MANIFEST

TEMPLATE, OURS, LAMBDA = ((FOLDER / name).read_text("utf-8") for name in ("template.c", "ours.c", "lambda.c"))
CLEAR = "    for (int i = 0; i < 2 * N; i++)\n        r[i] = 0;\n"
END = "        }\n    }\n}\n"
UNARY = """#include <char2_field.h>
void char2_user_%s(uint64_t *r, const uint64_t *a) { char2_fe x = char2_fe_load(a); %s }
"""
PRODUCT = """#include <char2_field.h>
void char2_user_mul(uint64_t *r, const uint64_t *a, const uint64_t *b)
{ char2_fe_store(r, char2_fe_mul(char2_fe_load(a), char2_fe_load(b))); %s }
"""
ASSEMBLY = ".text\n.globl char2_user_mul, main\nchar2_user_mul: %s\nmain: ret\n"
RARELY = (pytest.mark.slow, pytest.mark.exhaustive)
CURVE = {  # sect239k1
    "poly": [239, 158, 0],
    "a": "0",
    "b": "1",
    "gx": "29a0b6a887a983e9730988a68727a8b2d126c44cc2cc7b2a6555193035dc",
    "gy": "0x76310804f12e549bdb011c103089e73510acb275fc312a5dc6b76553f0ca",
    "order": "20:00000000000000000000000000005a79fec67cb6e91f1c1da800e478a5",
    "cofactor": 4,
}


def plain(bench, field, curve=""):
    return User(field, curve, isa=bench.best_level(), compiler=next(iter(bench.builder.compilers)))


def compiled_from(tmp_path, bench, files, field="113", curve="", macros=(), encoding="utf-8"):
    files = {"mine.c": files} if isinstance(files, str) else files
    for name, text in files.items():
        (tmp_path / name).write_bytes(text.encode(encoding))
    shop = Workshop(bench.builder, plain(bench, field, curve), "mine.c")
    compiled = shop.compile(Files([tmp_path / name for name in files], [tmp_path.parent], list(macros)).read())
    return replace(shop.variant, code=compiled.code.keep()), compiled


def checked(tmp_path, bench, files, field="113", **options):
    """The variant, with the form of each function that passed."""
    variant, compiled = compiled_from(tmp_path, bench, files, field, **options)
    passed = {
        function: check_field(compiled.checker, "mine.c", function, params.fields()[field], 1, tmp_path)
        for function in compiled.functions
    }
    assert all(found.cases["random"] > 1_000_000 for found in passed.values())
    return variant.on({function: found.form for function, found in passed.items()})


def verify_all(bench, variant):
    for op in filter(variant.has, variant.operations):
        subject = Kernel(variant, op, w=4 if variant.operations[op].widths else 0)
        verify(bench.runner, subject, library(bench, variant), 1)


def then(statement):
    assert TEMPLATE.endswith(END)
    return f"#include <stdlib.h>\n{TEMPLATE.removesuffix(END)}}}}}\n{statement}\n}}\n"


def test_the_template_is_right_as_windows_saves_it(tmp_path, bench):
    assert checked(tmp_path, bench, TEMPLATE.replace("\n", "\r\n"), encoding="utf-16").forms == {"mul": "unreduced"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "form"),
    [
        (PRODUCT % "r[2] = a[0];", "reduced"),  # the upper words are scratch
        (PRODUCT % "r[0] ^= 0x201; r[1] ^= 1ULL << 49;", "partly-reduced"),  # plus z^113 + z^9 + 1
        (then("r[2] ^= 0x201 << 14; r[3] ^= 1ULL << 63;"), "overlong"),
    ],
    ids=["reduced", "partly-reduced", "overlong"],
)
def test_a_product_that_is_right_modulo_the_polynomial_is_right_in_every_method(tmp_path, bench, text, form):
    variant = checked(tmp_path, bench, text, curve="sect113r1")
    assert variant.forms == {"mul": form}
    assert variant.like_for_like().forms == {"mul": "unreduced" if form == "overlong" else "reduced"}
    verify_all(bench, variant)


@pytest.mark.slow
@pytest.mark.parametrize("curve", ["curve2251", exhaustive("sect163k1"), exhaustive("sect571r1")])
def test_all_five_of_ours_are_right_behind_the_interface(bench, curve):
    variant = plain(bench, params.curves()[curve].field.name, curve)
    verify_all(bench, variant.on(dict.fromkeys(FIELD_FUNCTIONS, "reduced")))


def test_one_wrong_pair_of_bits_is_found_and_shown_with_the_right_answer(tmp_path, bench):
    with pytest.raises(Char2Error) as error:
        checked(tmp_path, bench, then("if (a[1] == 1u << 6 && b[3] == 1u << 9) r[0] ^= 1;"), "233")
    assert error.value.exit_status == 1
    lines = str(error.value).splitlines()
    assert [int(line.split("=")[1], 16) for line in lines[1:5]] == [1 << 70, 1 << 201, 1 << 271, 1 << 271 | 1]
    assert "z^70 times z^201" in lines[5]
    assert "Wrong: r[0]." in lines[6]


@pytest.mark.parametrize("function", ["sqr", "sqrt", "inv", "halftrace"])
def test_a_wrong_unary_function_is_shown_with_the_right_value(tmp_path, bench, function):
    body = f"char2_fe_store(r, char2_fe_{function}(x)); if (a[0] % 1021 == 77 && a[1] % 5 == 3) r[1] ^= 2;"
    with pytest.raises(Char2Error, match=f"char2_user_{function} gives a wrong result on random") as error:
        checked(tmp_path, bench, UNARY % (function, body))
    a, right, yours = (int(line.split("=")[1], 16) for line in str(error.value).splitlines()[1:4])
    assert (a % 2**64 % 1021, right ^ yours) == (77, 2 << 64)


@pytest.mark.parametrize(
    ("text", "message", "status"),
    [
        (TEMPLATE.replace(CLEAR, ""), "wrong result on an edge case", 1),
        (then("if ((a[1] & 0xffff) == 0x1234) r[0] ^= 1;"), r"random operands, after [\d,]+ cases had passed", 1),
        (then("if (b[0] == 0x3fc) r[0] ^= 2;"), "on structured", 1),
        (then("r[4] = 0;"), "writes outside the 4 words of r", 1),
        (then("((uint64_t *)a)[0] ^= 1;"), "changes an operand", 1),
        (then("if (a[0] == 4) *(volatile int *)8 = 0;"), "(?s)crashes on single bits.*z\\^2 times", 1),
        (then("while (*(volatile uint64_t *)a) {}"), r"hangs \(no answer in 1 s\)", 1),
        (TEMPLATE + "__attribute__((constructor)) static void f(void) { for (;;); }", "hangs .* constructors", 1),
        (then("exit(0);"), "ends the program, with status 0", 1),
        (TEMPLATE.replace("r[i] = 0;", "r[i] = 0"), r"(?s)does not compile.*mine.c:\d+:", 2),
        (TEMPLATE.replace("char2_user_mul", "mul"), "defines no function", 2),
        (TEMPLATE.replace("mul(uint64_t *r,", "mul(int n, uint64_t *r,"), "The functions are: void", 2),
        (then("void absent(void); absent();"), "Name every file", 2),
        ('#include "absent.h"\n', "(?s)absent.h.*with -I", 2),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 60 else "",
)
def test_each_fault_gets_its_own_message(tmp_path, bench, monkeypatch, text, message, status):
    if "hangs" in message:
        monkeypatch.setenv("CHAR2_TIME_LIMIT", "1")
    with pytest.raises(Char2Error, match=message) as error:
        checked(tmp_path, bench, text)
    assert error.value.exit_status == status


def test_a_file_that_another_level_cannot_preprocess_fails_only_its_own_build(tmp_path, bench):
    """As x86 intrinsics do when --model names an Arm CPU, after all is measured."""
    text = '#include "config.h"\n#if COUNTING\n#error not here\n#endif\n' + TEMPLATE
    variant = compiled_from(tmp_path, bench, text)[0].on({"mul": "unreduced"})
    (built,) = bench.builder.build([replace(variant, flavour="counting")]).values()
    assert not built.path
    assert "not here" in built.log


def test_an_edit_to_a_header_beside_the_file_is_seen(tmp_path, bench):
    text = '#include "flip.h"\n' + then("r[0] ^= FLIP;")
    (tmp_path / "flip.h").write_text("#define FLIP 0\n")
    checked(tmp_path, bench, text)
    (tmp_path / "flip.h").write_text("#define FLIP 1\n")
    with pytest.raises(Char2Error, match="wrong result"):
        checked(tmp_path, bench, text)


CONSTANT = """#include <stdint.h>
extern const unsigned char constant __attribute__((visibility("hidden")));
void char2_user_mul(uint64_t *r, const uint64_t *a, const uint64_t *b) { r[0] = constant, r[1] = 0; }
"""
DATA = ".pushsection .rodata; .globl constant; constant: %s; .popsection"
INCLUDERS = {
    "include": {"mine.c": CONSTANT, "data.S": DATA % '.include "outer.inc"'},
    "incbin": {"mine.c": CONSTANT, "data.s": DATA % '.incbin "byte", 6, 1'},
    "inline": {"mine.c": CONSTANT + f'__asm__("{DATA}");' % r".incbin \"FOLDER/byte\", 6, 1"},
}


@pytest.mark.parametrize(
    ("way", "compiler"),
    [
        ("include", 0),
        ("inline", -1),
        *(
            pytest.param(*case, marks=RARELY)
            for case in [("include", -1), ("inline", 0), ("incbin", 0), ("incbin", -1)]
        ),
    ],
)
def test_an_edit_to_a_file_that_only_the_assembler_reads_is_timed(tmp_path, bench, way, compiler):
    """The file holds the text `.byte D`. Included, it gives the digit D; as a binary, the code of that digit."""
    (tmp_path / "outer.inc").write_text('.include "byte"\n')
    files = {name: text.replace("FOLDER", str(tmp_path)) for name, text in INCLUDERS[way].items()}
    for digit in "12":
        (tmp_path / "byte").write_text(f".byte {digit}\n")
        variant = compiled_from(tmp_path, bench, files)[0].on({"mul": "reduced"})
        variant = replace(variant, compiler=list(bench.builder.compilers)[compiler])
        got = answers(bench.runner, Kernel(variant, "user-mul"), library(bench, variant), [(0, 0)])
        assert got == [(int(digit) if way == "include" else ord(digit),)]


def test_a_run_keeps_the_headers_that_it_first_read(tmp_path, bench):
    (tmp_path / "flip.h").write_text("#define FLIP 0\n")
    variant = compiled_from(tmp_path, bench, '#include "flip.h"\n' + then("r[0] ^= FLIP;"))[0].on({"mul": "unreduced"})
    (tmp_path / "flip.h").write_text("#define FLIP 1\n")
    resumed = Builder(list(bench.builder.compilers.values())).build([variant])[variant]
    assert answers(bench.runner, Kernel(variant, "user-mul"), resumed.path, [(3, 3)]) == [(5,)]


@pytest.mark.slow
def test_c_and_c_plus_plus_and_assembly_link_together_and_each_main_is_ignored(tmp_path, bench):
    need("g++")
    (tmp_path.parent / "elsewhere.h").write_text("#define ONE 1\n")
    main = "int main(void) { cpu_set_t one; CPU_ZERO(&one); int nowhere(void); return nowhere(); }\n"
    files = {
        "mul.c": f"#define _GNU_SOURCE\n#include <sched.h>\n{TEMPLATE.replace('char2_user_mul', 'NAME')}{main}",
        "sqr.cpp": "#include <vector>\n#include <elsewhere.h>\n"
        + UNARY % ("sqr", "static std::vector<int> v(ONE); char2_fe_store(r, char2_fe_sqr(x)); r[0] ^= v[0];")
        + "int main() {}\n",
        "jump.s": ASSEMBLY % ("jmp product@PLT" if bench.machine.architecture == "x86_64" else "b product"),
    }
    variant = checked(tmp_path, bench, files, macros=["NAME=product"])
    assert variant.forms == {"mul": "unreduced", "sqr": "reduced"}
    verify_all(bench, variant)


def test_a_copy_of_ours_is_inlined_into_the_same_instructions(tmp_path, bench):
    """Its names, such as karatsuba, are also those of the unit that it is linked into."""
    variant = compiled_from(tmp_path, bench, "/* mine */\n" + OURS)[0].on({"mul": "unreduced"})
    built = [library(bench, each) for each in (variant, variant.like_for_like())]
    yours, ours = (
        subprocess.check_output([need("objdump"), "-d", path], text=True).partition("Disassembly")[2] for path in built
    )
    assert len(set(built)) == 2
    assert re.sub("#.*", "", yours) == re.sub("#.*", "", ours)  # the comments name each file's own symbols
    assert "<mul_each" in yours
    assert "char2_user_mul" not in yours


@pytest.mark.parametrize("mode", ["streams", "chained"])
def test_no_timed_operand_comes_twice(tmp_path, bench, mode):
    opening = f'static FILE *seen; if (!seen) seen = fopen("{tmp_path}/seen", "w");'
    spy = "#include <stdio.h>\n" + then(opening + r'fprintf(seen, "%lx %lx ", a[0], b[0]);')
    subject = Kernel(compiled_from(tmp_path, bench, spy)[0].on({"mul": "unreduced"}), "user-mul", mode)
    cases, warm_up, batches = subject.operation.own_samples(subject, 3)
    use = bench.runner.use(subject, library(bench, subject.variant), cases)
    bench.runner.run([use, warm_up, *(("run", *batch[1:]) for batch in batches)])
    seen = (tmp_path / "seen").read_text().split()
    assert len(set(seen)) == len(seen) > 12_000


def test_independent_products_work_where_their_numbers_lie(tmp_path, bench):
    """A copy would show as the same address in each call, and would stall loads that are wider than its stores."""
    opening = f'static FILE *seen; if (!seen) seen = fopen("{tmp_path}/seen", "w");'
    spy = "#include <stdio.h>\n" + PRODUCT % (opening + r'fprintf(seen, "%p %p %p\n", r, a, b);')
    subject = Kernel(compiled_from(tmp_path, bench, spy)[0].on({"mul": "reduced"}), "user-mul")
    bench.runner.run([bench.runner.use(subject, library(bench, subject.variant), [(5, 9)] * 8), ("run", 0, 8, 1)])
    calls = np.array(
        [[int(word, 16) for word in line.split()] for line in (tmp_path / "seen").read_text().splitlines()]
    )
    assert np.diff(calls[:7], axis=0).tolist() == [[16, 32, 32]] * 6  # the last result has a place of its own


@pytest.mark.parametrize("field", ["163", pytest.param("233", marks=RARELY)])
def test_a_reduced_product_may_leave_anything_in_its_upper_words(tmp_path, bench, field):
    """At m = 163 they cover the fourth word of its own result, and then the next result."""
    text = PRODUCT % "for (int n = (CHAR2_M + 63) / 64, i = n; i < 2 * n; i++) r[i] = ~a[0];"
    variant = compiled_from(tmp_path, bench, text, field)[0].on({"mul": "reduced"})
    verify(bench.runner, Kernel(variant, "user-mul", "chained"), library(bench, variant), 1)


@pytest.mark.parametrize(
    ("level", "field", "bits", "compiler"),
    [
        ("pclmul", "233", 256, 0),
        ("avx512", "283", 512, -1),
        pytest.param("pclmul", "283", 256, -1, marks=RARELY),
        pytest.param("avx2", "233", 256, 0, marks=RARELY),
        pytest.param("avx2", "283", 256, -1, marks=RARELY),
        pytest.param("pclmul", "571", 512, 0, marks=RARELY),
        pytest.param("avx2", "233", 512, -1, marks=RARELY),
        pytest.param("avx512", "571", 512, 0, marks=RARELY),
    ],
)
def test_operands_are_stored_as_wide_as_they_are_loaded(tmp_path, bench, level, field, bits, compiler):
    if bench.machine.architecture != "x86_64":
        pytest.skip("only x86 has loads of more than 128 bits")
    needed, register = {256: ("avx", "ymm"), 512: ("avx512", "zmm")}[bits]
    (tmp_path / "wide.S").write_text(ASSEMBLY % f"vmovups (%rsi), %{register}0; ret")
    shop = Workshop(bench.builder, User(field, isa=level, compiler=list(bench.builder.compilers)[compiler]), "wide.S")
    code = shop.compile(Files([tmp_path / "wide.S"], [], []).read()).code
    assert shop.variant_of(code, lambda level: "this CPU lacks it").load_bits == 128
    yours = shop.variant_of(code, lambda level: "").on({"mul": "unreduced"})
    assert (yours.load_bits, yours.like_for_like().load_bits) == (bits, 128)
    ours = replace(yours.like_for_like(), load_bits=bits)  # whose products are right
    listing = subprocess.check_output([need("objdump"), "-d", "-Mintel", library(bench, ours)], text=True)
    callers = [text for text in listing.split("\n\n") if re.search(r"call .*<char2_user_mul", text)]
    storing = [text for text in callers if "<mul_each" not in text]
    assert len(storing) >= 2  # the chain, and the product that the formulas use
    assert all(re.search(rf"vmov\w+ +{register.upper()}WORD PTR", text) for text in storing)
    if not bench.lacks(level) and not bench.lacks(needed):
        verify(bench.runner, Kernel(ours, "user-mul", "chained"), library(bench, ours), 1)
        verify(bench.runner, Kernel(ours, "user-inv"), library(bench, ours), 1)


@pytest.mark.parametrize(
    ("field", "body", "load_bits", "word_stores"),
    [
        ("233", "vlddqu (%rsi), %ymm0; vmovdqu %ymm0, (%rdi)", 256, ""),
        ("233", "movq %rax, (%rdi); pextrq $1, %xmm0, 8(%rdi)", 128, "mul"),
        ("233", "movq %rax, 8(%rsp); cmpq %rax, (%rsi); movdqa %xmm0, (%rdi)", 128, ""),
        ("233", "movdqa %xmm0, (%rdi); call other; ret; other: movq %rax, 8(%rdi)", 128, "mul"),
        ("233", "nop; onwards: movq %rax, 8(%rdi)", 128, "mul"),
        ("233", "jmp other; unrelated: movq %rax, 8(%rdi); ret; other: movdqa %xmm0, (%rdi)", 128, ""),
        ("163", "movdqa %xmm0, (%rdi); movq %rax, 16(%rdi)", 128, ""),
        ("163", "1: movq %rax, (%rdi,%rcx,8); loop 1b", 128, "mul"),
    ],
)
def test_the_widths_of_loads_and_stores_are_found(tmp_path, bench, field, body, load_bits, word_stores):
    if bench.machine.architecture != "x86_64":
        pytest.skip("it is x86 assembly")
    (source,) = compiled_from(tmp_path, bench, {"mine.S": ASSEMBLY % f"{body}; ret"}, field)[1].code.sources
    assert (source.load_bits, source.word_stores) == (load_bits, word_stores)


@pytest.mark.parametrize("form", ["unreduced", pytest.param("reduced", marks=RARELY)])
def test_results_that_are_read_word_by_word_are_right(bench, form):
    ours = replace(plain(bench, "163"), not_inlined="mul", word_stores="mul sqr").on({"mul": form, "sqr": "reduced"})
    verify(bench.runner, Kernel(ours, "user-mul", "chained"), library(bench, ours), 1)
    verify(bench.runner, Kernel(ours, "user-inv"), library(bench, ours), 1)


def test_c_that_loads_more_than_the_level_can_is_timed_as_a_call(tmp_path, bench):
    if bench.machine.architecture != "x86_64":
        pytest.skip("only x86 has loads of more than 128 bits")
    wide = UNARY % ("sqr", '__asm__ volatile("vmovups %0, %%ymm0" : : "m"(*a) : "xmm0");')
    plain_variant, compiled = compiled_from(tmp_path, bench, {"mul.c": TEMPLATE, "sqr.c": wide}, "233")
    variant = Workshop(bench.builder, plain_variant, "mine").variant_of(compiled.code, lambda level: "")
    assert (variant.not_inlined, variant.load_bits) == ("sqr", 256)


@pytest.mark.slow
def test_a_method_that_misses_a_rare_case_is_shown_with_the_right_point(tmp_path, bench):
    text = LAMBDA.replace("    int8_t digits[DIGITS] =", "    if (k[0] == 37) k = y;\n    int8_t digits[DIGITS] =")
    variant = compiled_from(tmp_path, bench, text, curve="sect113r1")[0].on({"kp": "partly-reduced"})
    subject = Kernel(variant, "user-kp")
    with pytest.raises(Char2Error, match="wrong result, after 37 cases") as error:
        check_method(bench.runner, "mine.c", subject, library(bench, variant), 1)
    assert f"{binary.times(37, subject.curve.generator, subject.curve)[0]:x}" in str(error.value)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"poly": [239, 157, 0]}, "not irreducible"),
        ({"poly": [240, 158, 0]}, "must be a prime"),
        ({"b": "3"}, "not on the curve"),
        ({"order": CURVE["order"][:-1] + "6"}, "not prime"),
        ({"order": 7}, "text in quotes"),
        ({"cofactor": 2}, "cofactor"),
        ({"Gx": "1"}, "nearest valid name is 'gx'"),
    ],
)
def test_a_curve_that_is_not_sound_is_refused(tmp_path, change, message):
    (tmp_path / "c.json").write_text(json.dumps(CURVE | change))
    with pytest.raises(Char2Error, match=message):
        chosen_curve(str(tmp_path / "c.json"))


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


@pytest.mark.parametrize(("true_ratio", "said"), [(1, "no difference"), (0.85, "faster")])
def test_on_a_busy_machine_the_ratio_is_taken_round_by_round(tmp_path, true_ratio, said):
    """Every round is slow by its own factor, but for a few in which only the user's kernel ran alone."""
    yours = User("127", compiler="cc", code="mine", replaced="mul=unreduced")
    declared = declare(Subject(yours, "Mine", "", False, []), Target(("cc",), "x86_64", PROFILE))
    folder, rng, rows = RunFolder(tmp_path), random.Random(1), []
    folder.create(replace(MANIFEST, profile="try", rounds=PROFILE.rounds), declared)
    folder.append("outcomes.csv", [(k.id, "verified", "") for k in declared.kernels])
    for round_ in range(PROFILE.rounds):
        slow = 1.3 + 0.5 * rng.random()
        for k in declared.kernels:
            factor = true_ratio * (slow if round_ % 8 else 1) if kernel_of(k).variant.code else slow
            cycles = round(100_000 * factor)
            rows += [[k.id, round_, round_, 0, 1000, cycles, cycles, 1, 65536, 49152, 10000, 0, 0, 0, 0]] * k.batches
    folder.append("samples.csv", rows)
    report = analyse(tmp_path)
    assert report.by_key["try", "mul", "ratio"].value < 0.8 * true_ratio
    assert verdicts(report.run, report.tables[0])["Verdict"].tolist() == [
        *[said] * 3,
        *["no figure: char2 has no curve over this field"] * 2,
    ]


@pytest.mark.slow
def test_from_the_template_to_a_table_that_compiles(tmp_path):
    name = "my_mul #1.c"
    (tmp_path / name).write_text(char2("try", "--template"))
    said = char2("try", name, "--field", 113, cwd=tmp_path)
    assert "12,769 single-bit, 1,048,576 random" in said
    assert "not proof" in said
    (folder,) = (tmp_path / "results").iterdir()
    cells = cells_of(folder, "try")
    assert {row for row, _ in cells} == {"mul", "mul-chained", "inv", "double-and-add", "halve-and-add", "ladder"}
    assert all(cell["value"] for cell in cells.values())
    assert "& This work & char2 &" in (folder / "comparison.tex").read_text()
    assert not re.search(r"(?i)\b(your|yours|ours)\b", "".join(file.read_text() for file in folder.glob("*.tex")))
    assert (folder / "multiplier.c").read_text() == TEMPLATE
    assert b"/Type3" not in (plot := (folder / "plots" / "try.pdf").read_bytes())
    assert b"/FontFile2" in plot
    assert "Your code" in page_of(folder).text
    compile_tables(folder)
    assert f"char2 try '{name}' --field 113" in char2("explain", folder, "try", "ladder", "yours")


@pytest.mark.slow
def test_the_example_on_a_curve_from_a_file_is_counted_and_modelled(tmp_path):
    need("llvm-mca")
    (tmp_path / "lambda.c").write_text(char2("try", "--example"), encoding="utf-8")
    (tmp_path / "my curve.json").write_text(json.dumps(CURVE), encoding="utf-16")
    options = ("--curve", "my curve.json", "--name", r"\(\lambda\) & co", "--model", "haswell", "--out", "out")
    assert "In modelled cycles" in char2("try", "lambda.c", *options, cwd=tmp_path, env={"CHAR2_LLVM_MCA": ""})
    folder = tmp_path / "out"
    counts = {key: float(cell["value"]) for key, cell in cells_of(folder, "try-counts").items()}
    bits = 237  # a doubling for each, at 4M + 4S, and an addition for one in five, at 8M + 2S
    assert counts["kp", "M"] == pytest.approx(bits * (4 + 8 / 5) + 45, rel=0.02)
    assert counts["kp", "S"] == pytest.approx(bits * (4 + 2 / 5), rel=0.02)
    assert counts["kp", "I"] == 2
    assert r"& $\lambda$ \& co & char2 &" in (folder / "comparison.tex").read_text()
    assert re.search(r"ladder & \d{5,6} & \d{5,6} &", (folder / "modelled-haswell.tex").read_text())
    char2("report", folder)
    assert "--curve 'my curve.json'" in char2("explain", folder, "try", "kp-ladder", "yours")
