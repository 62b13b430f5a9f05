"""Who is calling."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ExtensionPrincipal:
    """The authenticated caller. For a tool, only user_id is filled in."""

    user_id: str
    is_admin: bool = False
    is_internal: bool = False
    roles: tuple[str, ...] = ()
