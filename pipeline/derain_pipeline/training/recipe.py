"""How long and how hard a network is trained."""

from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from derain_benchmarks.schema import Record

if TYPE_CHECKING:
    import torch

Fraction = Annotated[float, Field(ge=0, lt=1)]


class Recipe(Record):
    steps: PositiveInt
    batch: PositiveInt  # over all processes
    crop: Annotated[int, Field(gt=0, multiple_of=16)]
    optimiser: Literal["adamw", "muon"] = "muon"
    learning_rate: PositiveFloat = 1e-3  # AdamW's
    muon_rate: PositiveFloat = 5e-3  # for the hidden convolutions, under `muon`
    weight_decay: NonNegativeFloat = 0
    betas: tuple[Fraction, Fraction] = (0.9, 0.99)
    schedule: Literal["linear", "tenths", "constant"] = "linear"
    warm_up: NonNegativeInt = 30  # steps
    clip: PositiveFloat | None = 1  # the gradient's norm
    turn: bool = False  # Also turn crops upside down, and the photos that get other rain on their side.
    jitter: Fraction = 0  # Make a stored pair's rain stronger or weaker, by up to this share.
    precision: Literal["auto", "float32"] = "auto"  # `auto` is bfloat16 where the hardware has it
    resident_gb: PositiveFloat = 4  # A mix that is larger than this, decoded, is streamed.
    validations: NonNegativeInt = 8

    def in_bfloat16(self, device: "torch.device") -> bool:
        from derain_models.devices import has_native_bfloat16

        return self.precision == "auto" and has_native_bfloat16(device)

    def rate_factor(self, step: int) -> float:
        """`linear` falls to zero over the last 70%. `tenths` is PMG's: a tenth at 60%, and again at 80%."""
        done = step / self.steps
        milestones_passed = sum(done >= milestone for milestone in (0.6, 0.8))
        decay = {"linear": min(1, (1 - done) / 0.7), "tenths": 0.1**milestones_passed, "constant": 1}
        return decay[self.schedule] * min(1, (step + 1) / (self.warm_up + 1))


class Machine(Record):
    """Where the work runs. Changing it reruns nothing."""

    device: str = "auto"
    processes: PositiveInt = 1  # More than one trains under torchrun, a GPU each.
    jobs: PositiveInt | None = None  # runs at a time; by default two on a CPU, and one for each GPU
    threads: PositiveInt | None = None  # of each run on a CPU; by default half of the cores
    compile: Literal["auto"] | bool = "auto"
    checkpoint_seconds: NonNegativeFloat = 30
