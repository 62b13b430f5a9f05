"""Answers for pip, which can install nothing here."""

import re
import sys
from importlib import metadata

CANNOT = (
    "nothing can be installed in this sandbox. Use the libraries that `pip list` shows; "
    "the operator can add a pure wheel with sandbox.python.wheels in config.yaml"
)
# These options of pip install take a value, which is no package.
WITH_VALUE = {"-i", "--index-url", "--extra-index-url", "--trusted-host", "-t", "--target", "-f", "--find-links", "--timeout", "--retries"}


def main(arguments: list[str]) -> int:
    action = next((word for word in arguments if not word.startswith("-")), "")
    rest = arguments[arguments.index(action) + 1 :] if action else []
    if action in ("list", "freeze"):
        for name, version in sorted(((d.name, d.version) for d in metadata.distributions()), key=lambda pair: pair[0].lower()):
            print(f"{name}=={version}" if action == "freeze" else f"{name:24} {version}")
        return 0
    if action not in ("install", "show"):
        print(f"pip: this has only list, freeze and show: {CANNOT}", file=sys.stderr)
        return 1
    try:
        wanted = requirements(rest)
    except OSError as error:
        print(f"pip: {error}", file=sys.stderr)
        return 1
    missing = [text for text in wanted if not report(text, action)]
    if missing or not wanted:
        print(f"pip: {', '.join(missing) or 'a package to name'} is missing, and {CANNOT}", file=sys.stderr)
    return int(bool(missing or not wanted))


def requirements(words: list[str]) -> list[str]:
    wanted = []
    for before, word in zip(["", *words], words):
        if before in ("-r", "--requirement"):
            with open(word, encoding="utf-8-sig") as file:
                wanted += [text for line in file if (text := line.partition("#")[0].strip())]
        elif not word.startswith("-") and before not in WITH_VALUE:
            wanted.append(word)
    return wanted


def report(requirement: str, action: str) -> bool:
    """Describes the package if it is here, in whatever version."""
    try:
        found = metadata.distribution(re.split(r"[^\w.-]", requirement)[0])
    except (metadata.PackageNotFoundError, ValueError):
        return False
    if action == "show":
        print(f"Name: {found.name}\nVersion: {found.version}")
    else:
        print(f"{found.name} {found.version} is built in, and is what this sandbox has for {requirement}")
    return True
