"""The outer structure of a machine learning program: functions, graphs and global tensors."""

from refold.dialects.ml_program.ops import (
    ExternAttr,
    Func,
    Global,
    GlobalLoad,
    GlobalLoadConst,
    GlobalLoadGraph,
    GlobalStore,
    GlobalStoreGraph,
    Output,
    Return,
    Subgraph,
    Token,
    TokenType,
    dialect,
)

__all__ = [
    "ExternAttr",
    "Func",
    "Global",
    "GlobalLoad",
    "GlobalLoadConst",
    "GlobalLoadGraph",
    "GlobalStore",
    "GlobalStoreGraph",
    "Output",
    "Return",
    "Subgraph",
    "Token",
    "TokenType",
    "dialect",
]
