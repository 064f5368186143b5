"""Large resources, which are taken out of the text before it is read, mean what small ones do."""

import random

import pytest

import refold as ir
from refold.text.read.blobs import without_blobs

DIGITS = random.Random(1).randbytes(50_000).hex().upper()
TYPE = "tensor<50000xi8>"


def source(first=f"0x40000000{DIGITS}", separator=",", rest=""):
    return f"""module attributes {{x.a = dense_resource<a> : {TYPE}, x.b = dense_resource<"b c"> : {TYPE}}} {{
}}

{{-#
  dialect_resources: {{
    builtin: {{
      a: "{first}"{separator}
      "b c": "0x01000000{DIGITS[::-1]}"
    }}
  }}{rest}
#-}}
"""


def test_the_text_comes_back():
    left, blobs = without_blobs(source())
    assert len(left) < 400 and len(blobs) == 2
    assert ir.to_text(ir.parse(source())) == source()


def test_other_resources_may_follow():
    module = ir.parse(source(rest=',\n  external_resources: { tool: { key: "0x0100000000" } }'))
    assert ir.to_text(module) == source()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"first": f"0x03000000{DIGITS}"}, "7:10: error: expected hex string blob for key 'a'"),
        ({"first": f"0x04000000{DIGITS}Z0"}, "7:10: error: expected hex string blob for key 'a'"),
        ({"first": f"0x04000000{DIGITS}0"}, "7:10: error: expected hex string blob for key 'a'"),
        ({"separator": ""}, "7:100022: error: expected '}'"),
    ],
    ids=["alignment", "digit", "odd", "comma"],
)
def test_faults_are_located(change, message):
    with pytest.raises(ir.DiagnosticError, match=message):
        ir.parse(source(**change))
