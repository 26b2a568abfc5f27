"""Seeded, random sequences of OpenSSL's public calls give the same under the provider as under OpenSSL alone.

tests/c/difference makes the calls. The planted faults show that a difference would be seen.
"""

import os
import re
import resource
from collections import Counter
from dataclasses import dataclass, replace
from functools import cache
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

import pytest

from char2.core import params, paths
from openssl_support import (
    B233,
    K233,
    LISTED_FIRST,
    OpenSSL,
    built,
    explicit_options,
    module_path,
    other_openssl,
    set_up,
    stranger,
)
from support import exhaustive

DYNAMIC = ("-lssl", "-lcrypto")
STATIC = ("-Wl,-Bstatic", *DYNAMIC, "-Wl,-Bdynamic")
KINDS = {"key", "signature", "verification", "exchange"}
STEPS = 80  # in a sequence
FEW = 12
CPU_SECONDS = 60  # A planted fault can corrupt a lock, on which the program then spins for ever.


@dataclass(frozen=True)
class Host:
    """A host is a program, with the module that it loads."""

    module: str = "provider call"
    version: str = ""  # the program's OpenSSL, unless it is the compiler's own
    linking: tuple = DYNAMIC
    is_served: bool = True
    edit: tuple = ("", "")  # a pattern in the manual's configuration, and its replacement


HOSTS = {
    "dynamic": Host(),
    "listed first": Host(edit=LISTED_FIRST),
    "3.6": Host(version="3.6"),
    "4.0": Host("provider-4 call", "4.0"),
    "static": Host(linking=STATIC, is_served=False),
    "static, exporting its symbols": Host(linking=(*STATIC, "-rdynamic"), is_served=False),
    "4.0, with a module for 3": Host(version="4.0", is_served=False),
}


def programs(setup, host, sources="difference/*"):
    """Returns the program under OpenSSL alone, and under the provider."""
    prefix = other_openssl(host.version) if host.version else None
    command = [stranger(setup.modules.compiler, sources, prefix, *host.linking)]
    return replace(setup.stock, command=command), replace(
        setup.ours, command=command, text=re.sub(*host.edit, setup.ours.text)
    )


def first_difference(expected, found):
    """Returns the first line that differs, with the sequence's seed and the calls before it; or an empty string."""
    lines = expected.splitlines()
    for number, (theirs, ours) in enumerate(zip_longest(lines, found.splitlines())):
        if theirs != ours:
            seed = next(line for line in reversed(lines[: number + 1]) if line.startswith("sequence"))
            return "\n".join([seed, *lines[max(0, number - 8) : number], f"alone: {theirs}", f"char2: {ours}"])
    return ""


def with_curve2251(setup, host, curves):
    """curve2251 has no name in OpenSSL, so it goes into a file. OpenSSL 4 refuses such curves."""
    if host.version == "4.0":
        return curves
    options = " ".join(explicit_options(params.curves()["curve2251"]))
    setup.stock(f"genpkey -genparam -algorithm EC {options} -out curve2251")
    return [*curves, "curve2251"]


def compare(setup, host, seed, sequences, curves):
    """Leaks count only in a few sequences. In many, OpenSSL itself loses a reference, and with it a whole provider."""
    alone, ours = programs(setup, host)
    line = f"{seed} {sequences} {STEPS} {' '.join(curves)}"
    expected, found = alone(line), ours(line)
    transcripts = (
        done.out if sequences <= FEW else done.out.partition("allocations left")[0] for done in (expected, found)
    )
    difference = first_difference(*transcripts)
    assert not difference, difference
    assert ("serves nothing, since this program has another libcrypto" in found.err) != host.is_served
    wanted = {(kind, curve) for kind in KINDS for curve in curves if curve in params.curves() and host.is_served}
    assert set(found.served + found.checked) == wanted
    return expected.out


@pytest.mark.parametrize("name", HOSTS)
def test_a_few_sequences(bench, tmp_path, name):
    host = HOSTS[name]
    transcript = compare(
        set_up(bench, tmp_path, host.module), host, 1, FEW if host.is_served else 3, [B233, K233, "prime256v1"]
    )
    if host.is_served:
        for call in ("EVP_PKEY_verify", "EVP_DigestVerify", "EVP_DigestVerifyFinal", "EVP_VerifyFinal_ex"):
            assert set(re.findall(rf"(?m)^{call}\(.* = (-1|0|1)\b", transcript)) == {"-1", "0", "1"}


@pytest.mark.slow
@pytest.mark.parametrize("name", HOSTS)
@pytest.mark.parametrize("sequences", [24, exhaustive(400)])
def test_many_sequences(bench, tmp_path, name, sequences):
    """CHAR2_SEED chooses other sequences."""
    host, seed = HOSTS[name], int(os.environ.get("CHAR2_SEED", "1000"))
    sequences = sequences if host.is_served else sequences // 4
    setup = set_up(bench, tmp_path, host.module)
    compare(setup, host, seed, sequences, with_curve2251(setup, host, [B233, K233, "prime256v1", "SM2"]))


@pytest.mark.slow
@pytest.mark.exhaustive
def test_sequences_on_every_curve(bench, tmp_path):
    setup = set_up(bench, tmp_path, "provider call", curves=tuple(params.curves()), levels=())
    curves = with_curve2251(setup, Host(), [name for name, curve in params.curves().items() if curve.named_in_openssl])
    assert len(curves) == 29
    compare(setup, Host(), 2000, 6 * len(curves), curves)


@pytest.mark.slow
def test_sequences_under_the_sanitizers(bench, tmp_path):
    """The program counts leaks itself, since OpenSSL has some of its own."""
    setup = set_up(bench, tmp_path, "provider call", curves=("sect113r1",), flavour="address")
    setup.stock.variables = setup.ours.variables = (("ASAN_OPTIONS", "detect_leaks=0"),)
    compare(setup, Host(linking=(*DYNAMIC, "-fsanitize=address,undefined")), 3000, 8, ["sect113r1"])


@pytest.mark.parametrize("name", HOSTS)
@pytest.mark.parametrize("curve", [B233, "P-256"])
def test_a_copy_of_a_key_misleads_only_where_it_misleads_any_second_provider(bench, tmp_path, name, curve):
    host = HOSTS[name]
    alone, ours = programs(set_up(bench, tmp_path, host.module), host, "changed_key.c")
    assert ours(f"{curve} file").out == alone(f"{curve} file").out == alone(f"{curve} default").out == "new\n"
    assert alone(f"{curve} properties").out + alone(f"{curve} method").out == "new\nobeyed\n"
    for scene in ("default", "properties", "EC_KEY", "method"):
        assert ours(f"{curve} {scene}").out == alone(f"{curve} {scene} {'second' if host.is_served else ''}").out


@dataclass(frozen=True)
class Trial:
    """Records what the sequences give under a sound provider, to compare a faulty one with."""

    ours: OpenSSL
    line: str
    module: Path
    transcript: tuple
    served: Counter

    def notices(self, module, **variables):
        """Tells whether this module gives another transcript, or serves other calls."""
        text = self.ours.text.replace(str(self.module), str(module))
        faulty = replace(self.ours, text=text, variables=tuple(variables.items()))
        trace = faulty.folder / "trace"
        with trace.open("w") as err, faulty.start(self.line, err=err) as process:
            resource.prlimit(process.pid, resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
            differs = any(theirs != ours for theirs, ours in zip_longest(self.transcript, process.stdout))
            process.kill()
        return differs or traced(trace.read_text()) != self.served


def traced(err):
    return Counter(re.findall(r"char2: .*", err))


def trial_on(setup, host):
    line = " ".join([f"1 60 {STEPS}", *with_curve2251(setup, host, ["sect113r1", "prime256v1"])])
    alone, ours = programs(setup, host)
    transcript = tuple(alone(line).out.splitlines(keepends=True))
    trial = Trial(ours, line, module_path(setup.modules, "provider"), transcript, traced(ours(line).err))
    assert not trial.notices(trial.module)
    return trial


class Fault(NamedTuple):
    file: str  # its stem, in impl/c/openssl/provider
    old: str
    new: str

    @property
    def source(self):
        return f"openssl/provider/{self.file}.c"

    def planted(self):
        text = (paths.C_SOURCES / self.source).read_text(encoding="utf-8")
        assert text.count(self.old) == 1, self
        return text.replace(self.old, self.new)


THE_RELEASED_FAULT = Fault(
    "method",
    "return stock(type, digest, digest_bytes, in, length, key);",
    "return stock(type, digest, digest_bytes, in, length, key) && 1;",
)
FAULTS = [
    THE_RELEASED_FAULT,
    Fault("method", "if (verdict == VALID)", "if (verdict != NOT_SERVED)"),
    Fault("method", "verdict == INVALID ? 0 : -1", "-1"),
    Fault("method", "if (nid <= NID_undef || nid >= NIDS)", "if (nid >= NIDS)"),
    Fault("method", "return stock(key);", "return stock != NULL;"),
    Fault("method", "return generate_key(service_of(key), curve, key);", "return 1;"),
    Fault(
        "method",
        "return stock(type, digest, digest_bytes, out, length, inverse, r, key);",
        "return stock(type, digest, digest_bytes, out, length, inverse, r, key) | 1;",
    ),
    Fault("method", "&d, digest, (size_t)digest_bytes);", "&d, digest, (size_t)digest_bytes / 2);"),
    Fault("method", "&point, digest, (size_t)digest_bytes);", "&point, digest, (size_t)digest_bytes / 2);"),
    Fault("method", "is_public_key(curve, &point) ? VALID : NOT_SERVED", "VALID"),
    Fault("method", "selection == OSSL_KEYMGMT_SELECT_PUBLIC_KEY", "selection"),
    Fault("method", "return stock_validate(key, selection, depth);", "return stock_validate(key, selection, 0);"),
    Fault("method", "EC_KEY_get_flags(key) & EC_FLAG_COFACTOR_ECDH", "false"),
    Fault("method", "*length = bytes_for(curve->m);", "*length = bytes_for(curve->m) - 1;"),
    Fault(
        "method",
        "return stock(secret, length, peer, key);",
        "return stock(secret, length, EC_KEY_get0_public_key(key), key);",
    ),
    Fault("instances", "if (key && EC_KEY_get_method(key) == EC_KEY_OpenSSL())", "if (key && !EC_KEY_get0_group(key))"),
    Fault("instances", "EC_KEY_METHOD_free(atomic_exchange(&provider->method, NULL));", ""),
    Fault("keys", "generation->unusual |=", "generation->unusual &="),
    Fault("keys", "return result > 0 ? other : result;", "return 1;"),
    Fault("keys", "const int other = set(generation->pairs, params);", "const int other = 1;"),
    Fault("keys", "    EC_KEY_free(key);\n", ""),
    Fault("keys", "if (!key || !generation->pairs)", "if (!key)"),
    Fault("decoder", "    adopt(decoding->provider, *(EC_KEY **)reference->data);\n", ""),
    Fault("decoder", "    return preferred;", "    return !preferred;"),
    Fault("decoder", 'OSSL_DECODER_free(OSSL_DECODER_fetch(provider->service.library, "EC", "provider=default"));', ""),
    Fault("provider", "release(stock, 0);", "release(stock, 1);"),
    Fault("exchange", "        ERR_pop();", "        (void)0;"),
    Fault("algorithms", 'strcspn(names, ":-")', 'strcspn(names, ":")'),
    Fault("algorithms", '{OSSL_OP_KEM, "EC", NULL}', '{OSSL_OP_KEM, "none", NULL}'),
    Fault("provider", "OpenSSL_version_num() >= 0x30500000", "true"),
]


def with_fault(modules, fault):
    sound, faulty = modules.compiled(f"c/{fault.source}"), modules.compiled(modules.source("faulty", fault.planted()))
    objects = [faulty if part == sound else part for part in modules.objects("provider")]
    return built(modules, modules.linked("faulty.so", objects, "-shared", "-Wl,-z,nodelete"))


def test_each_fault_can_be_planted():
    assert len({fault.planted() for fault in FAULTS}) == len(FAULTS)


def test_the_few_sequences_notice_an_error_that_is_taken_for_valid(bench, tmp_path):
    setup = set_up(bench, tmp_path, "provider call")
    sound, faulty = module_path(setup.modules, "provider"), with_fault(setup.modules, THE_RELEASED_FAULT)
    setup.ours.text = setup.ours.text.replace(str(sound), str(faulty))
    with pytest.raises(AssertionError, match=r"alone: \w+erify.* = -1\b.*\n.*char2: .* = 1\b"):
        compare(setup, Host(), 1, 1, [B233])


@pytest.mark.slow
@pytest.mark.exhaustive
def test_each_fault_in_the_providers_own_code_is_noticed(bench, tmp_path):
    setup = set_up(bench, tmp_path, "provider call", curves=("sect113r1", "curve2251"))
    trials = [trial_on(setup, HOSTS[name]) for name in ("listed first", "3.6")]
    modules = {fault: with_fault(setup.modules, fault) for fault in FAULTS}
    assert [fault for fault, module in modules.items() if not any(trial.notices(module) for trial in trials)] == []


@cache
def function_names():
    """Maps the numbers of an operation and a function to the name that OpenSSL 4 gives it."""
    header = (other_openssl("4.0") / "include" / "openssl" / "core_dispatch.h").read_text(encoding="utf-8")
    return {
        (operation, function): f"{kind}_{name}".lower()
        for kind, operation in re.findall(r"define OSSL_OP_([A-Z]+) (\d+)", header)
        for name, function in re.findall(rf"define OSSL_FUNC_{kind}_(\w+) (\d+)", header)
    }


# The sequences cannot see these faults. Each is in a function that is OpenSSL's own, or only calls that.
SURVIVORS = {
    ("keymgmt_gen_get_params", 1),  # which is all that it does
    *(("keymgmt_export_types", result) for result in (0, 1)),  # libcrypto never calls it
    *(
        (f"encoder_{job}_object", result) for job in ("import", "free") for result in (0, 1)
    ),  # for a third provider's key
}


@pytest.mark.slow
@pytest.mark.exhaustive
def test_a_fault_in_each_function_that_the_provider_lists_is_noticed(bench, tmp_path):
    """Each function in turn does nothing, and returns 0 or 1. It is enough that one version of OpenSSL shows it."""
    listed, noticed = set(), set()
    for host in (HOSTS["dynamic"], HOSTS["3.6"], HOSTS["4.0"]):
        setup = set_up(bench, tmp_path, host.module, curves=("sect113r1", "curve2251"))
        trial = trial_on(setup, host)
        saboteur = stranger(setup.modules.compiler, "saboteur.c", setup.modules.prefix, "-shared", "-fPIC")
        assert not trial.notices(saboteur, SABOTEUR_MODULE=str(trial.module), SABOTEUR_FAULT="")
        for numbers in set(re.findall(r"saboteur: (\d+) (\d+)", (tmp_path / "trace").read_text())):
            for result in "01":
                fault, text = (function_names()[numbers], int(result)), " ".join([*numbers, result])
                listed.add(fault)
                if fault not in noticed and trial.notices(
                    saboteur, SABOTEUR_MODULE=str(trial.module), SABOTEUR_FAULT=text
                ):
                    noticed.add(fault)
    print(f"{len(noticed)} of {len(listed)} faults were noticed, but not {sorted(listed - noticed)}")
    assert len(listed) > 150
    assert sorted(listed - noticed) == sorted(SURVIVORS)
