"""A plugin's settings."""

from dataclasses import dataclass
from typing import Literal

SettingValue = bool | int | str


@dataclass(frozen=True)
class SettingsField:
    """One setting. Handlers get its default as its value. It is not secret."""

    key: str
    title: str
    kind: Literal["boolean", "integer", "string"]
    default: SettingValue
    description: str = ""
    minimum: int | None = None
    maximum: int | None = None
    max_length: int = 256
