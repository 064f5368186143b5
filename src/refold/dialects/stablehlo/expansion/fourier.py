"""Fourier transforms as small matrix products, in O(n log n) for every length."""

from math import isqrt, prod, tau

import refold.extend as ir
from refold.dialects import stablehlo as hlo
from refold.dialects.stablehlo.base import Shape, part_type
from refold.dialects.stablehlo.formulas import Formula, expands, joined

_LONGEST_DIRECT = 64


def _roots(powers: Formula, order: int, element: ir.Type) -> Formula:
    """Powers of the root of unity. They are reduced as integers, so that large ones lose nothing."""
    angle = (powers % order).to(ir.f64) * (-tau / order)
    return angle.apply(hlo.Cosine).with_imag(angle.apply(hlo.Sine)).to(element)


def _root_table(x: Formula, shape: Shape, order: int) -> Formula:
    return _roots(x.iota(shape, 0, ir.i64) * x.iota(shape, 1, ir.i64), order, x.element)


def _transform_rows(x: Formula) -> Formula:
    *_, length = shape = x.shape
    count = prod(shape[:-1])
    x = x.reshape((count, length))
    if length <= _LONGEST_DIRECT:
        return (x @ _root_table(x, (length, length), length)).reshape(shape)
    short = max(factor for factor in range(1, isqrt(length) + 1) if length % factor == 0)
    if short == 1:
        return _by_convolution(x).reshape(shape)
    columns = _transform_rows(x.reshape((count, short, length // short)).swapped())
    turned = columns * columns.like(_root_table(x, columns.shape[1:], length), dimensions=(1, 2))
    return _transform_rows(turned.swapped()).swapped().reshape(shape)


def _inverse_rows(x: Formula) -> Formula:
    return _transform_rows(x.conjugate()).conjugate() * (1 / x.shape[-1])


def _by_convolution(x: Formula) -> Formula:
    """Bluestein's method, for a prime length: a circular convolution whose length is a power of two."""
    count, length = x.shape
    size = 1 << (2 * length - 2).bit_length()
    steps = x.iota((size,), 0, ir.i64)
    distance = steps.apply(hlo.Minimum, size - steps)
    chirp = _roots(distance * distance, 2 * length, x.element)
    weights = x.like(chirp.part(0, 0, length), dimensions=(1,))
    spectrum = _transform_rows(joined([x * weights, x.full((count, size - length), 0)], 1))
    response = spectrum.like(_transform_rows(chirp.conjugate()), dimensions=(1,))
    return _inverse_rows(spectrum * response).part(1, 0, length) * weights


@expands(hlo.Fft)
def fft(op: hlo.Fft, x: Formula) -> Formula:
    if not all(x.static_shape):
        return x.full(op.expected_types()[0].shape, 0, op.result.type.element_type)
    length, kind = op.fft_length[-1], op.fft_type
    transform = _inverse_rows if kind in (hlo.FftType.IFFT, hlo.FftType.IRFFT) else _transform_rows
    x = x.widened()
    x = x.to(ir.ComplexType(part_type(x.element)))
    if kind is not hlo.FftType.IRFFT:
        x = transform(x).part(-1, 0, length // 2 + 1 if kind is hlo.FftType.RFFT else length)
    for axis in range(-len(op.fft_length), -1):
        x = transform(x.swapped(axis)).swapped(axis)
    if kind is hlo.FftType.IRFFT:
        x = transform(joined([x, x.part(-1, 1, length - length // 2).conjugate().reversed(-1)], -1)).real()
    return x
