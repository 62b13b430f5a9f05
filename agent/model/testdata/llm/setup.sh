#!/bin/sh
# Installs llama.cpp, Ollama and a small model under .cache/llm, for the tests tagged llm.
# Needs micromamba and python3. What is there already is kept.
set -eu

here=$(cd "$(dirname "$0")" && pwd)
cache="$here/../../../../.cache/llm"
mkdir -p "$cache"
cd "$cache"

if [ ! -x llama/bin/llama-server ]; then
	micromamba create -y -q -p "$PWD/llama" --override-channels -c conda-forge 'llama.cpp=9222=cpu*'
fi
if [ ! -x ollama/bin/ollama ]; then
	micromamba create -y -q -p "$PWD/ollama" --override-channels -c conda-forge 'ollama=0.24.0=cpu*'
fi
if [ ! -f model.gguf ]; then
	python3 -m venv venv
	venv/bin/pip install -q -r "$here/requirements.txt"
	venv/bin/python "$here/convert.py" HuggingFaceTB/SmolLM2-135M-Instruct model.part
	mv model.part model.gguf
fi
