"""The built-in scenes, at their default counts and ten times those."""

from ..case import Case, Choice

DEMOS = {
    "statues": (1_000_000, "triangles"),
    "hall": (300, "lights"),
    "tracks": (10_000, "targets"),
    "pump": (100_000, "particles"),
}


def cases(choice: Choice, name: str, demo: str, *options: str) -> list[Case]:
    small, unit = DEMOS[demo]
    return [
        Case(name, size, count, unit, (f"demo:{demo}", f"--count={count}", *options))
        for size, count in choice.amounts(name, small)
    ]


def all_cases(choice: Choice) -> list[Case]:
    return [case for demo in DEMOS for case in cases(choice, demo, demo)]
