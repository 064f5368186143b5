// A small dialect of 8-bit colour channels, as a C++ project would define it.

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Pixel_Dialect : Dialect {
  let name = "pixel";
  let cppNamespace = "::pixel";
  let useDefaultTypePrinterParser = 1;
}

class Pixel_Op<string mnemonic, list<Trait> traits = []> : Op<Pixel_Dialect, mnemonic, traits>;

def Pixel_Image : TypeDef<Pixel_Dialect, "Image"> {
  let mnemonic = "image";
  let summary = "an image";
  let parameters = (ins "unsigned":$columns, "unsigned":$rows);
  let assemblyFormat = "`<` $columns `,` $rows `>`";
}

def Pixel_Rounding : I32EnumAttr<"Rounding", "rounding", [I32EnumAttrCase<"Down", 0, "down">, I32EnumAttrCase<"Up", 1, "up">]> {
  let cppNamespace = "::pixel";
}

def Pixel_BlendOp : Pixel_Op<"blend", [Pure, Commutative, SameOperandsAndResultType]> {
  let summary = "The mean of two channels.";
  let arguments = (ins AnySignlessInteger:$lhs, AnySignlessInteger:$rhs,
                       DefaultValuedAttr<Pixel_Rounding, "Rounding::Down">:$rounding);
  let results = (outs AnySignlessInteger:$result);
  let assemblyFormat = "$lhs `,` $rhs (`round` $rounding^)? attr-dict `:` type($result)";
}

def Pixel_LoadOp : Pixel_Op<"load"> {
  let summary = "Reads a channel.";
  let arguments = (ins Arg<Pixel_Image, "the source", [MemRead]>:$image, Index:$position);
  let results = (outs I8:$result);
  let assemblyFormat = "$image `[` $position `]` attr-dict `:` type($image)";
  let hasVerifier = 1;
}

def Pixel_DimOp : Pixel_Op<"dim", [Pure]> {
  let summary = "Darkens a channel.";
  let arguments = (ins I8:$channel, ConfinedAttr<I64Attr, [IntMinValue<0>, IntMaxValue<100>]>:$percent);
  let results = (outs I8:$result);
  let assemblyFormat = "$channel `by` custom<Percent>($percent) attr-dict";
}
