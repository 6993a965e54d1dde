#!/usr/bin/env python3
"""Judges native files with transformers: compare_native.py PROGRAM MODEL TEXT FILE...

Each file is written as a dequantized folder, which transformers runs. What Headwise gets straight from the packed
file must agree with that: its KL from MODEL, its perplexity under both protocols, and its greedy continuation.
"""

import json
import math
import subprocess
import sys
import tempfile
from pathlib import Path

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

PROMPT = "The lighthouse keeper climbed the stairs and"


def main() -> int:
    program, original_name, text, *files = sys.argv[1:]

    def headwise(*arguments: object) -> dict:
        command = [program, *map(str, arguments), "--json"]
        return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)

    def cut(ids: list[int], length: int, count: int) -> torch.Tensor:
        return torch.tensor(ids[: length * count]).view(count, length)

    def log_probabilities(model: torch.nn.Module, window: torch.Tensor, first: int) -> torch.Tensor:
        return model(window[None]).logits[0, first:-1].log_softmax(-1)

    torch.set_grad_enabled(False)
    original = AutoModelForCausalLM.from_pretrained(original_name, dtype=torch.float32)
    failures = 0
    for file in files:
        with tempfile.TemporaryDirectory() as folder:
            headwise("dequantize", file, "-o", folder)
            model, tokenizer = AutoModelForCausalLM.from_pretrained(folder), AutoTokenizer.from_pretrained(folder)
        ids = tokenizer(Path(text).read_text(encoding="utf-8")[:200_000]).input_ids

        ours = headwise("eval", file, "--text", text, "--reference", original_name)
        first, kl = ours["context"] // 2, 0.0
        for window in cut(ids, ours["context"], ours["windows"]):
            expected = log_probabilities(original, window, first)
            kl += (expected.exp() * (expected - log_probabilities(model, window, first))).sum().item() / ours["tokens"]

        paper = headwise("eval", file, "--text", text, "--protocol", "paper", "--windows", 1)
        (window,) = cut(ids, paper["context"], 1)
        perplexity = math.exp(-log_probabilities(model, window, 0).gather(1, window[1:, None]).mean().item())

        written = headwise("generate", file, "--prompt", PROMPT, "--temperature", 0, "--max-tokens", 32)["ids"]
        prompt = tokenizer(PROMPT).input_ids
        greedy = model(torch.tensor([prompt + written])).logits[0, len(prompt) - 1 : -1].argmax(-1).tolist()

        agrees = math.isclose(kl, ours["kl_mean"], rel_tol=1e-3)
        agrees = agrees and math.isclose(perplexity, paper["perplexity"], rel_tol=1e-4) and greedy == written
        failures += not agrees
        print(
            f"{'ok' if agrees else 'FAILED'} {Path(file).name}: KL {ours['kl_mean']:.6f} against {kl:.6f}; "
            f"perplexity {paper['perplexity']:.5f} against {perplexity:.5f}; "
            f"{sum(a == b for a, b in zip(greedy, written, strict=True))} of {len(written)} greedy tokens agree"
        )
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
