"""Every named op, as its index expression. `formulas` explains the notation."""

import refold.extend as ir
from refold.dialects.linalg.base import ARITIES, dialect, element_of
from refold.dialects.linalg.named import Contraction, Converting, MatrixProduct, Named, Windowed


class Fill(Named, name=dialect / "fill"):
    """`O[...] = value`"""

    formula = "O[...] = value"

    @property
    def value(self) -> ir.Value:
        return self.operand(0)

    def verify_form(self) -> None:
        super().verify_form()
        if self.value.type is not (element := element_of(self.outputs[0].type)):
            raise self.error(f"expected a scalar of the output's element type '{element}', not '{self.value.type}'")


class Copy(Converting, name=dialect / "copy"):
    """`O[...] = cast(A[...])`"""

    formula = "O[...] = cast(A[...])"


_PLAIN = {
    **{name: f"O[...] = {name}(A[...])" for name, arity in ARITIES.items() if arity == 1},
    "add": "O[...] = A[...] + B[...]",
    "sub": "O[...] = A[...] - B[...]",
    "mul": "O[...] = A[...] * B[...]",
    "div": "O[...] = A[...] / B[...]",
    "div_unsigned": "O[...] = div_unsigned(A[...], B[...])",
    "max": "O[...] = max_signed(A[...], B[...])",
    "min": "O[...] = min_signed(A[...], B[...])",
    "powf": "O[...] = powf(A[...], B[...])",
    "select": "O[...] = select(A[...], B[...], C[...])",
    "quantized_matmul": "C[m, n] += (A[m, k] - a0) * (B[k, n] - b0)",
    "quantized_batch_matmul": "C[b, m, n] += (A[b, m, k] - a0) * (B[b, k, n] - b0)",
    "conv_1d": "O[w] += I[w + kw] * K[kw]",
    "conv_2d": "O[h, w] += I[h + kh, w + kw] * K[kh, kw]",
    "conv_3d": "O[d, h, w] += I[d + kd, h + kh, w + kw] * K[kd, kh, kw]",
    "fill_rng_2d": "O[m, n] = cast((f64(2147483647) + f64((i32(n) + ((i32(m) + seed) * i32(1103515245) + i32(12345)))"
    " * i32(1103515245) + i32(12345))) * ((most - least) * 2.3283064e-10) + least)",
}

_CONTRACTIONS = {
    "dot": "C[] += A[k] * B[k]",
    "matvec": "C[m] += A[m, k] * B[k]",
    "vecmat": "C[n] += A[k] * B[k, n]",
    "batch_matvec": "C[b, m] += A[b, m, k] * B[b, k]",
    "batch_vecmat": "C[b, n] += A[b, k] * B[b, k, n]",
    "mmt4d": "m n k m0 n0 k0: C[m, n, m0, n0] += A[m, k, m0, k0] * B[n, k, n0, k0]",
    "batch_mmt4d": "b m n k m0 n0 k0: C[b, m, n, m0, n0] += A[b, m, k, m0, k0] * B[b, n, k, n0, k0]",
}

_MATRIX_PRODUCTS = {
    "matmul": "C[m, n] += A[m, k] * B[k, n]",
    "batch_matmul": "C[b, m, n] += A[b, m, k] * B[b, k, n]",
    "batch_reduce_matmul": "b m n k: C[m, n] += A[b, m, k] * B[b, k, n]",
}

_WINDOWED = {
    "conv_1d_nwc_wcf": "O[n, w, f] += I[n, w + kw, c] * K[kw, c, f]",
    "conv_1d_ncw_fcw": "O[n, f, w] += I[n, c, w + kw] * K[f, c, kw]",
    "conv_2d_nhwc_hwcf": "O[n, h, w, f] += I[n, h + kh, w + kw, c] * K[kh, kw, c, f]",
    "conv_2d_nhwc_hwcf_q": "O[n, h, w, f] += (I[n, h + kh, w + kw, c] - i0) * (K[kh, kw, c, f] - k0)",
    "conv_2d_nhwc_fhwc": "O[n, h, w, f] += I[n, h + kh, w + kw, c] * K[f, kh, kw, c]",
    "conv_2d_nhwc_fhwc_q": "O[n, h, w, f] += (I[n, h + kh, w + kw, c] - i0) * (K[f, kh, kw, c] - k0)",
    "conv_2d_nchw_fchw": "O[n, f, h, w] += I[n, c, h + kh, w + kw] * K[f, c, kh, kw]",
    "conv_2d_nchw_fchw_q": "O[n, f, h, w] += (I[n, c, h + kh, w + kw] - i0) * (K[f, c, kh, kw] - k0)",
    "conv_2d_ngchw_fgchw": "O[n, g, f, h, w] += I[n, g, c, h + kh, w + kw] * K[f, g, c, kh, kw]",
    "conv_2d_ngchw_gfchw": "O[n, g, f, h, w] += I[n, g, c, h + kh, w + kw] * K[g, f, c, kh, kw]",
    "conv_2d_ngchw_gfchw_q": "O[n, g, f, h, w] += (I[n, g, c, h + kh, w + kw] - i0) * (K[g, f, c, kh, kw] - k0)",
    "conv_2d_nhwgc_gfhwc": "O[n, h, w, g, f] += I[n, h + kh, w + kw, g, c] * K[g, f, kh, kw, c]",
    "conv_2d_nhwgc_gfhwc_q": "O[n, h, w, g, f] += (I[n, h + kh, w + kw, g, c] - i0) * (K[g, f, kh, kw, c] - k0)",
    "conv_3d_ndhwc_dhwcf": "O[n, d, h, w, f] += I[n, d + kd, h + kh, w + kw, c] * K[kd, kh, kw, c, f]",
    "conv_3d_ndhwc_dhwcf_q": "O[n, d, h, w, f] += (I[n, d + kd, h + kh, w + kw, c] - i0) * (K[kd, kh, kw, c, f] - k0)",
    "conv_3d_ncdhw_fcdhw": "O[n, f, d, h, w] += I[n, c, d + kd, h + kh, w + kw] * K[f, c, kd, kh, kw]",
    "depthwise_conv_1d_nwc_wc": "O[n, w, c] += I[n, w + kw, c] * K[kw, c]",
    "depthwise_conv_1d_ncw_cw": "n w c kw: O[n, c, w] += I[n, c, w + kw] * K[c, kw]",
    "depthwise_conv_1d_nwc_wcm": "O[n, w, c, m] += I[n, w + kw, c] * K[kw, c, m]",
    "depthwise_conv_2d_nhwc_hwc": "O[n, h, w, c] += I[n, h + kh, w + kw, c] * K[kh, kw, c]",
    "depthwise_conv_2d_nhwc_hwc_q": "O[n, h, w, c] += (I[n, h + kh, w + kw, c] - i0) * (K[kh, kw, c] - k0)",
    "depthwise_conv_2d_nchw_chw": "n h w c kh kw: O[n, c, h, w] += I[n, c, h + kh, w + kw] * K[c, kh, kw]",
    "depthwise_conv_2d_nhwc_hwcm": "O[n, h, w, c, m] += I[n, h + kh, w + kw, c] * K[kh, kw, c, m]",
    "depthwise_conv_2d_nhwc_hwcm_q": "O[n, h, w, c, m] += (I[n, h + kh, w + kw, c] - i0) * (K[kh, kw, c, m] - k0)",
    "depthwise_conv_3d_ndhwc_dhwc": "n d h w kd kh kw c: O[n, d, h, w, c] += "
    "I[n, d + kd, h + kh, w + kw, c] * K[kd, kh, kw, c]",
    "depthwise_conv_3d_ncdhw_cdhw": "n d h w kd kh kw c: O[n, c, d, h, w] += "
    "I[n, c, d + kd, h + kh, w + kw] * K[c, kd, kh, kw]",
    "depthwise_conv_3d_ndhwc_dhwcm": "n d h w m kd kh kw c: O[n, d, h, w, c, m] += "
    "I[n, d + kd, h + kh, w + kw, c] * K[kd, kh, kw, c, m]",
    "pooling_nwc_sum": "O[n, w, c] += I[n, w + kw, c] over K[kw]",
    "pooling_nwc_max": "O[n, w, c] max= I[n, w + kw, c] over K[kw]",
    "pooling_nwc_min": "O[n, w, c] min= I[n, w + kw, c] over K[kw]",
    "pooling_nwc_max_unsigned": "O[n, w, c] umax= I[n, w + kw, c] over K[kw]",
    "pooling_nwc_min_unsigned": "O[n, w, c] umin= I[n, w + kw, c] over K[kw]",
    "pooling_ncw_sum": "O[n, c, w] += I[n, c, w + kw] over K[kw]",
    "pooling_ncw_max": "O[n, c, w] max= I[n, c, w + kw] over K[kw]",
    "pooling_nhwc_sum": "O[n, h, w, c] += I[n, h + kh, w + kw, c] over K[kh, kw]",
    "pooling_nhwc_max": "O[n, h, w, c] max= I[n, h + kh, w + kw, c] over K[kh, kw]",
    "pooling_nhwc_min": "O[n, h, w, c] min= I[n, h + kh, w + kw, c] over K[kh, kw]",
    "pooling_nhwc_max_unsigned": "O[n, h, w, c] umax= I[n, h + kh, w + kw, c] over K[kh, kw]",
    "pooling_nhwc_min_unsigned": "O[n, h, w, c] umin= I[n, h + kh, w + kw, c] over K[kh, kw]",
    "pooling_nchw_sum": "O[n, c, h, w] += I[n, c, h + kh, w + kw] over K[kh, kw]",
    "pooling_nchw_max": "O[n, c, h, w] max= I[n, c, h + kh, w + kw] over K[kh, kw]",
    "pooling_ndhwc_sum": "O[n, d, h, w, c] += I[n, d + kd, h + kh, w + kw, c] over K[kd, kh, kw]",
    "pooling_ndhwc_max": "O[n, d, h, w, c] max= I[n, d + kd, h + kh, w + kw, c] over K[kd, kh, kw]",
    "pooling_ndhwc_min": "O[n, d, h, w, c] min= I[n, d + kd, h + kh, w + kw, c] over K[kd, kh, kw]",
}

_KINDS = (Named, _PLAIN), (Contraction, _CONTRACTIONS), (MatrixProduct, _MATRIX_PRODUCTS), (Windowed, _WINDOWED)

NAMED_OPS: dict[str, type[Named]] = {
    "fill": Fill,
    "copy": Copy,
    **{
        name: ir.declare(kind, dialect / name, {}, {"formula": formula, "__doc__": f"`{formula}`"})
        for kind, formulas in _KINDS
        for name, formula in formulas.items()
    },
}
"""The class of each named op: `NAMED_OPS["matmul"].build([a, b], [c])`."""
