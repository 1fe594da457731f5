"""One line of the result."""
from dataclasses import dataclass


@dataclass
class Figure:
    work: str
    values: dict[str, float]
    target: str
    met: bool

    def row(self) -> str:
        values = [f"{self.values[name]:.1f}" if name in self.values else ""
                  for name in ("easel", "tmux", "mosh")]
        return f"| {' | '.join([self.work, *values, self.target, 'yes' if self.met else 'NO'])} |"
