"""The ops that are read and printed, but do not run: those between processes, those on tokens, and retired ones."""

from collections.abc import Sequence
from typing import Any

import refold.extend as ir
from refold.dialects.stablehlo.attributes import ChannelHandle
from refold.dialects.stablehlo.base import Tensor, TokenType, dialect
from refold.dialects.stablehlo.ops.syntax import TYPES


class Inert(ir.Op):
    """An op that neither the interpreter nor the compiler runs."""


class TokenTypes:
    """One type for all operands and the result."""

    @staticmethod
    def parse(p: ir.Parser, operands: Sequence[ir.Reference]) -> tuple[list[ir.Type], ir.Type]:
        signature = p.type()
        if isinstance(signature, ir.FunctionType) and len(signature.results) == 1:
            return list(signature.inputs), signature.results[0]
        return [signature] * len(operands), signature

    @staticmethod
    def print(p: ir.Printer, operands: Sequence[ir.Value], inputs: Sequence[ir.Type], result: ir.Type) -> None:
        p.type(result)


def _op(name: str, summary: str, syntax: str | None = None, **fields: Any) -> type[Inert]:
    optional = {key: None for key, kind in fields.items() if ir.split_optional(kind)[1]}
    members = {"__doc__": summary, **optional, **{key: False for key, kind in fields.items() if kind is bool}}
    return ir.declare(Inert, dialect / name, fields, members, syntax=syntax, custom=[TokenTypes])


_MANY: dict[str, Any] = {"inputs": ir.Operands[Tensor], "outputs": ir.Results[Tensor]}
_ONE: dict[str, Any] = {"input": ir.Operand[Tensor], "result": ir.Result[Tensor]}
_CHANNEL: dict[str, Any] = {"channel_handle": ChannelHandle | None}
_GROUPS: dict[str, Any] = {"replica_groups": ir.Attribute, **_CHANNEL}
_GLOBAL: dict[str, Any] = {**_GROUPS, "use_global_device_ids": bool}
_SENDS: dict[str, Any] = {"inputs": ir.Operands, "token": ir.Operand[TokenType], "result": ir.Result[TokenType]}
_RECEIVES: dict[str, Any] = {"token": ir.Operand[TokenType], "outputs": ir.Results}
_PEER: dict[str, Any] = {
    "channel_handle": ChannelHandle,
    "is_host_transfer": ir.BoolProperty | None,
    "source_target_pairs": ir.DenseElementsAttr | None,
}
_RESULT_ALONE = "attr-dict `:` qualified(type($result))"

AllGather = _op("all_gather", "Joins the operands of all processes.", **_MANY, all_gather_dim=int, **_GLOBAL)
AllReduce = _op("all_reduce", "Combines the operands of all processes.", **_MANY, computation=ir.Region, **_GLOBAL)
AllToAll = _op(
    "all_to_all",
    "Splits the operands among the processes, and joins what each gets.",
    **_MANY,
    split_dimension=int,
    concat_dimension=int,
    split_count=int,
    **_GROUPS,
)
ReduceScatter = _op(
    "reduce_scatter",
    "Combines the operands of all processes, and splits the result among them.",
    **_ONE,
    scatter_dimension=int,
    computation=ir.Region,
    **_GLOBAL,
)
CollectiveBroadcast = _op("collective_broadcast", "The operand of the first process of the group.", **_ONE, **_GROUPS)
CollectivePermute = _op(
    "collective_permute",
    "The operand of another process.",
    **_ONE,
    source_target_pairs=ir.DenseElementsAttr,
    **_CHANNEL,
)
PartitionId = _op("partition_id", "The number of this partition.", _RESULT_ALONE, result=ir.Result[Tensor])
ReplicaId = _op("replica_id", "The number of this replica.", _RESULT_ALONE, result=ir.Result[Tensor])
CreateToken = _op("create_token", "A token that waits for nothing.", _RESULT_ALONE, result=ir.Result[TokenType])
AfterAll = _op(
    "after_all",
    "A token that waits for all of the inputs.",
    "$inputs attr-dict `:` custom<TokenTypes>(ref($inputs), type($inputs), type($result))",
    inputs=ir.Operands[TokenType],
    result=ir.Result[TokenType],
)
Infeed = _op("infeed", "Reads from the host.", **_RECEIVES, infeed_config=str | None, layout=ir.ArrayAttr | None)
Outfeed = _op("outfeed", "Writes to the host.", **_SENDS, outfeed_config=str | None)
Send = _op("send", "Writes to a channel.", **_SENDS, **_PEER)
Recv = _op("recv", "Reads from a channel.", **_RECEIVES, **_PEER)
Einsum = _op(
    "einsum",
    "A product in Einstein's notation. Retired in favour of `dot_general`.",
    "$input `,` $other `,` `config` `=` $einsum_config" + TYPES,
    **_ONE,
    other=ir.Operand[Tensor],
    einsum_config=str,
)
TorchIndexSelect = _op(
    "torch_index_select",
    "Picks slices by their indices. Retired in favour of `gather`.",
    **_ONE,
    index=ir.Operand[Tensor],
    dim=int,
    batch_dims=int,
)
