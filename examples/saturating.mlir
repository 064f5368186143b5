// Fills a tank of 255 litres, draws from it, and returns how much could be drawn.
func.func @drawn(%level: !sat.uint<8>, %wanted: !sat.uint<8>) -> !sat.uint<8> {
  %forty = sat.const 40 : !sat.uint<8>
  %refill = sat.add %forty, %forty : !sat.uint<8>
  %full = sat.add %level, %refill : !sat.uint<8>
  %left = sat.sub %full, %wanted : !sat.uint<8>
  %drawn = sat.sub %full, %left : !sat.uint<8>
  return %drawn : !sat.uint<8>
}
