"""The number that starts each builtin attribute and type."""

from typing import Final

ARRAY: Final = 0
DICTIONARY: Final = 1
STRING: Final = 2
TYPED_STRING: Final = 3
FLAT_SYMBOL: Final = 4
SYMBOL: Final = 5
TYPE: Final = 6
UNIT: Final = 7
INTEGER: Final = 8
FLOAT: Final = 9
CALL_SITE: Final = 10
FILE_POINT: Final = 11
FUSED: Final = 12
FUSED_WITH_METADATA: Final = 13
NAME: Final = 14
UNKNOWN: Final = 15
DENSE_RESOURCE: Final = 16
DENSE_ARRAY: Final = 17
DENSE_NUMBERS: Final = 18
DENSE_STRINGS: Final = 19
SPARSE: Final = 20
DISTINCT: Final = 21
FILE_RANGE: Final = 22

INTEGER_TYPE: Final = 0
INDEX_TYPE: Final = 1
FUNCTION_TYPE: Final = 2
FLOAT_TYPES: Final = {3: "bf16", 4: "f16", 5: "f32", 6: "f64", 7: "f80", 8: "f128"}
COMPLEX_TYPE: Final = 9
MEMREF_TYPE: Final = 10
MEMREF_TYPE_WITH_SPACE: Final = 11
NONE_TYPE: Final = 12
TENSOR_TYPE: Final = 13
TENSOR_TYPE_WITH_ENCODING: Final = 14
TUPLE_TYPE: Final = 15
UNRANKED_MEMREF_TYPE: Final = 16
UNRANKED_MEMREF_TYPE_WITH_SPACE: Final = 17
UNRANKED_TENSOR_TYPE: Final = 18
VECTOR_TYPE: Final = 19
SCALABLE_VECTOR_TYPE: Final = 20
_NEWER_FLOATS: Final = """tf32 f8E5M2 f8E4M3 f8E4M3FN f8E5M2FNUZ f8E4M3FNUZ f8E4M3B11FNUZ f8E3M4 f4E2M1FN f6E2M3FN
    f6E3M2FN f8E8M0FNU"""
NEWER_FLOAT_TYPES: Final = dict(enumerate(_NEWER_FLOATS.split(), 21))  # only read: up to release 22 they are text

SIGNEDNESS: Final = ["i", "si", "ui"]
