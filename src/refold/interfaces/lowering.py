"""How a dialect takes part in compiling to machine code."""

from abc import abstractmethod

from refold.ir.declare.interface import Interface


class LoweredByPasses(Interface):
    """A dialect whose ops need passes before --convert-to-llvm. `jit` runs them whenever it finds new ops of it."""

    models_topic = "lowering"

    level = 100
    """Higher ones go first. scf is at 10, memref at 20, vector at 30, affine at 40 and linalg at 50.

    At 60 tensors become buffers, so a dialect above that may give tensors.
    """

    @abstractmethod
    def lowering_passes(self) -> str:
        """A pipeline, such as `"canonicalize,convert-mine-to-arith"`."""
