"""Whatever works with OpenSSL alone works with either module, and gives the same."""

import re

import pytest

from openssl_support import B233, LISTED_FIRST, NOT_PREFERRED, certify, handshake, served, set_up

each_adapter = pytest.mark.parametrize("name", ["provider call", "engine call", "provider-4 call"])
CURVES = [B233, "P-256", "SM2"]
# Each may use the files of those before it. Where a line ends in =, what it prints is not random.
COMMANDS = """\
genpkey -algorithm EC -pkeyopt group:{curve} -out key.pem
genpkey -algorithm EC -pkeyopt group:{curve} -outform DER -aes128 -pass pass:word -out key.der
genpkey -algorithm EC -pkeyopt group:{curve} -text -out text.pem
genpkey -genparam -algorithm EC -pkeyopt group:{curve} -text =
genpkey -genparam -algorithm EC -pkeyopt group:{curve} -pkeyopt encoding:explicit -out explicit.pem
ecparam -name {curve} -out named.pem
ecparam -in named.pem -check -text -param_enc explicit =
ecparam -in named.pem -genkey -conv_form compressed -out compressed.pem
pkeyparam -in explicit.pem -text -check =
genpkey -paramfile named.pem -out peer.pem
genpkey -paramfile explicit.pem -out other.pem
pkey -in key.pem -check -noout =
pkey -in compressed.pem -pubcheck -noout =
pkey -in key.der -passin pass:word -check -noout =
pkey -in peer.pem -pubout -out public.pem
ec -in key.pem -no_public -out bare.pem
pkcs8 -topk8 -nocrypt -in bare.pem -out bare8.pem
pkeyutl -derive -inkey key.pem -peerkey public.pem -out secret
pkeyutl -sign -inkey peer.pem -in message -out signature
pkeyutl -verify -pubin -inkey public.pem -in message -sigfile signature =
dgst -sign bare8.pem -out signature message
dgst -prverify key.pem -signature signature message =
req -x509 -newkey ec:named.pem -noenc -subj /CN=a -keyout own.pem -out cert.pem
req -x509 -newkey ec -pkeyopt group:{curve} -noenc -subj /CN=a -keyout own.pem -out cert.pem
verify -check_ss_sig -CAfile cert.pem cert.pem =
pkcs12 -export -in cert.pem -inkey own.pem -passout pass:word -out both.p12
cms -sign -nodetach -signer cert.pem -inkey own.pem -in message -out signed
cms -verify -CAfile cert.pem -in signed =
cms -encrypt -aes128 -in message -out sealed cert.pem
cms -decrypt -inkey own.pem -in sealed =
"""


def outcomes(openssl, curve):
    found = {}
    for line in COMMANDS.format(curve=curve).splitlines():
        process = openssl.start(line.removesuffix("="))
        out = process.communicate()[0]
        found[line] = (process.returncode, out if line.endswith("=") else "")
    return found


@each_adapter
@pytest.mark.parametrize("curve", CURVES)
def test_commands(bench, tmp_path, name, curve):
    setup = set_up(bench, tmp_path, name)
    alone = outcomes(setup.stock, curve)
    for file in tmp_path.glob("*.pem"):
        file.unlink()
    working = {line: outcome for line, outcome in alone.items() if outcome[0] == 0}
    ours = outcomes(setup.ours, curve)
    assert len(working) > (10 if curve == "SM2" else 25)
    assert {line: ours[line] for line in working} == working


def check_api(setup, curve):
    ours = setup.user("evp_survey")
    alone = setup.user("evp_survey", setup.stock)(curve).out.splitlines()
    done = ours(curve)
    assert alone[-1].endswith("ASYNC_FINISH && result: 1")
    assert done.out.splitlines() == alone
    return done.served


@each_adapter
@pytest.mark.parametrize("curve", CURVES)
def test_the_api_on_small_stacks(bench, tmp_path, name, curve):
    assert (check_api(set_up(bench, tmp_path, name), curve)["signature", curve] >= 42) == (curve == B233)


@pytest.mark.parametrize("name", ["provider call", "provider-4 call"])
@pytest.mark.parametrize(("old", "new"), [LISTED_FIRST, NOT_PREFERRED], ids=["listed first", "not preferred"])
def test_the_api_under_other_configurations(bench, tmp_path, name, old, new):
    setup = set_up(bench, tmp_path, name)
    setup.ours.text, changes = re.subn(old, new, setup.ours.text)
    assert changes == 1
    check_api(setup, B233)


@pytest.mark.parametrize("name", ["provider call", "engine call"])
def test_a_program_that_keeps_the_default_context_empty(bench, tmp_path, name):
    assert not set_up(bench, tmp_path, name).user("evp_survey")(f"empty {B233}").served


@pytest.mark.parametrize("name", ["provider fast", "engine bitsliced"])
def test_pools_on_small_stacks(bench, tmp_path, name):
    assert check_api(set_up(bench, tmp_path, name), B233)["signature", B233] >= 42


@pytest.mark.slow
@pytest.mark.parametrize("name", ["provider call", "engine call", "provider fast", "provider bitsliced"])
def test_the_largest_field_on_small_stacks(bench, tmp_path, name):
    setup = set_up(bench, tmp_path, name, curves=("sect571r1", "sect571k1"))
    for curve in setup.curves[: 2 if "call" in name else 1]:
        assert check_api(setup, curve)["signature", curve] >= 42
        certify(setup.stock, curve)
        assert handshake(setup.ours, setup.ours, f"-async -tls1_2 -groups {curve}")[0] >= served(curve, 1, 1)


@pytest.mark.parametrize("name", ["provider call", "engine call", "provider bitsliced"])
def test_async_jobs(bench, tmp_path, name):
    setup = set_up(bench, tmp_path, name)
    certify(setup.stock, B233)
    server, _ = handshake(setup.ours, setup.stock, f"-async -tls1_2 -groups {B233}")
    assert server >= served(B233, 1, 1)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["provider call", "engine call"])
def test_speed_with_async_jobs(bench, tmp_path, name):
    done = set_up(bench, tmp_path, name).ours("speed -mr -elapsed -seconds 1 -async_jobs 2 ecdsab233")
    assert done.served["signature", B233] >= int(re.search(r"\+R\d+:(\d+):", done.err)[1]) > 0
