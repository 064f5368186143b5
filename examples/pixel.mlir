func.func @mix(%a: i8, %b: i8) -> i8 {
  %unused = pixel.blend %a, %a : i8
  %first = pixel.blend %a, %b round up : i8
  %second = pixel.blend %a, %b round up : i8
  %mixed = pixel.blend %first, %second : i8
  return %mixed : i8
}
