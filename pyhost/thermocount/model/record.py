"""What a model file says about itself: classes, input scaling, size limits and heads."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass

from thermocount.errors import UserError

RECORD_NAME = "thermocount"
RECORD_VERSION = 4
_VERSION_OF_KEY = {"density": 2, "pixel_floor": 3, "company": 4}


@dataclass(frozen=True)
class InputScaling:
    """The network sees (grey - mean) / std; `pad` is the grey that fills the margin."""

    mean: int = 128
    std: float = 128
    pad: int = 128


@dataclass(frozen=True)
class Head:
    """One level of a detector: the names of its output tensors, and how to read them."""

    type: str
    stride: int
    scores: str
    boxes: str
    anchor: Sequence[float] | None = None
    """Width and height in pixels, for the type "anchor"."""


@dataclass(frozen=True)
class Density:
    """An output that holds the people in each cell of `stride` pixels."""

    tensor: str
    stride: int
    log: bool
    """Whether it holds their logarithm, which keeps both thin and dense crowds exact in int8."""
    point: str
    """Where a person counts: at their "feet" or their "head"."""


@dataclass(frozen=True)
class Company:
    """Factors on the odds of a person's box, in a picture with nobody else and in a crowd."""

    alone: float
    crowded: float


@dataclass(frozen=True)
class Record:
    """Stored as JSON under the name "thermocount" in both ONNX and .tflite metadata."""

    classes: tuple[str, ...]
    heads: tuple[Head, ...]
    reported: tuple[str, ...] = ("person",)
    input: InputScaling = InputScaling()
    pixel_budget: int = 172032
    stride: int = 32
    confidence: float = 0.35
    density: Density | None = None
    pixel_floor: int | None = None
    """Smaller pictures are enlarged towards this many pixels."""
    company: Company | None = None

    @property
    def outputs(self) -> list[str]:
        names = [name for head in self.heads for name in (head.scores, head.boxes)]
        return [*names, self.density.tensor] if self.density else names

    def to_json(self) -> str:
        fields = asdict(self, dict_factory=lambda items: {key: value for key, value in items if value is not None})
        # The lowest version that has all its keys, so that a camera refuses only what it would misread.
        version = max(_VERSION_OF_KEY.get(key, 1) for key in fields)
        return json.dumps({"version": version, **fields}, separators=(",", ":"))

    @classmethod
    def from_json(cls, text: str | bytes) -> "Record":
        try:
            fields = json.loads(text)
            version = fields.pop("version")
            if version > RECORD_VERSION:
                raise UserError(
                    f"The model's record has version {version}, and this ThermoCount reads up to "
                    f"{RECORD_VERSION}. Update ThermoCount."
                )
            return cls(
                classes=tuple(fields.pop("classes")),
                heads=tuple(Head(**head) for head in fields.pop("heads")),
                reported=tuple(fields.pop("reported")),
                input=InputScaling(**fields.pop("input")),
                density=Density(**fields.pop("density")) if "density" in fields else None,
                company=Company(**fields.pop("company")) if "company" in fields else None,
                **fields,
            )
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise UserError(f"The model's record is damaged ({error}). Export the model again.") from error
