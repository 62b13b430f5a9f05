"""Who is calling."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ExtensionPrincipal:
    """The authenticated caller. Only an action gets more than user_id."""

    user_id: str
    is_admin: bool = False
    is_internal: bool = False
    roles: tuple[str, ...] = ()
