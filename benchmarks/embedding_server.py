"""A small OpenAI-compatible embeddings server with a real model, for measuring search by meaning.

pip install huggingface-hub numpy onnxruntime 'tokenizers>=1'
python benchmarks/embedding_server.py 8080
OBSMEM_EMBEDDING_MODEL=minilm OBSMEM_EMBEDDING_URL=http://127.0.0.1:8080/v1 obsmem search ...
"""

import json
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy
from huggingface_hub import hf_hub_download
from onnxruntime import InferenceSession, SessionOptions
from tokenizers import Tokenizer, Truncation

MODEL = "Xenova/all-MiniLM-L6-v2"
draft = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
draft.padding, draft.truncation = None, Truncation(max_length=256)
tokenizer = draft.compile()
options = SessionOptions()
options.intra_op_num_threads = 1  # Its threads would spin between requests.
model = InferenceSession(hf_hub_download(MODEL, "onnx/model.onnx"), options)


def embed(text: str) -> list[float]:
    ids = numpy.array([tokenizer.encode(text).ids])
    inputs = {"input_ids": ids, "attention_mask": numpy.ones_like(ids), "token_type_ids": numpy.zeros_like(ids)}
    return model.run(None, inputs)[0][0].mean(axis=0).tolist()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        texts = json.loads(self.rfile.read(int(self.headers["content-length"])))["input"]
        data = [{"index": number, "embedding": embed(text)} for number, text in enumerate(texts)]
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"data": data}).encode())


if __name__ == "__main__":
    HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
