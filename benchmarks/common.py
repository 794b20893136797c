"""What the benchmarks share. Each prints Markdown tables."""

import argparse
import os
import platform
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

BERT = "google-bert/bert-base-uncased"
SETS = {
    "EN": "dwug_en", "DE": "dwug_de", "SV": "swedish",
    "NO1": "nordiachange_1", "RU1": "rushifteval_1", "LA": "latin",
}  # fmt: skip
FIFTY_WORDS = (
    "act,address,article,bank,bill,board,call,capital,case,charge,check,claim,course,court,cover,"
    "cut,drive,duty,energy,field,force,head,interest,issue,land,lead,line,market,matter,measure,"
    "office,order,part,party,place,plan,plane,point,post,power,present,press,program,record,"
    "right,service,station,subject,term,union"
)
JUDGED = ("EN", "DE", "SV", "NO1")
"""The sets with judgments within periods and binary gold."""


def arguments(description: str, **options: object) -> argparse.Namespace:
    """The data folder, and an option for each keyword, with its default."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder laid out in benchmarks/README.md")
    for name, default in options.items():
        flag = f"--{name.replace('_', '-')}"
        parser.add_argument(flag, type=type(default), default=default, help="default: %(default)s")
    return parser.parse_args()


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    def line(cells: Sequence[object]) -> str:
        return f"| {' | '.join(f'{c:.3f}' if isinstance(c, float) else str(c) for c in cells)} |"

    print(f"\n{title}\n\n{line(header)}\n{'|---' * len(header)}|", flush=True)
    for row in rows:
        print(line(row), flush=True)


def is_noun(word: str) -> bool:
    """Whether SemCor has the English word as a noun nine times in ten."""
    from sensedrift.lexicon.wordnet import load_wordnet

    senses = load_wordnet().get_senses(word)
    return sum(s.count for s in senses if "%1" in s.id) >= 0.9 * sum(s.count for s in senses) > 0


def processor() -> str:
    info = Path("/proc/cpuinfo").read_text() if platform.system() == "Linux" else ""
    name = re.search(r"model name\s*: (.*)", info)
    extensions = [flag for flag in ("avx2", "avx512f", "avx512_vnni") if flag in info.split()]
    model = name[1] if name else platform.processor()
    return ", ".join([model, *extensions, f"{os.process_cpu_count()} cores"])
