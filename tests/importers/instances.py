"""Seeded instances of the ops of a loaded dialect, as functions in the generic form."""

import contextlib
import enum
import random
import re
import subprocess

import refold.extend as ir
from refold.ir.definitions.assembly import solve_types
from refold.ir.definitions.fields import OPTIONAL, SINGLE, sizes_attribute

SCALARS = ["i1", "i8", "i16", "i32", "i64", "f16", "bf16", "f32", "f64"]
SHAPES = [
    *(f"vector<{shape}x{{}}>" for shape in ["2", "4", "8", "16", "32", "[2]", "[4]", "[8]", "[16]", "2x2", "4x2"]),
    *(f"tensor<{shape}{{}}>" for shape in ("", "1x", "4x", "4x4x", "1x4x4x", "1x4x4x4x", "1x4x4x4x4x", "*x")),
    *("memref<4x{}>", "memref<4x4x{}>", "memref<4x4x{}, 3>", "memref<*x{}>"),
]
ATTRIBUTES = """unit; true; false; 0; 1; 4; 1 : i32; 2 : i32; 3 : index; 1 : i8; 1 : ui32; 1.5 : f32; 2.5; "a"
    ; "private"; @f; i32; f32; []; [4]; [1, 1]; [16, 8, 16]; ["a"]; array<i32: 1, 2, 3>; array<i32: 0, 1>
    ; array<i64: 1>; array<i64: 1, 1>; "-"; "&"
    ; array<i64: 1, 1, 1>; array<i64: 0, 0, 0, 0>; array<i64: 0, 0, 0, 0, 0, 0>; dense<1> : tensor<4xi32>; () -> ()"""


def _parameter(annotation, rng, known):
    annotation = getattr(annotation, "__origin__", None) is not tuple and getattr(annotation, "__origin__", annotation)
    if annotation is int:
        return rng.choice([1, 2, 4, 8])
    if annotation is str:
        return "a"
    if annotation and isinstance(annotation, type) and issubclass(annotation, enum.Enum):
        return rng.choice(list(annotation))
    if annotation is False:
        return (4,)
    return rng.choice([item for item in known if isinstance(item, annotation)])


def pool(dialect, rng, extra=()):
    """Types and attributes: common ones, `extra` types, and some of each class of the dialect."""
    types = [*SCALARS, "index", *(shape.format(element) for shape in SHAPES for element in SCALARS), *extra]
    known = [*map(ir.parse_type, types), *map(ir.parse_attribute, ATTRIBUTES.split(";"))]
    for cls in [*dialect.types.values(), *dialect.attributes.values()] * 3:
        with contextlib.suppress(IndexError, TypeError):
            if "text" not in cls.parameter_names:
                known.append(cls(*(_parameter(a, rng, known) for a in cls.parameter_annotations.values())))
    return list(dict.fromkeys(known))


def _choices(field, known):
    if hasattr(field, "codec"):
        members = getattr(getattr(field.codec, "syntax", None), "cls", ())
        own = [field.codec.encode(member) for member in members]
        if members and issubclass(members, enum.Flag):
            own += [field.codec.encode(members(0)), field.codec.encode(~members(0))]
        accepted = [item for item in known if isinstance(item, ir.Attribute) and field.codec.accepts(item)]
        return own or [item for item in accepted if field.codec.encode(field.codec.decode(item)) is item]
    return [t for t in known if isinstance(t, ir.Type) and (field.constraint is None or field.constraint.holds(t))]


def _instance(definition, choices, rng):
    types, used = definition.blank.copy(), []
    values = [*definition.operand_fields, *definition.result_fields]
    derived = {target for target, _, _ in definition.derived_types}
    for field in sorted(values, key=lambda field: field.number in derived):
        if types[field.number] is None and choices[field]:
            again = [t for t in used if t in choices[field]]
            types[field.number] = rng.choice(again if again and rng.random() < 0.7 else choices[field])
            used.append(types[field.number])
            solve_types(definition, types)
    properties, lists = {}, []
    for noun, fields in ("operand", definition.operand_fields), ("result", definition.result_fields):
        groups = []
        for field in fields:
            found = types[field.number]
            count = 1 if field.arity == SINGLE else rng.randrange(2 if field.arity == OPTIONAL else 3) * bool(found)
            groups.append(found if isinstance(found, list) else [found] * count)
        if f"{noun}SegmentSizes" in definition.property_indices:
            properties[f"{noun}SegmentSizes"] = sizes_attribute([len(group) for group in groups])
        lists.append([str(t) for group in groups for t in group])
    for field in definition.property_fields:
        if not field.is_hidden and choices[field] and (field.arity == SINGLE or rng.random() < 0.5):
            properties[field.text_name] = rng.choice(choices[field])
    operands, results = lists
    arguments = ", ".join(f"%a{number}: {type_}" for number, type_ in enumerate(operands))
    regions = ", ".join("{}" for field in definition.region_fields if field.arity == SINGLE)
    stated = f"<{ir.DictionaryAttr.of(properties)}> " * bool(properties)
    op = (
        f'"{definition.name}"({", ".join(re.findall(r"%a[0-9]+", arguments))}) {stated}'
        f"{f'({regions})' * bool(regions)} : ({', '.join(operands)}) -> ({', '.join(results)})"
    )
    return f"func.func @f({arguments}) {{\n  {op}\n{'' if definition.is_terminator else '  return'}\n}}\n"


def instances(definition, known, rng: random.Random, count):
    """Texts that are likely, but not sure, to be valid."""
    choices = {field: _choices(field, known) for field in definition.fields if field not in definition.region_fields}
    made = []
    for _ in range(count):
        with contextlib.suppress(ValueError):
            made.append(_instance(definition, choices, rng))
    return list(dict.fromkeys(made))


def upstream_prints(mlir_opt, texts, *flags):
    """What mlir-opt prints for each text; nothing for one that it refuses, or on which it crashes."""
    command = [mlir_opt, "--split-input-file", "--mlir-disable-threading", *flags]
    quiet = {"LLVM_DISABLE_SYMBOLIZATION": "1"}
    done = subprocess.run(command, input="// -----\n".join(texts), text=True, capture_output=True, env=quiet)
    if done.returncode in (0, 1):
        return [part.strip() for part in done.stdout.split("// -----")]
    half = len(texts) // 2
    return (
        [text for part in (texts[:half], texts[half:]) for text in upstream_prints(mlir_opt, part, *flags)]
        if half
        else [""]
    )


def _numbered(text):
    names = {}
    return re.sub(r"%\w+", lambda found: f"%{names.setdefault(found[0], len(names))}", text)


def differences(mlir_opt, module, names, count, extra=()):
    """The ops among `names` that had a valid instance, and for those that print differently, both texts."""
    rng = random.Random(1)
    known = pool(module.dialect, rng, extra)
    made = [(name, text) for name in names for text in instances(module.dialect.ops[name], known, rng, count)]
    printed = upstream_prints(mlir_opt, [text for _, text in made])
    valid = [(name, text, custom) for (name, text), custom in zip(made, printed, strict=True) if custom]
    texts = [text for _, *pair in valid for text in pair]
    generic = dict(zip(texts, upstream_prints(mlir_opt, texts, "--mlir-print-op-generic"), strict=True))
    found = {}
    for name, text, custom in valid:
        names_results_in_cpp = "the interface OpAsmOpInterface" in module.UNCHECKED.get(name, ())
        for source, is_generic, wanted in (
            (text, False, custom),
            (text, True, generic[text]),
            (custom, True, generic[custom]),
        ):
            try:
                got = ir.opt(source, generic=is_generic, allow_unregistered=True).strip()
            except ir.DiagnosticError as error:
                got = str(error)
            if wanted and (_numbered(got) != _numbered(wanted) if names_results_in_cpp else got != wanted):
                found.setdefault(name, (got, wanted))
    return [name for name, _, _ in valid], found
