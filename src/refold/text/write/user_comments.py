"""The comments of --mlir-print-value-users."""

from refold.ir.core.operation import Operation
from refold.ir.core.values import Value
from refold.text.write.naming import Names


def _users(value: Value) -> list[Operation]:
    return list(dict.fromkeys(value.users))


def _labels(op: Operation, names: Names) -> list[str]:
    """An op goes by the names of its results, or else by its own number."""
    if not op.results:
        return [names.ops.get(op, "<<UNKNOWN OPERATION>>")]
    return [names.values.get(result, "<<UNKNOWN SSA VALUE>>") for result in op.results]


def _listed_users(value: Value, names: Names) -> str:
    return ", ".join(label for user in _users(value) for label in _labels(user, names))


def argument_comment(argument: Value, names: Names) -> str:
    users = _listed_users(argument, names)
    return f"// {names.values[argument]} is {f'used by {users}' if users else 'unused'}"


def op_comment(op: Operation, names: Names) -> str:
    """What ends the op's line; perhaps nothing."""
    if not op.results:
        return f" // id: {names.ops[op]}" if op.uses else ""
    users = {user for result in op.results for user in result.users}
    if not users:
        return " // unused"
    lists = [_listed_users(result, names) or "unused" for result in op.results]
    text = lists[0] if len(lists) == 1 else ", ".join(f"({each})" for each in lists)
    is_single = len(lists) == len(users) == 1 and len(users.pop().results) <= 1
    return f" // {'user' if is_single else 'users'}: {text}"
