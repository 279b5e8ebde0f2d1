# The rules' environment under `--sdm conda`. Snakemake and MLflow stay outside it.
# If the torch beside Snakemake is another CUDA build, such as cu126, the rules get that build too.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - ctranslate2>=4.9,<5
      - ftfy>=6.2,<7
      - huggingface_hub
      - jinja2>=3.1
      - langcodes[data]>=3.4,<4
      - lxml>=6.1
      - markdown-it-py>=4,<5
      - mdit-py-plugins>=0.5
      - numpy>=1.26
      - openpyxl>=3.1
      - pandas>=2.2,<4
      - peft>=0.22
      - polib>=1.2
      - psutil>=5.9
      - pyarrow>=16
      - pycld2>=0.42
      - pydantic>=2.10,<3
      - pyyaml>=6
      - rapidfuzz>=3.9
      - regex>=2024.4
      - rich>=13
      - sacrebleu[ja,ko]>=2.5,<3
      - sacremoses>=0.1.1,<0.3
      - safetensors>=0.5
      - scipy>=1.11
      - sentencex>=1.0
      - sentencepiece>=0.2.1,<0.3
      - torch==2.13.0
      - transformers>=5.27,<6
      - xopen>=2.1,<3
