// RUN: refold run %s --entry leak 2>&1 | FileCheck %s --check-prefix=LEAK
// RUN: not refold run %s --entry twice 2>&1 | FileCheck %s --check-prefix=TWICE
// RUN: not refold run %s --entry late 2>&1 | FileCheck %s --check-prefix=LATE

// LEAK: warning: leak: 'memref.alloc' allocated 3 buffers that are neither freed nor returned
// LEAK-NOT: warning
func.func @leak() -> memref<2xi8> {
  affine.for %i = 0 to 3 {
    %lost = memref.alloc() : memref<2xi8>
  }
  %kept = memref.alloc() : memref<2xi8>
  return %kept : memref<2xi8>
}

// TWICE: error: undefined behaviour in 'memref.dealloc': freeing memory twice
func.func @twice() {
  %buffer = memref.alloc() : memref<2xi8>
  memref.dealloc %buffer : memref<2xi8>
  memref.dealloc %buffer : memref<2xi8>
  return
}

// LATE: error: undefined behaviour in 'linalg.copy': access to memory that was freed
func.func @late() {
  %freed = memref.alloc() : memref<20xi8>
  %copy = memref.alloca() : memref<20xi8>
  memref.dealloc %freed : memref<20xi8>
  linalg.copy ins(%freed : memref<20xi8>) outs(%copy : memref<20xi8>)
  return
}
