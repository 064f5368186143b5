"""The .npz files of `refold run`: arguments, results, and the results that are expected."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence

import numpy as np

from refold.cli.files import display_name, read_bytes, write_text
from refold.cli.reporting import UsageError
from refold.execution.bulk.arguments import check_elements
from refold.execution.bulk.values import Bulk, Values, bulk_dtype
from refold.execution.refinement import snapshot
from refold.execution.runtime_values import POISON, RuntimeValue
from refold.ir.builtin.shaped import RankedTensorType, ShapedType, element_type
from refold.ir.builtin.types import ComplexType, FloatType
from refold.ir.core.base import Type

# By the digits of a float's significand. Sums that are taken in another order stay within these.
_TOLERANCES = {53: 1e-8, 24: 2e-4, 11: 1e-2, 8: 4e-2}


def _load(path: str) -> dict[str, Values]:
    data = read_bytes(path)
    if not data.startswith((b"PK", np.lib.format.MAGIC_PREFIX)):
        raise UsageError(f"{display_name(path)} is not a file of arrays; write one with numpy.savez")
    try:
        stored = np.load(io.BytesIO(data), allow_pickle=False)
        arrays = {"arr_0": stored} if isinstance(stored, np.ndarray) else dict(stored)
    except (ValueError, EOFError, OSError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise UsageError(f"{display_name(path)} cannot be read: {error}") from None
    if not all(isinstance(array, np.ndarray) for array in arrays.values()):
        raise UsageError(f"{display_name(path)} holds more than arrays; write it with numpy.savez")
    return arrays


def _keys(arrays: dict[str, Values], stem: str) -> list[str]:
    """Those that are numbered after `stem`, by number. If none are, the rest in the order of the file."""
    numbered = {key: re.fullmatch(r"(arg|result|arr_)(\d+)(\.\w+)?", key) for key in arrays}
    for prefix in stem, "arr_":
        keys = {key: int(match[2]) for key, match in numbered.items() if match and match[1] == prefix}
        if keys:
            if sorted(keys.values()) != list(range(len(keys))):
                raise UsageError(f"the arrays {', '.join(keys)} are not numbered from {prefix}0 on")
            return sorted(keys, key=keys.__getitem__)
    return [key for key, match in numbered.items() if not match]


def _is_foreign(element: Type) -> bool:
    """Whether only ml_dtypes has the type, which a file then cannot name."""
    return isinstance(element, FloatType) and bulk_dtype(element).type.__module__ == "ml_dtypes"


def _typed(key: str, array: Values, type_: Type) -> Values:
    element = element_type(type_)
    dtype = bulk_dtype(element)
    if _is_foreign(element) and key.endswith(f".{element}") and array.dtype.kind == "f":
        array = array.astype(dtype)
    elif _is_foreign(element) and array.dtype == f"V{dtype.itemsize}":  # as numpy.savez stores it
        array = array.view(dtype)
    elif not array.dtype.isnative:
        array = array.astype(array.dtype.newbyteorder())
    return check_elements(array, type_ if isinstance(type_, ShapedType) else RankedTensorType((), type_))


def read_arrays(path: str, stem: str, types: Sequence[Type], function: str, implied: int = 0) -> list[Values]:
    """One array for each of the function's arguments or results, as `stem` is "arg" or "result".

    The file may leave out the first `implied` ones.
    """
    arrays, noun = _load(path), "argument" if stem == "arg" else stem
    keys = _keys(arrays, stem)
    types = types[implied:] if len(keys) == len(types) - implied else types
    if len(keys) != len(types):
        wanted = f"{len(types)} {noun}{'s' * (len(types) != 1)} ({', '.join(map(str, types))})"
        found = f"has {len(keys)} for them among its arrays ({', '.join(arrays)})"
        raise UsageError(f"@{function} has {wanted}, but {display_name(path)} {found}")
    typed = []
    for number, (key, type_) in enumerate(zip(keys, types, strict=True)):
        try:
            typed.append(_typed(key, arrays[key], type_))
        except ValueError as error:
            raise UsageError(
                f"{noun} #{number} of @{function} ({type_}), '{key}' in {display_name(path)}: {error}"
            ) from None
    return typed


def result_arrays(results: Sequence[RuntimeValue], types: Sequence[Type]) -> list[Values]:
    arrays = []
    for number, (result, type_) in enumerate(zip(map(snapshot, results), types, strict=True)):
        if bulk_dtype(element_type(type_)).hasobject:
            raise UsageError(f"result #{number} has the type '{type_}', which NumPy lacks")
        bulk = Bulk.of(result, element_type(type_))
        if result is POISON or (bulk.poison is not None and bulk.poison.any()):
            raise UsageError(f"result #{number} holds poison, which an array cannot; run without files to see where")
        arrays.append(bulk.values)
    return arrays


def write_results(path: str, arrays: Sequence[Values], types: Sequence[Type]) -> None:
    named = {}
    for number, (array, element) in enumerate(zip(arrays, map(element_type, types), strict=True)):
        suffix = f".{element}" if _is_foreign(element) else ""
        named[f"result{number}{suffix}"] = array.astype(np.float32) if suffix else array
    np.savez(file := io.BytesIO(), **named)  # type: ignore[arg-type]
    write_text(path, [file.getvalue()])


def _differs(got: Values, want: Values, element: Type, rtol: float | None, atol: float | None) -> Values:
    scalar = element.element_type if isinstance(element, ComplexType) else element
    if not isinstance(scalar, FloatType):
        return np.asarray(got != want.astype(got.dtype))
    wide = np.complex128 if scalar is not element else np.float64
    got, want = got.astype(wide), want.astype(wide)
    rtol = _TOLERANCES.get(scalar.format.precision, 0.0) if rtol is None else rtol
    sizes = abs(want[np.isfinite(want)])
    atol = (rtol * min(1, sizes.mean()) if sizes.size else 0) if atol is None else atol
    return np.asarray(~np.isclose(got, want, rtol, atol, equal_nan=True))


def differences(
    results: Sequence[Values], expected: Sequence[Values], types: Sequence[Type], rtol: float | None, atol: float | None
) -> Iterator[str]:
    """A message for each result that is not as expected. Integers must be equal."""
    for number, (got, want, type_) in enumerate(zip(results, expected, types, strict=True)):
        if got.shape != want.shape:
            yield f"result #{number} has the shape {list(got.shape)}, but {list(want.shape)} is expected"
        elif (wrong := _differs(got, want, element_type(type_), rtol, atol)).any():
            place = tuple(np.argwhere(wrong)[0].tolist())
            first = f"at {list(place)} it is {got[place]!s}, but {want[place]!s} is expected"
            yield f"result #{number} differs in {wrong.sum()} of {wrong.size} elements: {first}"
