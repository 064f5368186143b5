"""What atomic updates and reductions, in the dialects built on arith, can do."""

import enum


class AtomicRMWKind(enum.Enum):
    """How an atomic update or a reduction combines two values."""

    addf = 0
    addi = 1
    andi = 2
    assign = 3
    maximumf = 4
    maxnumf = 5
    maxs = 6
    maxu = 7
    minimumf = 8
    minnumf = 9
    mins = 10
    minu = 11
    mulf = 12
    muli = 13
    ori = 14
    xori = 15
