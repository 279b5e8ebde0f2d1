# The environment of the metric `comet` under `--sdm conda`. It needs older versions of numpy and
# transformers than nmt does.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - sentencepiece==0.2.0  # later ones need a newer protobuf than COMET allows
      - setuptools<81
      - torch==2.13.0
      - unbabel-comet==2.2.7
