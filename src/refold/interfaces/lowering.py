"""How a dialect takes part in compiling to machine code."""

from abc import abstractmethod

from refold.ir.declare.interface import Interface


class LoweredByPasses(Interface):
    """A dialect whose ops need passes before --convert-to-llvm. `jit` runs them whenever it finds new ops of it."""

    models_topic = "lowering"

    level = 100
    """Higher ones go first. scf is at 10, memref at 20, vector at 30 and affine at 40."""

    @abstractmethod
    def lowering_passes(self) -> str:
        """A pipeline, such as `"canonicalize,convert-mine-to-arith"`."""
