"""No credential reaches a message, wherever a value holds it."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from plugins.plugin_utils.config import inputs
from plugins.plugin_utils.core import redaction
from plugins.plugin_utils.core.errors import InputError
from plugins.plugin_utils.core.findings import Problem
from tests.unit.builders import settings_of

SECRET = "s3cr3t"
LOGINS = [
    "alice:{}@proxy:3128",
    "http://alice:{}@proxy:3128",
    "ssh://git:{}@git.test/x.git",
    "alice:{}@registry.test/x:1@sha256:ab",
]
OTHER_PLACES = ["https://{}@files.test/x", "https://files.test/x.zip?sig={}", "https://files.test/x.zip#{}"]
SHAPES = [
    lambda text: text,
    lambda text: ["a", text],
    lambda text: {"key": text},
    lambda text: {text: "a"},
    lambda text: {"driver": {"env": [text]}},
    lambda text: [{"name": text, "cards": 1}],
    lambda text: [{"url": text, "sha256": "a" * 64}],
    lambda text: json.dumps([{"version": text}]),
]
awkward = st.text("/@:#?,%! ", max_size=3).map(lambda signs: f"{SECRET}{signs}{SECRET}")
texts = st.builds(str.format, st.sampled_from(LOGINS), awkward) | st.sampled_from(OTHER_PLACES).map(
    lambda place: place.format(SECRET)
)


@pytest.mark.parametrize("name", sorted(inputs.specs().keys() - {"npu_kube_context"}))
@settings(max_examples=12)
@given(text=texts, shape=st.sampled_from(SHAPES))
def test_a_value_is_refused_without_its_credential_or_shown_without_it(name, text, shape):
    try:
        accepted = settings_of(**{name: shape(text)})
        said = str(Problem("any", repr(accepted._values.get(name[4:])), "x", "y"))
    except InputError as error:
        said = f"{error} {error.problems}"
    assert SECRET not in said.lower()


@pytest.mark.parametrize("name", ["npu_proxy", "npu_image_registry", "npu_validation_image", "npu_packages_source"])
@pytest.mark.parametrize("value", [f"alice:{SECRET}@proxy:3128", f"{SECRET}@proxy:3128"])
def test_a_login_without_a_scheme_is_refused_by_the_variables_name(name, value):
    with pytest.raises(InputError, match=name) as refusal:
        settings_of(**{name: value})
    assert SECRET not in str(refusal.value.problems)


@pytest.mark.parametrize("place", [*LOGINS, *OTHER_PLACES, "password={}", "'token': '{}'"])
def test_what_another_program_says_is_redacted_at_any_depth(place):
    said = f"failed: {place.format(SECRET)} again"
    cleaned = repr(redaction.throughout({"nodes": {said: [said, Problem("x", said, said, said)]}}))
    assert (SECRET not in cleaned, cleaned.count("failed: "), cleaned.count(" again")) == (True, 5, 5)


@pytest.mark.parametrize(
    "text", ["registry.test:5000/x:1@sha256:ab", "git@git.test:x.git", "npu_image_pull_secrets: no Secret x"]
)
def test_what_holds_no_credential_stays(text):
    assert (redaction.redact(text), redaction.has_login(text)) == (text, False)
