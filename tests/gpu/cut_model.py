#!/usr/bin/env python3
"""Cuts a Llama-family model from the hub's cache down to a few layers and words: cut_model.py HUB_ID FOLDER

What is left predicts nothing sensible, but it has real weights and activations to compare devices on.
"""

import json
import os
import re
import shutil
import struct
import sys
from pathlib import Path

LAYERS = 4
WORDS = 6144


def snapshot_of(model: str) -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    home = Path(os.environ.get("HF_HOME") or cache / "huggingface")
    repository = Path(os.environ.get("HF_HUB_CACHE") or home / "hub") / f"models--{model.replace('/', '--')}"
    return repository / "snapshots" / (repository / "refs/main").read_text().strip()


def cut_weights(source: Path, destination: Path) -> None:
    raw = source.read_bytes()
    (header_size,) = struct.unpack_from("<Q", raw)
    tensors = json.loads(raw[8 : 8 + header_size])
    tensors.pop("__metadata__", None)
    header, data = {}, bytearray()
    for name, tensor in tensors.items():
        begin, end = (8 + header_size + offset for offset in tensor["data_offsets"])
        if match := re.search(r"layers\.(\d+)\.", name):
            if int(match[1]) >= LAYERS:
                continue
        elif len(tensor["shape"]) == 2:
            end = begin + (end - begin) // tensor["shape"][0] * WORDS
            tensor["shape"][0] = WORDS
        header[name] = tensor | {"data_offsets": [len(data), len(data) + end - begin]}
        data += raw[begin:end]
    text = json.dumps(header).encode()
    destination.write_bytes(struct.pack("<Q", len(text)) + text + data)


def cut_tokenizer(source: Path, destination: Path) -> None:
    tokenizer = json.loads(source.read_text(encoding="utf-8"))
    model = tokenizer["model"]
    model["vocab"] = kept = {word: index for word, index in model["vocab"].items() if index < WORDS}
    pairs = [merge.split(" ") if isinstance(merge, str) else merge for merge in model["merges"]]
    model["merges"] = [[left, right] for left, right in pairs if {left, right, left + right} <= kept.keys()]
    destination.write_text(json.dumps(tokenizer), encoding="utf-8")


def main() -> None:
    source, folder = snapshot_of(sys.argv[1]), Path(sys.argv[2])
    folder.mkdir(parents=True, exist_ok=True)
    config = json.loads((source / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"num_hidden_layers": LAYERS, "vocab_size": WORDS}))
    cut_weights(source / "model.safetensors", folder / "model.safetensors")
    cut_tokenizer(source / "tokenizer.json", folder / "tokenizer.json")
    shutil.copyfile(source / "tokenizer_config.json", folder / "tokenizer_config.json")


if __name__ == "__main__":
    main()
