"""A code only ever takes values that occur, and the config may name them."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import reportgen
from reportgen.analyses.failures import Failures
from reportgen.analyses.partial_dependence import PartialDependence
from tests import sound
from tests.output.reading import words

SKIES = [f"sky {letter}" for letter in "abcdefghij"]


def coded(values, config=None):
    """The forecast is a look-up of one code in each stream. Gives the audit, and the codes that the model got."""
    rng, seen = np.random.default_rng(0), set()
    codes, effects = rng.choice(values, 400).astype("f4"), rng.normal(size=len(values))
    data = sound.cut(rng.normal(size=400), {"ahead": codes}, 4, 2, past={"before": np.roll(codes, 99)})
    data |= {"static": codes[: len(data["time"]), None], "static_names": ["fixed"]}

    def model(static, dynamic, future):
        seen.update(*(np.unique(own).tolist() for own in (static, dynamic[..., 1], future)))
        return sum(np.interp(own, values, effects) for own in (static, dynamic[:, -2:, 1], future[..., 0]))

    data["target"] = data["target"] + model(data["static"], data["dynamic"], data["future"])
    return reportgen.audit(model, data, config=config, windows=64), seen, effects


@settings(max_examples=6)
@given(st.sets(st.integers(-50, 5000), min_size=8, max_size=40), st.sampled_from([1, 0.37]))
def test_only_values_that_occur_are_sent(codes, scale):
    values = scale * np.array(sorted(codes))
    results, seen, _ = coded(values, {"direction": dict.fromkeys(("ahead", "before", "fixed"), "up")})
    assert seen <= set(values.astype("f4").tolist())
    assert len(results.need(PartialDependence).curves) == 3


@pytest.mark.parametrize("categories", [SKIES, {str(n): name for n, name in enumerate(SKIES)}])
def test_declared_names_reach_curves_slices_and_stories(categories):
    results, _, effects = coded(np.arange(10), {"features": {"ahead": {"categories": categories}}})
    curve = reportgen.frames(results)["responses"].query("name == 'ahead'")
    assert list(curve["value"]) == SKIES
    assert np.corrcoef(curve["forecast"], effects)[0, 1] > 0.999
    assert [own.value for own in results.need(Failures).slices if own.by == "ahead"] == SKIES
    assert f"highest for {SKIES[effects.argmax()]}" in words(results)
    assert ", then sky " in words(results)


@pytest.mark.parametrize(("categories", "said"), [(SKIES[:9], "has the value 9"), ("dry", "two or more values")])
def test_names_that_do_not_fit_are_refused(categories, said):
    with pytest.raises(reportgen.InputError, match=said):
        coded(np.arange(10), {"features": {"ahead": {"categories": categories}}})
