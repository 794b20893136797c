"""Export a result as the answer files of a shared task."""

from pathlib import Path

from sensedrift.errors import InputError
from sensedrift.evaluation.evaluate import require_single_pair
from sensedrift.results.data import RunData


def write_answers(result: RunData, output_directory: Path) -> list[Path]:
    """Write SemEval's answer format: verdicts in ``task1/english.txt``, scores in ``task2/…``.

    The format has no missing value, so an undecided word is written as 0.
    """
    table, lang = require_single_pair(result.changes), result.record.texts.lang
    name = {"en": "english", "de": "german", "la": "latin", "sv": "swedish"}.get(lang, lang)
    answers = {
        output_directory / "task1" / f"{name}.txt": table["changed"].fillna(False).astype(int),
        output_directory / "task2" / f"{name}.txt": table["score"].fillna(0),
    }
    for path, values in answers.items():
        lines = [f"{word}\t{value}\n" for word, value in zip(table["word"], values, strict=True)]
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text("".join(lines), "utf-8")
        except OSError as error:
            raise InputError(f"Can't write {path}: {error.strerror}.") from error
    return list(answers)
