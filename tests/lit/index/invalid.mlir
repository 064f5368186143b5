// RUN: refold-opt %s --split-input-file --verify-diagnostics

func.func @no_index(%x: i8) {
  // expected-error @+1 {{are cast incompatible}}
  %r = index.casts %x : i8 to i32
  return
}
