#!/usr/bin/env python3
"""Makes tests/fixtures/models with transformers: two tiny models, and reference values for them and two real ones.

The tiny models are trained briefly on the bundled calibration text, so that their activations have the uneven
statistics that rounding must cope with. Between them they switch on every option that their families have.
Needs torch, transformers and tokenizers.
"""

import json
import shutil
from pathlib import Path

import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers
from transformers import AutoModelForCausalLM, AutoTokenizer, GPT2Config, LlamaConfig

ROOT = Path(__file__).resolve().parents[2]
FIXTURES = ROOT / "tests/fixtures/models"
REAL_MODELS = ["HuggingFaceTB/SmolLM2-135M-Instruct", "openai-community/gpt2"]
SPECIAL_TOKENS = ["<|endoftext|>", "<|im_start|>", "<|im_end|>"]
CHAT_TEMPLATE = (
    "{% for m in messages %}{{ '<|im_start|>' + m['role'] + '\\n' + m['content'] + '<|im_end|>\\n' }}{% endfor %}"
    "{% if add_generation_prompt %}{{ '<|im_start|>assistant\\n' }}{% endif %}"
)
PROMPT = "The tide turned at 4:15, and the café's lamps came on.\ndef area(r):\n    return 3.14 * r ** 2  # 円の面積\n"
CONTEXT = 128


def train_tokenizer(text, adds_begin_token):
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(vocab_size=380, special_tokens=SPECIAL_TOKENS, initial_alphabet=alphabet)
    tokenizer.train_from_iterator([text], trainer)
    if adds_begin_token:
        begin = SPECIAL_TOKENS[0]
        tokenizer.post_processor = processors.TemplateProcessing(single=f"{begin} $A", special_tokens=[(begin, 0)])
    return tokenizer


def train(model, ids, adds_begin_token, steps=500):
    with torch.no_grad():
        for vector in (parameter for parameter in model.parameters() if parameter.dim() == 1):
            vector += 0.1 * torch.randn_like(vector)
    model.eval()  # No dropout.
    optimizer = torch.optim.AdamW(model.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 3e-3, total_steps=steps)
    for _ in range(steps):
        batch = torch.stack([ids[start : start + CONTEXT] for start in torch.randint(len(ids) - CONTEXT, (8,))])
        if adds_begin_token:
            batch[:, 0] = 0
        model(batch, labels=batch).loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()


def reference_values(model_name, ids):
    """Each position's logits for 16 words spread over the vocabulary, in fp32."""
    model = AutoModelForCausalLM.from_pretrained(model_name, dtype=torch.float32).eval()
    with torch.no_grad():
        logits = model(torch.tensor([ids])).logits[0]
    words = torch.linspace(0, logits.shape[1] - 1, 16).long()
    rows = [[round(value, 5) for value in row] for row in logits[:, words].tolist()]
    return {"text": PROMPT, "ids": ids, "words": words.tolist(), "logits": rows}


def make_tiny_model(name, config, dtype, text, chat, shard_size):
    folder = FIXTURES / name
    torch.manual_seed(0)
    tokenizer = train_tokenizer(text, adds_begin_token=chat)
    config.initializer_range = 0.1
    model = AutoModelForCausalLM.from_config(config)
    train(model, torch.tensor(tokenizer.encode(text).ids), adds_begin_token=chat)
    shutil.rmtree(folder, ignore_errors=True)
    model.to(dtype).save_pretrained(folder, max_shard_size=shard_size)
    tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
    settings = {"bos_token": SPECIAL_TOKENS[0], "eos_token": SPECIAL_TOKENS[2 if chat else 0]}
    if chat:
        settings["chat_template"] = CHAT_TEMPLATE
    (folder / "tokenizer_config.json").write_text(json.dumps(settings, indent=2) + "\n")
    return reference_values(folder, tokenizer.encode(PROMPT, add_special_tokens=False).ids)


def main():
    text = "".join(path.read_text(encoding="utf-8") for path in sorted((ROOT / "resources/calibration").glob("*.txt")))
    rope = {"rope_type": "llama3", "rope_theta": 5e3, "factor": 4.0, "original_max_position_embeddings": 32}
    llama = LlamaConfig(
        vocab_size=384,
        hidden_size=64,
        intermediate_size=256,
        num_hidden_layers=2,
        num_attention_heads=4,
        num_key_value_heads=2,
        head_dim=32,
        max_position_embeddings=CONTEXT,
        attention_bias=True,
        mlp_bias=True,
        rope_parameters=rope | {"low_freq_factor": 1.0, "high_freq_factor": 4.0},
        bos_token_id=0,
        eos_token_id=2,
    )
    gpt2 = GPT2Config(
        vocab_size=380, n_embd=64, n_layer=2, n_head=4, n_positions=CONTEXT, bos_token_id=0, eos_token_id=0
    )
    references = {
        "llama": make_tiny_model("llama", llama, torch.bfloat16, text, chat=True, shard_size="250KB"),
        "gpt2": make_tiny_model("gpt2", gpt2, torch.float16, text, chat=False, shard_size="1GB"),
    }
    for name in REAL_MODELS:
        references[name] = reference_values(name, AutoTokenizer.from_pretrained(name).encode(PROMPT))
    (FIXTURES / "logits.json").write_text(json.dumps(references, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
