"""Checks that `headwise tokenize` gives the ids of Hugging Face's tokenizers.

    python compare_tokenizers.py PROGRAM --models MODEL... [--texts FILE...]

A seeded text of awkward Unicode is always added to the texts. Exits with 1 if any id differs.
"""

import argparse
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from tokenizers import Tokenizer

# Places where regular expression engines, Unicode versions and normalizers part ways.
AWKWARD = [
    *"\t\n\r\x0b\x0c\x1c\x1f \x85\xa0\u1680\u180e\u2003\u200b\u200d\u2028\u2029\u202f\u3000\ufeff",
    *"\x00\x04\x1d\x7f\xad\ufffd\uffff\U000e0041\U0010ffff",
    *"07\xb2\xbd\u0663\u0969\u2167\u2460\u4e09\uff15\U0001d7d8\U00011de0\U00016ff4",
    *"aeZ_\xdf\xe9\u0130\u0131\u017f\u01c5\u02b0\u2126\u212a\u212b\u24b6\ufb01\u4e2d\uf900\u0958\U000323b0",
    *"\u0301\u0307\u0323\u0334\u0344\u0345\u093c\u093e\u0f73\u07fd\u1df6\U000105d2\U00011935\U00011930",
    *"\u1100\u1161\u11a7\u11a8\uac00\uac01",
    *["'s", "'S", "'\u017f", "'LL", "'re", "'", "\u2019s", "  ", "   ", "\r\n", "\n\n", " \n ", "/", "//", "...", "<|"],
    *["the", " the", "The", "HTTPServer", "camelCase", "12345", "3.14", "\U0001f469\u200d\U0001f52c", "\u2764\ufe0f"],
]


def awkward_text(seed: int, pieces: int, added_tokens: Sequence[str] = ()) -> str:
    """Awkward fragments in random order, among random characters and whole or clipped added tokens."""
    generator = random.Random(seed)
    fragments = ["x"]  # Never a byte-order mark, which Headwise strips from the start of a file.
    for _ in range(pieces):
        draw = generator.random()
        if draw < 0.15:
            code = generator.randrange(generator.choice([0x80, 0x3000, 0x20000, 0x110000]))
            fragments.append("?" if 0xD800 <= code < 0xE000 else chr(code))
        elif draw < 0.22 and added_tokens:
            fragments.append(generator.choice(added_tokens)[: generator.choice([None, None, -1])])
        else:
            fragments.append(generator.choice(AWKWARD))
    return "".join(fragments)


def load(model: str) -> Tokenizer:
    path = Path(model) / "tokenizer.json"
    tokenizer = Tokenizer.from_file(str(path)) if path.exists() else Tokenizer.from_pretrained(model)
    tokenizer.no_truncation()
    tokenizer.no_padding()
    return tokenizer


def compare(program: str, model: str, tokenizer: Tokenizer, path: Path) -> bool:
    text = path.read_bytes().decode("utf-8-sig")
    start = time.perf_counter()
    expected = tokenizer.encode(text, add_special_tokens=False)
    middle = time.perf_counter()
    output = subprocess.run([program, "tokenize", model, path], stdout=subprocess.PIPE, check=True).stdout
    end = time.perf_counter()

    ours, theirs = [int(word) for word in output.split()], expected.ids
    if ours == theirs:
        print(
            f"{model} {path.name}: {len(ours)} ids agree; "
            f"headwise {end - middle:.2f} s with loading, tokenizers {middle - start:.2f} s without"
        )
        return True
    shared = min(len(ours), len(theirs))
    index = next((i for i in range(shared) if ours[i] != theirs[i]), shared)
    offset = expected.offsets[index][0] if index < len(theirs) else len(text)
    print(
        f"{model} {path.name}: DIFFERENT from id {index}, near {text[max(offset - 8, 0) : offset + 8]!a}: "
        f"headwise {ours[index : index + 6]}, tokenizers {theirs[index : index + 6]}"
    )
    return False


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("program", help="the path of headwise")
    parser.add_argument("--models", nargs="+", required=True, help="folders or hub ids")
    parser.add_argument("--texts", nargs="*", type=Path, default=[], help="UTF-8 files")
    parser.add_argument("--seed", type=int, default=0, help="for the awkward text")
    arguments = parser.parse_args()

    results = []
    with tempfile.TemporaryDirectory() as folder:
        awkward = Path(folder) / "awkward.txt"
        for model in arguments.models:
            tokenizer = load(model)
            added = [token.content for _, token in sorted(tokenizer.get_added_tokens_decoder().items())]
            awkward.write_bytes(awkward_text(arguments.seed, 200_000, added).encode())
            results += [compare(arguments.program, model, tokenizer, path) for path in [*arguments.texts, awkward]]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
