"""The compiled predictor of flat trees. It takes a tree's split for 512 rows at a time.

A set of rows is a *mask*: one bit a row, held in one wide register. Number a tree's exits from
left to right, and let ``beyond[k]`` be the rows that leave by exit k or a later one. A split that
parts exits ``first .. middle - 1`` from ``middle .. end - 1`` then needs no branch and no loop::

    beyond[middle] = beyond[end] | (beyond[first] & rows above the threshold)

Bit b of a row's exit is the parity of ``beyond[k]`` over the multiples k of 2**b.

The rows above a threshold come from tables that are filled once a block, for all trees. A value
is replaced by its rank among the feature's thresholds, and the rank is cut into two digits. One
mask for each value of each digit is enough to compare them, and few enough to stay in the cache.

That work grows with the size of a tree, not its depth. So it is done for the busiest splits only,
the *crown*, and rows that leave the crown above a leaf walk the rest of the way.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import extending, njit, types

from gspm.models.memory import aligned

WORDS = 8
BLOCK = 64 * WORDS
FANOUT = 16
CROWN_SPLITS = 1023


class Program(NamedTuple):
    """Flat trees, laid out for the kernel by `crown.lay_out`."""

    inputs: np.ndarray  # the features that the crowns test
    keys: np.ndarray  # for each of them, a search tree over its thresholds
    levels: np.ndarray  # where each level of a search tree starts, top first
    digit_bits: int
    crowns: np.ndarray  # each tree's first split, and last the number of splits
    splits: np.ndarray  # masks of the high and low digit; exits first, middle and end
    whole: np.ndarray  # whether all of a tree's exits are leaves
    exit_node: np.ndarray
    exit_value: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray
    children: np.ndarray
    value: np.ndarray


# numba has no vector type, so masks are written in LLVM's, which it fits to any processor.
_VECTOR = ir.VectorType(ir.IntType(64), WORDS)


class _MaskType(types.Type):
    """The type of a mask while it is in a register."""


_MASK = _MaskType("RowMask")
extending.register_model(_MaskType)(partial(extending.models.PrimitiveModel, be_type=_VECTOR))
# Callers do not pass the first argument of an intrinsic, which numba's annotations overlook.
intrinsic: Callable[[Callable], Any] = extending.intrinsic


def _address(context: Any, builder: Any, signature: Any, arguments: Any, item: Any) -> Any:
    """Point at the `item` that the second argument counts to, within the first."""
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    index = context.cast(builder, arguments[1], signature.args[1], types.intp)
    return builder.gep(builder.bitcast(data, item.as_pointer()), [index])


def _repeat(builder: Any, value: Any, count: int) -> Any:
    lanes = ir.Constant(ir.VectorType(ir.IntType(32), count), None)
    single = builder.insert_element(
        ir.Constant(ir.VectorType(value.type, count), None), value, ir.IntType(32)(0)
    )
    return builder.shuffle_vector(single, single, lanes)


@intrinsic
def _load(typing: Any, masks: Any, index: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments, _VECTOR), align=8)

    return _MASK(masks, index), build


@intrinsic
def _store(typing: Any, masks: Any, index: Any, mask: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments, _VECTOR), 8)

    return types.void(masks, index, mask), build


@intrinsic
def _nobody(typing: Any) -> Any:
    return _MASK(), lambda *_: ir.Constant(_VECTOR, None)


def _bitwise(operation: str) -> Callable:
    def typed(typing: Any, one: Any, other: Any) -> Any:
        return _MASK(one, other), lambda _, builder, __, pair: getattr(builder, operation)(*pair)

    return intrinsic(typed)


_and, _or, _xor = _bitwise("and_"), _bitwise("or_"), _bitwise("xor")


@intrinsic
def _count_below(typing: Any, keys: Any, group: Any, value: Any) -> Any:
    """Count the keys below `value` in one group of FANOUT keys."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        floats = ir.VectorType(ir.FloatType(), FANOUT)
        group = builder.load(_address(context, builder, signature, arguments, floats), align=4)
        below = builder.fcmp_ordered("<", group, _repeat(builder, arguments[2], FANOUT))
        bits = builder.bitcast(below, ir.IntType(FANOUT))
        return builder.ctpop(builder.zext(bits, ir.IntType(32)))

    return types.uint32(keys, group, value), build


@intrinsic
def _append_bit(typing: Any, numbers: Any, index: Any, mask: Any) -> Any:
    """Double one block of 16-bit numbers, and add one to those in `mask`."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        shorts = ir.VectorType(ir.IntType(16), 32)
        block = _address(context, builder, signature, arguments, ir.ArrayType(shorts, BLOCK // 32))
        words = builder.bitcast(arguments[2], ir.VectorType(ir.IntType(32), BLOCK // 32))
        for part in map(ir.IntType(32), range(BLOCK // 32)):
            address = builder.gep(block, [ir.IntType(32)(0), part])
            bits = builder.bitcast(
                builder.extract_element(words, part), ir.VectorType(ir.IntType(1), 32)
            )
            old = builder.load(address, align=2)
            new = builder.add(builder.add(old, old), builder.zext(bits, shorts))
            builder.store(new, address, 2)

    return types.void(numbers, index, mask), build


def add_leaves(program: Program, X: np.ndarray, rows: slice, totals: np.ndarray) -> None:
    """Add every tree's leaf to `totals[rows]`. `X` is float32, in C or in Fortran order."""
    cells = X.ravel(order="K")
    cells.flags.writeable = False  # numba would compile again for each kind of array
    row_step, feature_step = (X.shape[1], 1) if X.flags.c_contiguous else (1, len(X))
    tables = aligned((len(program.inputs), 2 * 2**program.digit_bits + 1, WORDS), np.uint64)
    beyond = aligned((CROWN_SPLITS + 2, WORDS), np.uint64)
    beyond[0] = ~np.uint64(0)
    exits, nodes, walkers = aligned((BLOCK,), np.uint16), *np.empty((2, BLOCK), np.uint32)
    _add_blocks(
        program,
        cells[rows.start * row_step :],
        row_step,
        feature_step,
        totals[rows],
        (tables, beyond, exits, nodes, walkers),
    )


@njit(nogil=True, cache=True)
def _add_blocks(
    program: Program,
    cells: np.ndarray,
    row_step: int,
    feature_step: int,
    totals: np.ndarray,
    scratch: tuple,
) -> None:
    tables, beyond, exits, nodes, walkers = scratch
    for start in range(0, len(totals), BLOCK):
        block, sums = cells[start * row_step :], totals[start : start + BLOCK]
        for slot in range(len(program.inputs)):
            column = block[program.inputs[slot] * feature_step :]
            _rank(column, row_step, len(sums), program.keys[slot], program.levels, nodes)
            _fill_table(nodes, len(sums), program.digit_bits, tables[slot])
        for tree in range(len(program.whole)):
            first, last = program.crowns[tree], program.crowns[tree + 1]
            _find_exits(program.splits[first:last], tables, beyond, exits)
            # Every tree before this one has one exit more than it has splits.
            if program.whole[tree]:
                values = program.exit_value[first + tree :]
                for row in range(len(sums)):
                    sums[row] += values[exits[row]]
            else:
                onward = program.exit_node[first + tree :]
                for row in range(len(sums)):
                    nodes[row], walkers[row] = onward[exits[row]], row
                _walk(program, block, row_step, feature_step, nodes, walkers, sums)


@njit(inline="always")
def _rank(
    column: np.ndarray,
    step: int,
    rows: int,
    keys: np.ndarray,
    levels: np.ndarray,
    ranks: np.ndarray,
) -> None:
    """Count the thresholds below each value. Level by level, so that no row waits for memory."""
    for row in range(rows):
        ranks[row] = 0
    for level in levels:
        for row in range(rows):
            below = _count_below(keys, level + ranks[row], column[np.uint64(row * step)])
            ranks[row] = ranks[row] * FANOUT + below


@njit(inline="always")
def _fill_table(ranks: np.ndarray, rows: int, digit_bits: int, table: np.ndarray) -> None:
    """Mask the rows whose low digit is at least 0, 1, ..., then likewise the high digit."""
    radix = 1 << digit_bits
    for line in range(len(table)):
        _store(table, line, _nobody())
    # Neighbouring cells are alike. Stepping across words keeps them from queueing for one word.
    for bit in range(64):
        flag = np.uint64(1 << bit)
        for word in range(WORDS):
            if word * 64 + bit < rows:
                rank = ranks[word * 64 + bit]
                table[np.uint64(rank & (radix - 1)), word] |= flag
                table[np.uint64(radix + (rank >> digit_bits)), word] |= flag
    low = high = _nobody()
    for line in range(radix - 1, -1, -1):
        low, high = _or(low, _load(table, line)), _or(high, _load(table, radix + line))
        _store(table, line, low)
        _store(table, radix + line, high)


@njit(inline="always")
def _find_exits(
    splits: np.ndarray, tables: np.ndarray, beyond: np.ndarray, exits: np.ndarray
) -> None:
    """Number the exit by which each row of the block leaves one crown."""
    _store(beyond, len(splits) + 1, _nobody())
    for split in range(len(splits)):
        high, low = splits[split, 0], splits[split, 1]
        first, middle, end = splits[split, 2], splits[split, 3], splits[split, 4]
        above = _or(_load(tables, high + 1), _and(_load(tables, high), _load(tables, low)))
        _store(beyond, middle, _or(_load(beyond, end), _and(_load(beyond, first), above)))
    for row in range(BLOCK):
        exits[row] = 0
    step, parity = 1, _nobody()
    while 2 * step <= len(splits):
        step *= 2
    while step and len(splits):
        middle = step
        while middle <= len(splits):
            parity = _xor(parity, _load(beyond, middle))
            middle += 2 * step
        _append_bit(exits, 0, parity)
        step //= 2


@njit(inline="always")
def _walk(
    program: Program,
    block: np.ndarray,
    row_step: int,
    feature_step: int,
    nodes: np.ndarray,
    walkers: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Move all rows down a level at a time, without a branch, dropping those that have arrived."""
    walking = len(sums)
    while walking:
        kept = 0
        for slot in range(walking):
            node, row = nodes[slot], walkers[slot]
            cell = block[np.uint64(row * row_step + program.feature[node] * feature_step)]
            child = program.children[node, np.uint8(cell > program.threshold[node])]
            sums[row] += program.value[node]
            nodes[np.uint64(kept)], walkers[np.uint64(kept)] = child, row
            kept += child != node
        walking = kept
