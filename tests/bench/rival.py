#!/usr/bin/env python3
"""Headwise against llama-quantize with an importance matrix, at equal bytes, judged by llama-perplexity.

Run it through `./run bench rival --data DIR`. docs/performance.md says what DIR holds.
The rival's files and the judge's reference logits are kept in --work, so later runs only redo Headwise's side.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

WINDOWS = ["-c", "512", "--chunks", "16"]


def run(*command: object) -> subprocess.CompletedProcess[str]:
    words = [str(word) for word in command]
    print(" ".join(words), file=sys.stderr, flush=True)
    result = subprocess.run(words, capture_output=True, text=True, errors="replace", check=False)
    if result.returncode != 0:
        sys.exit(f"{words[0]} failed:\n{result.stderr[-2000:]}")
    return result


def figure(pattern: str, *command: object) -> float:
    # llama-perplexity sometimes exits before its logging thread has printed the last lines.
    for _ in range(4):
        result = run(*command)
        if found := re.findall(pattern, result.stdout + result.stderr):
            return float(found[-1])
    sys.exit(f"{command[0]} printed no result")


def remembered(note: Path, measure):
    """The result of `measure`, which runs only if no earlier run left it in `note`."""
    if not note.exists():
        note.write_text(json.dumps(measure()))
    return json.loads(note.read_text())


def timed(*command: object) -> float:
    start = time.monotonic()
    run(*command)
    return time.monotonic() - start


def evaluation_texts(data: Path, work: Path) -> dict[str, Path]:
    items = (data / "tasks/gsm8k/test.jsonl").read_text(encoding="utf-8").splitlines()[:200]
    maths = work / "maths.txt"
    maths.write_text("".join("{question}\n{answer}\n\n".format(**json.loads(item)) for item in items), encoding="utf-8")
    return {"wikitext": data / "wikitext-2-raw/wiki.test.raw", "maths": maths}


class Contest:
    def __init__(self, model: str, data: Path, work: Path, micro_batch: int):
        self.model = model
        self.micro_batch = micro_batch
        self.work = work / Path(model).name
        self.work.mkdir(parents=True, exist_ok=True)
        self.threads = ["-t", len(os.sched_getaffinity(0))]
        self.calibration = data / "calibration/groups_merged.txt"
        self.texts = evaluation_texts(data, self.work)
        self.original = self.work / "f16.gguf"
        if not self.original.exists():
            run("headwise", "quantize", model, "--bits", 16, "-o", self.original)
        self.perplexities = {
            name: remembered(self.work / f"{name}.json", lambda name=name: self.save_logits(name))
            for name in self.texts
        }

    def save_logits(self, text: str) -> float:
        base = ["--kl-divergence-base", self.work / f"{text}.logits"]
        inputs = ["-m", self.original, "-f", self.texts[text], *WINDOWS, *self.threads]
        return figure(r"PPL = ([\d.]+) ", "llama-perplexity", *inputs, *base)

    def own_perplexity(self) -> float:
        result = run("headwise", "eval", self.original, "--text", self.texts["wikitext"], "--json")
        return json.loads(result.stdout)["perplexity"]

    def judge(self, file: Path) -> dict[str, float]:
        def mean_kl(text: str) -> float:
            base = ["--kl-divergence", "--kl-divergence-base", self.work / f"{text}.logits"]
            inputs = ["-m", file, "-ub", self.micro_batch, *WINDOWS, *self.threads]
            return figure(r"Mean +KLD: +([\d.]+) ", "llama-perplexity", *inputs, *base)

        return {text: mean_kl(text) for text in self.texts}

    def rival(self, preset: str) -> dict:
        importance, file = self.work / "imatrix.gguf", self.work / f"rival-{preset}.gguf"
        inputs = ["-m", self.original, "-f", self.calibration, "-c", 512, "--no-ppl", *self.threads]
        seconds = remembered(self.work / "imatrix.json", lambda: timed("llama-imatrix", *inputs, "-o", importance))
        quantize = ["llama-quantize", "--imatrix", importance, self.original, file, preset]
        seconds += remembered(self.work / f"{preset}-seconds.json", lambda: timed(*quantize))
        kl = remembered(self.work / f"{preset}-kl-{self.micro_batch}.json", lambda: self.judge(file))
        return {"bytes": file.stat().st_size, "seconds": seconds, "kl": kl}

    def ours(self, size: int, options: list[object]) -> dict:
        file = self.work / "headwise.gguf"
        seconds = timed("headwise", "quantize", self.model, "--size", size, "-o", file, *options)
        return {"bytes": file.stat().st_size, "seconds": seconds, "kl": self.judge(file)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to headwise quantize.")
    parser.add_argument("--data", type=Path, required=True, help="the folder of public texts")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--presets", default="IQ4_XS,Q4_K_M", help="the rival's presets, whose sizes are the targets")
    parser.add_argument("--work", type=Path, default=Path(__file__).resolve().parents[2] / "build/rival")
    parser.add_argument("--rival-text", action="store_true", help="calibrate on the rival's text, not the bundled one")
    parser.add_argument("--micro-batch", type=int, default=512, help="the judge's; under 32 it rounds activations")
    arguments, options = parser.parse_known_args()

    # The first size is timed from a cold cache, and the others from a warm one.
    cache = tempfile.TemporaryDirectory()
    os.environ.setdefault("HEADWISE_CACHE", cache.name)
    contest = Contest(arguments.model, arguments.data, arguments.work, arguments.micro_batch)
    rivals = {preset: contest.rival(preset) for preset in arguments.presets.split(",") if preset}
    if arguments.rival_text:
        options += ["--calibration", contest.calibration]
    print("Perplexity at 16 bits:", ", ".join(f"{name} {value}" for name, value in contest.perplexities.items()))
    print(f"By headwise eval: wikitext {contest.own_perplexity():.4f}")
    print("Pairs are for", " / ".join(contest.texts))
    print("| Preset | Rival's bytes | Our bytes | Rival's KL | Our KL | Ratio | Rival's seconds | Our seconds |")
    print("|---" * 8 + "|")
    for preset, rival in rivals.items():
        ours = contest.ours(rival["bytes"], options)
        cells = [preset, f"{rival['bytes']:,}", f"{ours['bytes']:,}"]
        cells += [" / ".join(f"{kl:.4f}" for kl in side["kl"].values()) for side in (rival, ours)]
        cells += [" / ".join(f"{ours['kl'][text] / rival['kl'][text]:.2f}" for text in contest.texts)]
        cells += [f"{side['seconds']:.0f}" for side in (rival, ours)]
        print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
