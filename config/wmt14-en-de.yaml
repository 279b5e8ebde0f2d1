# WMT14 English to German: 4.5 million pairs, from statmt.org. NOT YET RUN: only its DAG is tested.
# It downloads 1.7 GB, and needs GPUs: snakemake --profile slurm --configfile config/wmt14-en-de.yaml
name: wmt14-en-de
output: results-wmt14-en-de
languages: {source: en, target: de}

data:
  root: https://www.statmt.org
  train:
    europarl:
      source: wmt13/training-parallel-europarl-v7.tgz/training/europarl-v7.de-en.en
      target: wmt13/training-parallel-europarl-v7.tgz/training/europarl-v7.de-en.de
      shards: 2
    commoncrawl:
      source: wmt13/training-parallel-commoncrawl.tgz/commoncrawl.de-en.en
      target: wmt13/training-parallel-commoncrawl.tgz/commoncrawl.de-en.de
      shards: 2
    news:
      source: wmt14/training-parallel-nc-v9.tgz/training/news-commentary-v9.de-en.en
      target: wmt14/training-parallel-nc-v9.tgz/training/news-commentary-v9.de-en.de
  dev:
    source: https://data.statmt.org/wmt19/translation-task/dev.tgz/dev/newstest2013.en
    target: https://data.statmt.org/wmt19/translation-task/dev.tgz/dev/newstest2013.de
  test:
    newstest2014:
      source: https://data.statmt.org/wmt19/translation-task/dev.tgz/dev/newstest2014-deen-src.en.sgm
      target: https://data.statmt.org/wmt19/translation-task/dev.tgz/dev/newstest2014-deen-ref.de.sgm
  exclude: [dev, newstest2014]
  checksums:   # as TensorFlow Datasets lists them for wmt14_translate
    wmt13/training-parallel-europarl-v7.tgz: 0224c7c710c8a063dfd893b0cc0830202d61f4c75c17eb8e31836103d27d96e7
    wmt13/training-parallel-commoncrawl.tgz: c7a74e2ea01ac6c920123108627e35278d4ccb5701e15428ffa34de86fa3a9e5
    wmt14/training-parallel-nc-v9.tgz: cb8953f292298e6877ae433c98912b927cb0766b303f4540512ddd286c748485
    https://data.statmt.org/wmt19/translation-task/dev.tgz: 7a7deccf82ebb05ba508dba5eb21356492224e8f630ec4f992132b029b4b25e7

subwords: {size: 32000}
model: {preset: big, dropout: 0.3}
training: {epochs: 20}
decoding: {beam: 4}
