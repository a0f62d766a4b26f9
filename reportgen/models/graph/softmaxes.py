"""Attention as a graph shows it, whichever layer wrote it: a softmax whose result multiplies some values."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from reportgen.models.graph.dataflow import REARRANGING, Dataflow, origin
from reportgen.records import Array, record

SELECTING = {"Select", "SelectV2"}
ADDING = {"Add", "AddV2", "Sub"}
DIVIDING = {"RealDiv", "DivNoNan"}
MULTIPLYING = {"Mul", "MatMul", "BatchMatMul", "BatchMatMulV2", "BatchMatMulV3", "Einsum"}
REGROUPING = {"Pack", "Unpack", "ConcatV2", "Split", "SplitV", "StridedSlice", "GatherV2", "Pad", "Sum", "Mean"}
# What weights may go through on their way to the values, and still be weights.
KEEPING = REARRANGING | SELECTING | ADDING | DIVIDING | REGROUPING | {"Maximum", "Minimum"}
MASKING_SIZE = 1e3  # masks subtract from 1e4 up to infinity


@record
class Softmax:
    logits: Any
    weights: Any
    key_axis: int


@record
class Product:
    values: Any
    mixed: Any  # the values, weighted


def find_softmaxes(dataflow: Dataflow) -> Iterator[Softmax]:
    for op in dataflow.ops:
        if op.type == "Softmax":
            yield Softmax(op.inputs[0], _after_mask(dataflow, op.outputs[0]), dataflow.softmax_axis(op))
        elif op.type == "Exp" and (source := op.inputs[0].op).type == "LogSoftmax":
            yield Softmax(source.inputs[0], op.outputs[0], dataflow.softmax_axis(source))
        elif op.type in DIVIDING and (spelled := _spelled_out(dataflow, op)):
            yield spelled


def _after_mask(dataflow: Dataflow, weights: Any) -> Any:
    """The weights after Keras's second mask, if any, which empties the rows that have no key to look at."""
    users = dataflow.users(weights)
    if len(users) == 1 and users[0].type in SELECTING | {"Mul"}:
        masked = users[0].outputs[0]
        if masked.shape == weights.shape and any(origin(tensor).dtype == "bool" for tensor in users[0].inputs):
            return masked
    return weights


def _spelled_out(dataflow: Dataflow, division: Any) -> Softmax | None:
    """Recognise exp(logits) / sum(exp(logits)), perhaps times a mask, and with an epsilon."""
    terms, total = division.inputs
    total = origin(total, REARRANGING | ADDING | {"Maximum"})
    if total.op.type != "Sum" or origin(total.op.inputs[0]) is not origin(terms):
        return None
    axes = dataflow.constant(total.op.inputs[1])
    source = origin(terms)
    factors = source.op.inputs if source.op.type in SELECTING | {"Mul"} else [source]
    powers = [op for op in (origin(factor).op for factor in factors) if op.type == "Exp"]
    if not powers or axes is None or np.size(axes) != 1:
        return None
    return Softmax(powers[0].inputs[0], division.outputs[0], int(np.ravel(axes)[0]))


def find_products(dataflow: Dataflow, weights: Any, *, learned_values: bool) -> list[Product]:
    """Where the weights first meet values. Unless `learned_values`, these must come from the data."""
    reached = {weights.name}
    products = {}
    pending = [weights]
    for tensor in pending:
        for op in dataflow.users(tensor):
            others = [other for other in op.inputs if other.name not in reached]
            if op.type in MULTIPLYING and others:
                if dataflow.holds_data(others[0]) or (learned_values and op.type != "Mul"):
                    products[op.name] = Product(others[0], op.outputs[0])
                    continue
                if op.type != "Mul":
                    continue  # a Dense layer: the softmax was an activation
            elif op.type not in KEEPING | MULTIPLYING:
                continue
            fresh = [output for output in op.outputs if output.name not in reached]
            reached.update(output.name for output in fresh)
            pending += fresh
    return list(products.values())


def before_masks(logits: Any, evaluate: Callable[[Any], list[Array]]) -> Any:
    """The logits as they were before any mask. Zeros there make attention uniform over the keys it may see."""
    unmasked = tensor = logits
    while True:
        op = origin(tensor).op
        if op.type in DIVIDING | {"Mul"} and op.inputs[1].shape == ():
            tensor = op.inputs[0]  # a temperature
        elif op.type == "Sub" and origin(op.inputs[1], REARRANGING | {"StopGradient"}).op.type == "Max":
            tensor = op.inputs[0]  # a guard against overflow
        elif op.type in SELECTING | ADDING:
            operands = list(op.inputs)[-2:]
            first, second = map(_likeness_to_mask, evaluate(operands))
            if not first and not second:
                return unmasked
            unmasked = tensor = operands[1] if first > second else operands[0]
        else:
            return unmasked


def _likeness_to_mask(values: Array) -> int:
    """A score: 2 for a huge constant among zeros, 1 for zeros alone (a mask that hides nothing here), or 0."""
    sizes = np.abs(np.asarray(values, "f4"))
    hiding = sizes[sizes != 0]
    if not hiding.size:
        return 1
    return 2 if hiding.min() >= MASKING_SIZE and len(np.unique(hiding)) <= 2 else 0
