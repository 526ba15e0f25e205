"""The reducers of a binned case, which are written as calls without their columns.

count,mean,max
where(last_n(3),other)
by(8,where(min))
"""

import re
from dataclasses import dataclass

ARITHMETIC = ("count", "sum", "mean", "var", "std")
SELECTORS = ("first", "last", "min", "max")

_GRAMMAR = re.compile(
    r"(?:by\((?P<categories>[1-9]\d*),)?(?P<where>where\()?"
    r"(?P<name>[a-z]+)(?:_n\((?P<n>[1-9]\d*)\))?"
    r"(?(where)(?P<other>,other)?\))(?(categories)\))"
)


@dataclass(frozen=True)
class Reducer:
    text: str
    name: str  # Without `_n`.
    n: int | None
    gives: str  # "value", or under `where`, "position" or "other".
    categories: int | None

    @property
    def codes(self) -> str:
        """The name of the column that holds its categories."""
        return f"codes{self.categories}"

    @property
    def columns(self) -> list[str]:
        wanted = {
            "v": self.name != "count",
            "other": self.gives == "other",
            self.codes: bool(self.categories),
        }
        return [name for name, is_wanted in wanted.items() if is_wanted]

    def spell(self, module: str, column: str, by: str) -> str:
        """As reduc and datashader write it, given the formats in which they differ."""
        function = f"{self.name}_n" if self.n else self.name
        values = "" if self.name == "count" else column.format("v")
        call = f"{module}.{function}({values}{f', n={self.n}' if self.n else ''})"
        if self.gives != "value":
            other = ", " + column.format("other") if self.gives == "other" else ""
            call = f"{module}.where({call}{other})"
        if self.categories:
            call = by.format(codes=self.codes, reducer=call, size=self.categories)
        return call


def parse_reducers(text: str) -> tuple[Reducer, ...]:
    found = list(_GRAMMAR.finditer(text))
    if ",".join(parts[0] for parts in found) != text:
        raise ValueError(
            "expected reducers such as 'count,mean', 'where(max_n(3),other)' or "
            f"'by(8,sum)', got '{text}'"
        )
    return tuple(map(_reducer, found))


def _reducer(parts: re.Match[str]) -> Reducer:
    known = SELECTORS if parts["where"] or parts["n"] else ARITHMETIC + SELECTORS
    if parts["name"] not in known:
        raise ValueError(f"'{parts['name']}' is not one of {', '.join(known)}")
    gives = "other" if parts["other"] else "position" if parts["where"] else "value"
    n, categories = (int(d) if d else None for d in parts.group("n", "categories"))
    return Reducer(parts[0], parts["name"], n, gives, categories)
