"""Writes tests/fixtures/text: a small tokenizer in each supported style, and Hugging Face's ids for a few texts.

Needs the Python package tokenizers. Running it again gives the same files.
"""

import json
from pathlib import Path

from compare_tokenizers import awkward_text
from tokenizers import AddedToken, Regex, Tokenizer, models, normalizers, pre_tokenizers, processors, trainers

FIXTURES = Path(__file__).resolve().parents[1] / "fixtures" / "text"

PROSE = """The ferry left at 6:45, and the harbour master didn't look up. She's seen it leave 12345 times, she says,
and they'll see it leave again. "WE'RE LATE," the mate shouted; the gulls weren't bothered.

By noon the fog had lifted. The passengers, who'd paid 17.50 each, stood at the rail and counted the islands.
Le café était fermé. Die Fähre fährt später. Паром ушёл. 渡船已经开走了。 배가 떠났다. नाव चली गई।
"""

CODE = """def count_islands(rows):
    seen = set()\t# (row, column)
    for index, row in enumerate(rows):
        if row[0] == 0x1F and index >= 1000:   \n            return HTTPServer("http://localhost:8080/a/b")


int main() {\r\n\tstd::vector<int> ferryTimes{645, 1230};\r\n\treturn ferryTimes.size();  // done\r\n}
"""

MARKED = (
    "<|begin|>user\nthe rail<|end|>\n<|end|><|end|> <|en <|end|>! a <left> \u2003<left>b <right> \n <right>\tc "
    "<right>  <left> ferry ferryman _ferry ferry\u0301 (ferry) cafe\u0301s caf\xe9s "
    "ne\u0301e n\xe9e <tool>\u0338 lighthouse"
)

SPECIAL = ["<|begin|>", "<|end|>", "<|end|>!"]
FLAGGED = [
    AddedToken("<left>", lstrip=True, normalized=False),
    AddedToken("<right>", rstrip=True, normalized=False),
    AddedToken("ferry", single_word=True, normalized=True),
    AddedToken("cafe\u0301s", normalized=True),
    AddedToken("n\xe9e", normalized=False),
    AddedToken("<tool>", normalized=True),
    AddedToken("  ", normalized=True),
]

CONTRACTION = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)"
LEAD = r"[^\r\n\p{L}\p{N}]?"
UPPER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]"
LOWER = r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
SPACES = r"\s*[\r\n]+|\s+(?!\S)|\s+"
LLAMA3 = "|".join([CONTRACTION, LEAD + r"\p{L}+", r"\p{N}{1,3}", r" ?[^\s\p{L}\p{N}]+[\r\n]*", SPACES])
QWEN2 = LLAMA3.replace("{1,3}", "")
TEKKEN = "|".join(
    [f"{LEAD}{UPPER}*{LOWER}+", f"{LEAD}{UPPER}+{LOWER}*", r"\p{N}", r" ?[^\s\p{L}\p{N}]+[\r\n/]*", SPACES]
)


def byte_level(use_regex: bool = True, add_prefix_space: bool = False) -> pre_tokenizers.PreTokenizer:
    return pre_tokenizers.ByteLevel(add_prefix_space=add_prefix_space, use_regex=use_regex)


def split(pattern: str) -> pre_tokenizers.PreTokenizer:
    return pre_tokenizers.Split(Regex(pattern), "isolated")


def train(*steps: pre_tokenizers.PreTokenizer, missing_bytes: str = "") -> Tokenizer:
    """Merges are learned on uncut text, so that a cut in the wrong place changes the ids."""
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = byte_level(use_regex=False)
    alphabet = [letter for letter in pre_tokenizers.ByteLevel.alphabet() if letter not in missing_bytes]
    trainer = trainers.BpeTrainer(vocab_size=700, initial_alphabet=alphabet, max_token_length=6, show_progress=False)
    awkward = awkward_text(1, 3000).translate({0x04: None, 0x1D: None})
    tokenizer.train_from_iterator([PROSE, CODE] * 5 + [awkward], trainer)
    tokenizer.pre_tokenizer = steps[0] if len(steps) == 1 else pre_tokenizers.Sequence(list(steps))
    return tokenizer


def ignoring_merges(tokenizer: Tokenizer) -> Tokenizer:
    """Also adds a word that no merge reaches, which only this option can find."""
    file = json.loads(tokenizer.to_str())
    file["model"]["vocab"]["\u0120lighthouse"] = len(file["model"]["vocab"])
    file["model"]["ignore_merges"] = True
    return Tokenizer.from_str(json.dumps(file))


def make_styles() -> dict[str, Tokenizer]:
    styles = {
        "gpt2": train(byte_level()),
        # The real vocabulary too has no token for the bytes 0x04 and 0x1D.
        "smollm2": train(pre_tokenizers.Digits(individual_digits=True), byte_level(), missing_bytes="\u0104\u011d"),
        "llama3": ignoring_merges(train(split(LLAMA3), byte_level(use_regex=False))),
        "qwen2": train(split(QWEN2), byte_level(use_regex=False)),
        "tekken": ignoring_merges(train(split(TEKKEN), byte_level(use_regex=False))),
        "added_flags": train(split(QWEN2), byte_level(use_regex=False)),
        # The pattern leaves gaps, and also matches the empty string.
        "prefix_space": train(split(r"\p{P}+|(?=\p{Lu})"), pre_tokenizers.Digits(), byte_level(add_prefix_space=True)),
    }
    for tokenizer in styles.values():
        tokenizer.add_special_tokens(SPECIAL)
    for name in ["qwen2", "added_flags"]:
        styles[name].normalizer = normalizers.NFC()
    styles["added_flags"].add_tokens(FLAGGED)
    styles["gpt2"].post_processor = processors.ByteLevel()
    styles["llama3"].post_processor = processors.Sequence([processors.ByteLevel(), adding_begin(styles["llama3"])])
    styles["tekken"].post_processor = adding_begin(styles["tekken"])
    return styles


def adding_begin(tokenizer: Tokenizer) -> processors.PostProcessor:
    begin = SPECIAL[0]
    return processors.TemplateProcessing(single=f"{begin} $A", special_tokens=[(begin, tokenizer.token_to_id(begin))])


def write(path: Path, value: object) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value, separators=(",", ":")) + "\n")


def main() -> None:
    added = SPECIAL + [token.content for token in FLAGGED]
    texts = {"prose": PROSE, "code": CODE, "marked": MARKED, "awkward": awkward_text(2, 1200, added)}
    write(FIXTURES / "texts.json", texts)
    for name, tokenizer in make_styles().items():
        file = json.loads(tokenizer.to_str())
        if name in ["gpt2", "smollm2"]:  # The older spelling.
            file["model"]["merges"] = [" ".join(pair) for pair in file["model"]["merges"]]
        if name == "gpt2":  # Keys that the oldest files lack.
            del file["model"]["type"], file["model"]["ignore_merges"], file["pre_tokenizer"]["use_regex"]
        write(FIXTURES / name / "tokenizer.json", file)
        write(FIXTURES / name / "tokenizer_config.json", {"bos_token": SPECIAL[0], "eos_token": SPECIAL[1]})

        judge = Tokenizer.from_file(str(FIXTURES / name / "tokenizer.json"))
        ids = {key: judge.encode(text, add_special_tokens=False).ids for key, text in texts.items()}
        judge.encode_special_tokens = True
        ids["marked_as_text"] = judge.encode(MARKED, add_special_tokens=False).ids
        write(FIXTURES / name / "ids.json", ids)


if __name__ == "__main__":
    main()
