// This file is as mlir-opt prints it, and comes back the same through either form.
// RUN: refold-opt %s | diff - <(sed 1,3d %s)
// RUN: refold-opt %s --mlir-print-op-generic | refold-opt | diff - <(sed 1,3d %s)
#access_group = #llvm.access_group<id = distinct[0]<>>
#alias_scope_domain = #llvm.alias_scope_domain<id = "walk">
#di_basic_type = #llvm.di_basic_type<tag = DW_TAG_base_type, name = "int", sizeInBits = 32, encoding = DW_ATE_signed>
#di_composite_type = #llvm.di_composite_type<recId = distinct[1]<>, isRecSelf = true>
#di_file = #llvm.di_file<"tree.c" in "/src">
#di_null_type = #llvm.di_null_type
#loop_annotation = #llvm.loop_annotation<mustProgress = true>
#tbaa_root = #llvm.tbaa_root<id = "C">
#alias_scope = #llvm.alias_scope<id = distinct[2]<>, domain = #alias_scope_domain>
#di_compile_unit = #llvm.di_compile_unit<id = distinct[3]<>, sourceLanguage = DW_LANG_C11, file = #di_file, isOptimized = false, emissionKind = Full, nameTableKind = None>
#di_derived_type = #llvm.di_derived_type<tag = DW_TAG_pointer_type, baseType = #di_composite_type, dwarfAddressSpace = 0>
#di_global_variable = #llvm.di_global_variable<file = #di_file, line = 1, type = #di_basic_type>
#loop_unroll = #llvm.loop_unroll<disable = false, followupAll = #loop_annotation>
#di_composite_type1 = #llvm.di_composite_type<recId = distinct[1]<>, tag = DW_TAG_structure_type, name = "tree", flags = "Public|NonTrivial", elements = #di_derived_type, #llvm.di_subrange<count = 2 : i64>>
#di_global_variable_expression = #llvm.di_global_variable_expression<var = #di_global_variable, expr = <>>
#loop_annotation1 = #llvm.loop_annotation<unroll = #loop_unroll, parallelAccesses = #access_group>
#tbaa_type_desc = #llvm.tbaa_type_desc<id = "char", members = {<#tbaa_root, 0>}>
#di_subroutine_type = #llvm.di_subroutine_type<types = #di_null_type, #di_composite_type1>
#tbaa_tag = #llvm.tbaa_tag<base_type = #tbaa_type_desc, access_type = #tbaa_type_desc, offset = 0, constant = true>
#di_subprogram = #llvm.di_subprogram<id = distinct[4]<>, compileUnit = #di_compile_unit, name = "walk", subprogramFlags = Definition, type = #di_subroutine_type>
#di_lexical_block = #llvm.di_lexical_block<scope = #di_subprogram, line = 3>
#di_local_variable = #llvm.di_local_variable<scope = #di_subprogram, name = "t", arg = 1, type = #di_composite_type1>
#di_label = #llvm.di_label<scope = #di_lexical_block, name = "again">
#di_local_variable1 = #llvm.di_local_variable<scope = #di_lexical_block>
module attributes {dlti.dl_spec = #dlti.dl_spec<index = 32 : i64, i64 = dense<[32, 64]> : vector<2xi64>, "dlti.endianness" = "big">, dlti.target_system_spec = #dlti.target_system_spec<"CPU" = #dlti.target_device_spec<"cores" = 4 : i64>>} {
  llvm.mlir.global external @depth() {addr_space = 0 : i32, dbg_exprs = [#di_global_variable_expression]} : i32
  llvm.func @walk(%arg0: !llvm.ptr) {
    llvm.intr.dbg.declare #di_local_variable = %arg0 : !llvm.ptr
    llvm.intr.experimental.noalias.scope.decl #alias_scope
    llvm.br ^bb1
  ^bb1:  // 2 preds: ^bb0, ^bb1
    llvm.intr.dbg.label #di_label
    %0 = llvm.load %arg0 {access_groups = [#access_group], alias_scopes = [#alias_scope], tbaa = [#tbaa_tag]} : !llvm.ptr -> i8
    llvm.intr.dbg.value #di_local_variable1 #llvm.di_expression<[DW_OP_LLVM_convert(8, DW_ATE_unsigned), DW_OP_stack_value]> = %0 : i8
    llvm.br ^bb1 {loop_annotation = #loop_annotation1}
  }
}

