"""What is printed: seeded, so that every peer and every run gets the same."""
import random

WORDS = ("the of and a to in is that for it as with was on be by at this have from or error "
         "warning static return const struct buffer length index result").split()


def _plain(rng: random.Random) -> str:
    return " ".join(rng.choices(WORDS, k=rng.randrange(8, 28)))


def _coloured(rng: random.Random) -> str:
    def colour() -> str:
        return rng.choice([f"{rng.randrange(31, 38)}", f"1;38;5;{rng.randrange(256)}",
                           f"38;2;{rng.randrange(256)};{rng.randrange(256)};{rng.randrange(256)}"])
    return " ".join(f"\033[{colour()}m{word}\033[0m" for word in _plain(rng).split())


def _cjk(rng: random.Random) -> str:
    def clause() -> str:
        return "".join(chr(rng.randrange(0x4e00, 0x9f00)) for _ in range(rng.randrange(4, 12)))
    return "，".join(clause() for _ in range(rng.randrange(3, 8))) + "。"


KINDS = {"plain": _plain, "coloured": _coloured, "CJK": _cjk}


def lines(kind: str, count: int) -> bytes:
    rng = random.Random(1)
    return "".join(KINDS[kind](rng) + "\n" for _ in range(count)).encode()
