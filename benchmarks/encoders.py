"""The default encoder beside its ONNX exports: `python -m benchmarks.encoders`."""

import os
import time
from collections.abc import Callable

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from benchmarks import retriever_data as data
from benchmarks.labeler_graphs import load, row
from graph_agents.retrieval.word_space import unit
from graph_agents.vectors import encoder

EXPORTS = "Xenova/all-MiniLM-L6-v2"


def onnx_encoder(file: str) -> Callable[[list[str]], np.ndarray]:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # it is on by default, and read at import
    import onnxruntime

    tokenizer = Tokenizer.from_file(hf_hub_download(EXPORTS, "tokenizer.json"))
    tokenizer.enable_truncation(256)
    tokenizer.enable_padding()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    session = onnxruntime.InferenceSession(hf_hub_download(EXPORTS, file), options)

    def encode(texts: list[str]) -> np.ndarray:
        encoded = tokenizer.encode_batch(texts)
        ids, mask = np.array([(e.ids, e.attention_mask) for e in encoded]).swapaxes(0, 1)
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids}
        return unit((session.run(None, inputs)[0] * mask[..., None]).sum(1))

    return encode


def main() -> None:
    questions = [each["question"] for each in data.questions("metaqa/3hop/dev", 256)]
    words = sorted({word for question in questions for word in question.split()})[:256]
    work = {
        "one word": [[word] for word in words],
        "one question": [[question] for question in questions],
        "questions, 128 at once": [questions[:128], questions[128:]],
        "abstracts, 8 at once": np.reshape(load("cora").texts[:64], (8, 8)).tolist(),
    }
    sides = [encoder.encode, *map(onnx_encoder, ("onnx/model.onnx", "onnx/model_quantized.onnx"))]
    row("ms a text", "PyTorch", "ONNX", "ONNX int8", "least cosine, ONNX", "int8")
    for title, batches in work.items():
        times, vectors = [], []
        for encode in sides:
            encode(batches[0])
            start = time.perf_counter()
            vectors.append(unit(np.concatenate([encode(batch) for batch in batches], dtype="f")))
            times.append(1000 * (time.perf_counter() - start) / len(vectors[-1]))
        row(title, *times, *(f"{(v * vectors[0]).sum(1).min():.3f}" for v in vectors[1:]))


if __name__ == "__main__":
    main()
