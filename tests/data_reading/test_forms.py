"""The forms of data that Keras's fit takes."""

import itertools

import numpy as np
import pandas as pd
import pytest

from reportgen import InputError
from reportgen.data import limits
from reportgen.data.windows import read_windows
from tests import toy

STATIC, PAST, FUTURE, Y = (toy.windows(10)[key].astype("f4") for key in ("static", "dynamic", "future", "target"))
ALL = {"static": STATIC, "dynamic": PAST, "future": FUTURE}
TWIN = PAST[:, :4, :2]  # a past that is shaped like the future


def check(data, streams, target=Y):
    found = read_windows(data)
    np.testing.assert_equal({stream: values for stream, values in found.inputs.items() if values.size}, streams)
    np.testing.assert_equal(found.target, None if target is None else target[..., None])


@pytest.mark.parametrize(
    ("x", "streams"),
    [
        (PAST, {"dynamic": PAST}),
        (PAST.tolist(), {"dynamic": PAST}),
        (list(PAST), {"dynamic": PAST}),
        (PAST[..., 0], {"dynamic": PAST[..., :1]}),
        ([PAST, STATIC], {"static": STATIC, "dynamic": PAST}),
        ([FUTURE, PAST], {"dynamic": PAST, "future": FUTURE}),
        *((list(order), ALL) for order in itertools.permutations(ALL.values())),
        ([STATIC, TWIN, FUTURE], ALL | {"dynamic": TWIN}),
        ([PAST.repeat(2, axis=1)[:, :8], FUTURE], {"dynamic": PAST.repeat(2, axis=1)[:, :8], "future": FUTURE}),
        ({"plans": FUTURE, "store": STATIC, "sales": PAST}, ALL),
        ({"knownReals": FUTURE, "unknown_reals": TWIN}, {"dynamic": TWIN, "future": FUTURE}),
        ({"dynamic_decoder": FUTURE, "known_encoder": TWIN}, {"dynamic": TWIN, "future": FUTURE}),
        ({"station_history": PAST[..., 0], "store": STATIC}, {"static": STATIC, "dynamic": PAST[..., :1]}),
        ({"past": PAST, "series": np.arange(10)}, {"dynamic": PAST}),
    ],
)
def test_inputs_and_a_target(x, streams):
    check((x, Y), streams)


def test_a_target_may_be_named_weighted_or_absent():
    check((PAST, {"forecast": Y}), {"dynamic": PAST})
    check((PAST, Y, np.ones(10)), {"dynamic": PAST})
    check(PAST, {"dynamic": PAST}, None)
    check((STATIC, PAST, FUTURE), ALL, None)
    assert read_windows((ALL, Y, np.ones((10, 4)))).unused == ("sample_weight",)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (([TWIN, FUTURE], Y), "cannot be told apart"),
        (([PAST[:, :4], FUTURE], Y), "cannot be told apart"),
        (([PAST, FUTURE],), "cannot be told apart"),
        (({"a": PAST, "b": PAST, "c": FUTURE}, Y), "under the keys 'static', 'past' and 'future'"),
        ((PAST, [Y, Y]), "2 targets"),
        (({"past": PAST, "target": Y}, Y), "another beside them"),
        (pd.DataFrame(STATIC), "not as DataFrame"),
        (None, "not as NoneType"),
        (iter(()), "no batch"),
        (zip(PAST, Y, strict=True), "Batch it"),
        (iter([(PAST, Y), (PAST[:, 1:], Y)]), "differ in shape"),
        ((1 / 0 for _ in "a"), "division by zero"),
    ],
)
def test_what_is_ambiguous_or_unreadable_is_refused(data, message):
    with pytest.raises(InputError, match=message):
        read_windows(data)


def test_a_generator_may_reuse_its_buffer_but_must_end(monkeypatch):
    def batches():
        buffer = np.empty_like(PAST[:5])
        for rows in (slice(5), slice(5, 10)):
            buffer[:] = PAST[rows]
            yield buffer, Y[rows]

    check(batches(), {"dynamic": PAST})
    monkeypatch.setattr(limits, "UNCOUNTED_BATCHES", 20)
    with pytest.raises(InputError, match="had not ended after 20"):
        read_windows(itertools.repeat((PAST, Y)))


def test_tensorflow_datasets():
    from reportgen.models.keras.runtime import tf

    rows = tf.data.Dataset.from_tensor_slices
    check(rows((PAST, Y)).batch(4), {"dynamic": PAST})
    check(rows(((PAST, FUTURE, STATIC), Y, Y)).batch(4), ALL)
    check(rows(ALL | {"target": Y}).batch(4).filter(lambda _: True), ALL)
    shuffled = read_windows(rows((PAST, PAST[:, :4, 0])).shuffle(10).batch(3))
    np.testing.assert_equal(shuffled.target, shuffled.inputs["dynamic"][:, :4, :1])
    assert read_windows(rows({"past": PAST, "series": list("aaaaabbbbé")}).batch(4)).series[-1] == "é"
    with pytest.raises(InputError, match="never end"):
        read_windows(rows((PAST, Y)).batch(4).repeat())


def test_keras_datasets():
    from reportgen.models.keras.runtime import keras

    class Batches(keras.utils.PyDataset):
        def __getitem__(self, n):
            return {"history": PAST[4 * n : 4 * n + 4]}, Y[4 * n : 4 * n + 4]

    check(type("Sized", (Batches,), {"__len__": lambda _: 3})(), {"dynamic": PAST})
    check(type("Counted", (Batches,), {"num_batches": 3})(), {"dynamic": PAST})
    with pytest.raises(InputError, match="never end"):
        read_windows(type("Endless", (Batches,), {"num_batches": None})())
    with pytest.raises(InputError, match="num_batches"):
        read_windows(Batches())
