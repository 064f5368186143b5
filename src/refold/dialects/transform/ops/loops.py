"""The ops that transform loops."""

from refold.dialects.transform.declaration import IN_PLACE, NO, POSITIVE, step

step("loop.forall_to_for", "Replaces an `scf.forall` with a nest of `scf.for`.", "!target -> transformed*")
step("loop.forall_to_parallel", "Replaces an `scf.forall` with an `scf.parallel`.", "!target -> transformed*")
step(
    "loop.peel",
    "Moves the last, partial iteration of each loop, or the first one, into a loop of its own.",
    "!target -> peeled_loop remainder_loop",
    named_results=True,
    peel_front=NO,
    fail_if_already_divisible=NO,
)
step("loop.unroll", "Repeats the body of each loop `factor` times.", "!target", IN_PLACE, factor=(POSITIVE,))
step(
    "loop.unroll_and_jam",
    "Unrolls each loop, and joins the copies of its inner loops.",
    "!target",
    IN_PLACE,
    factor=(POSITIVE,),
)
step("loop.coalesce", "Replaces a perfect nest of loops with one loop.", "!target -> transformed")
step("loop.promote_if_one_iteration", "Replaces each loop that runs once with its body.", "!target", IN_PLACE)
step(
    "loop.hoist_loop_invariant_subsets",
    "Carries through each loop just the slices that it updates.",
    "target",
    IN_PLACE,
)
