// RUN: refold-opt %s --allow-unregistered-dialect --split-input-file --verify-diagnostics

// expected-error @+1 {{use of undeclared SSA value name}}
"x.use"(%nowhere) : (i32) -> ()

// -----
%a = "x.def"() : () -> i32 // expected-note {{previously defined here}}
%a = "x.def"() : () -> i32 // expected-error {{redefinition of SSA value '%a'}}

// -----
%a = "x.def"() : () -> i32 // expected-note {{prior use here}}
"x.use"(%a) : (i64) -> () // expected-error {{expects different type than prior uses}}

// -----
%a:2 = "x.def"() : () -> (i32, i32)
"x.use"(%a#2) : (i32) -> () // expected-error {{invalid result number}}

// -----
%a, %b = "x.def"() : () -> i32 // expected-error {{defines 1 results but was provided 2 to bind}}

// -----
func.func @order() {
  "x.use"(%a) : (i32) -> () // expected-error {{does not dominate this use}}
  %a = "x.def"() : () -> i32 // expected-note {{operand defined here}}
  return
}

// -----
func.func @one_arm() {
  "x.branch"()[^left, ^join] : () -> ()
^left:
  %a = "x.def"() : () -> i32 // expected-note {{operand defined here}}
  "x.branch"()[^join] : () -> ()
^join:
  "x.use"(%a) : (i32) -> () // expected-error {{does not dominate this use}}
  return
}

// -----
%outer = "x.def"() : () -> i32
func.func @isolated() -> i32 { // expected-note {{required by region isolation constraints}}
  return %outer : i32 // expected-error {{using value defined outside the region}}
}

// -----
func.func @lost() {
  "x.branch"()[^missing] : () -> () // expected-error {{reference to an undefined block}}
}

// -----
func.func @unterminated() {
  %a = arith.constant 1 : i32 // expected-error {{block with no terminator}}
}

// -----
func.func private @twice() // expected-note {{see existing symbol definition here}}
func.func private @twice() // expected-error {{redefinition of symbol named 'twice'}}

// -----
func.func @caller() {
  call @absent() : () -> () // expected-error {{'absent' does not reference a valid function}}
  return
}

// -----
// expected-error @below {{declaration cannot have public visibility}}
func.func @declared()

// -----
"func.func"() ({}) : () -> () // expected-error {{requires attribute 'sym_name'}}

// -----
"x.op"() {a = 256 : i8} : () -> () // expected-error {{out of range}}

// -----
"x.op"() {a = 1, a = 2} : () -> () // expected-error {{duplicate key 'a'}}

// -----
"x.op"() : () -> vector<0xf32> // expected-error {{positive constant sizes}}

// -----
"x.op"() : () -> () loc(#never) // expected-error {{location alias was never defined}}

// -----
"arith.nothing"() : () -> () // expected-error-re {{unregistered operation '{{.*}}' found in dialect}}
