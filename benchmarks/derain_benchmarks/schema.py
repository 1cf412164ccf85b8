"""The ground rules of everything that is read from `params.yaml` or a stored JSON file."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, StringConstraints

Name = Annotated[str, StringConstraints(pattern=r"^[a-z0-9_]+$")]
"""Names become stage names, shell words and file names."""


class Record(BaseModel):
    """Frozen, and rejects unknown keys. An infinite PSNR is the string "Infinity", which is valid JSON."""

    model_config = ConfigDict(frozen=True, extra="forbid", ser_json_inf_nan="strings")
