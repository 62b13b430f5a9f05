"""The conformance guest's use of storage."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import deerflow_pdk as pdk


def fault(error: pdk.HostError) -> dict[str, Any]:
    """Is how a handler reports an error that it could deal with."""
    kinds = {pdk.Denied: "denied", pdk.OverLimit: "limit", pdk.TimedOut: "timeout", pdk.NotFound: "not found", pdk.Malformed: "malformed"}
    return {"error": kinds.get(type(error), "failed")}


def or_fault(work: Callable[[], Any]) -> Any:
    """Gives a value, or the fault in its place."""
    try:
        return work()
    except pdk.HostError as error:
        return fault(error)


@dataclass
class Operation:
    do: str
    key: str = ""
    value: Any = None
    after: str = ""
    count: int = 0

    def on(self, storage: pdk.Storage) -> Any:
        match self.do:
            case "get":
                return storage.get(self.key)
            case "peek":
                return storage.peek(self.key)
            case "put":
                storage.put(self.key, self.value)
            case "delete":
                storage.delete(self.key)
            case "put_bytes":
                storage.put(self.key, bytes(self.count))
            case "get_bytes":
                value = storage.get_bytes(self.key)
                return None if value is None else len(value)
            case "fill":
                for i in range(self.count):
                    storage.put(f"{self.key}{i:04}", i)
            case "scan":
                return list(storage.scan(self.key, self.after))
            case "keys":
                keys = ["", *storage.keys(self.key, self.after)]
                return [len(keys) - 1, keys[-1]]
        return None


def store(ops: list[Operation], shared: bool = False, then: str = "") -> list[Any]:
    results = []
    for op in ops:
        try:
            results.append(op.on(pdk.shared_storage if shared else pdk.storage))
        except pdk.HostError as error:
            results.append(fault(error))
    match then:
        case "refuse":
            raise ValueError("refused on purpose")
        case "fail":
            raise RuntimeError("failed on purpose")
        case "panic":  # Python's nearest is an exception that no ordinary handler catches.
            raise SystemExit("panic: panicked on purpose")
    return results
